"""A model's answer in each of the three APIs, whole and as the events of a stream.

Each answer used 1,000 tokens in, of which 600 were read from a cache and 100 written to it, and 50
out, of which 30 were reasoning. `calls` are pairs of a tool's name and its arguments.
"""

import json

THOUGHT = "```python\nx = 9\n```"


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def chat(text, calls=(), cut=False):
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {"id": f"c{i}", "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
            for i, (n, a) in enumerate(calls)
        ]
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 50,
        "total_tokens": 1050,
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
        "completion_tokens_details": {"reasoning_tokens": 30},
    }
    finish = "length" if cut else "tool_calls" if calls else "stop"
    choice = {"index": 0, "message": message, "finish_reason": finish}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return body | {"choices": [choice], "usage": usage}


def chat_events(body):
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    (choice,) = body["choices"]

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": each}) for each in pieces(choice["message"]["content"] or ""))
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        opening = {"name": call["function"]["name"], "arguments": ""}
        yield chunk({"tool_calls": [call | {"index": index, "function": opening}]})
        for each in pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": each}}]})
    yield chunk({}, choice["finish_reason"])
    yield head | {"choices": [], "usage": body["usage"]}
    yield "[DONE]"


def responses(text, calls=(), cut=False):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    part = {"type": "output_text", "text": text, "annotations": []}
    output = [
        {"type": "reasoning", "id": "r", "summary": summary, "encrypted_content": "sealed"},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed"},
        *(
            {"type": "function_call", "call_id": f"c{i}", "name": n, "arguments": json.dumps(a)}
            for i, (n, a) in enumerate(calls)
        ),
    ]
    output[1]["content"] = [part]
    usage = {
        "input_tokens": 1000,
        "output_tokens": 50,
        "total_tokens": 1050,
        "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
        "output_tokens_details": {"reasoning_tokens": 30},
    }
    body = {"id": "1", "object": "response", "created_at": 1, "model": "m", "error": None}
    body |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "completed"}
    if cut:
        body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return body | {"output": output, "usage": usage}


def item_events(item, place):
    within = place | {"item_id": item.get("id", "f")}
    if item["type"] == "message":
        (part,) = item["content"]
        within |= {"content_index": 0}
        yield "output_item.added", place | {"item": item | {"content": []}}
        yield "content_part.added", within | {"part": part | {"text": ""}}
        for each in pieces(part["text"]):
            yield "output_text.delta", within | {"delta": each, "logprobs": []}
    elif item["type"] == "function_call":
        yield "output_item.added", place | {"item": item | {"arguments": ""}}
        for each in pieces(item["arguments"]):
            yield "function_call_arguments.delta", within | {"delta": each}
    else:
        yield "output_item.added", place | {"item": item | {"encrypted_content": "se"}}
    yield "output_item.done", place | {"item": item}


def responses_events(body):
    started = body | {"status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": started})]
    for index, item in enumerate(body["output"]):
        events += item_events(item, {"output_index": index})
    events.append((body["status"], {"response": body}))
    for number, (name, fields) in enumerate(events):
        yield {"type": f"response.{name}", "sequence_number": number} | fields


def messages(text, calls=(), cut=False):
    content = [
        {"type": "thinking", "thinking": THOUGHT, "signature": "sealed"},
        {"type": "text", "text": text},
        *(
            {"type": "tool_use", "id": f"c{i}", "name": name, "input": arguments}
            for i, (name, arguments) in enumerate(calls)
        ),
    ]
    usage = {
        "input_tokens": 300,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 100,
        "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 30},
    }
    body = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": content}
    reason = "max_tokens" if cut else "tool_use" if calls else "end_turn"
    return body | {"stop_reason": reason, "usage": usage}


def block_events(block):
    """The block as it starts, and its deltas."""
    kind = block["type"]
    if kind == "tool_use":
        parts = ["", *pieces(json.dumps(block["input"]))]
        return block | {"input": {}}, [("input_json", "partial_json", each) for each in parts]
    deltas = [(kind, kind, each) for each in pieces(block[kind])]
    if kind == "text":
        return block | {"text": ""}, deltas
    signed = ("signature", "signature", block["signature"])
    return block | {"thinking": "", "signature": ""}, [*deltas, signed]


def messages_events(body):
    late = ("output_tokens", "output_tokens_details")
    early = {key: value for key, value in body["usage"].items() if key not in late}
    started = body | {"content": [], "stop_reason": None, "usage": early | {"output_tokens": 1}}
    yield {"type": "message_start", "message": started}
    for index, block in enumerate(body["content"]):
        opening, deltas = block_events(block)
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        for kind, key, value in deltas:
            delta = {"type": f"{kind}_delta", key: value}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {key: body.get(key) for key in ("stop_reason", "stop_sequence", "stop_details")}
    usage = {key: body["usage"][key] for key in late}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def events_of(body):
    if "choices" in body:
        return list(chat_events(body))
    return list(responses_events(body) if "output" in body else messages_events(body))


def streamed(body):
    """A response for `ScriptedModel`."""
    return 200, {}, iter(events_of(body))
