"""The three APIs, with requests and answers held to the types of the providers' own SDKs."""

import json

import pytest
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from harness import program
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from scripted_model import fenced, refusal
from sdk_shapes import objections

EDIT = {"path": "seed.py", "old": "1.0", "new": "2.0"}


# Each answer used 1,000 tokens in, of which 600 were read from a cache and 100 written to it, and
# 50 out, of which 30 were reasoning.
def chat(text, calls=0, cut=False):
    function = {"name": "edit", "arguments": json.dumps(EDIT)}
    tools = [{"id": f"c{i}", "type": "function", "function": function} for i in range(calls)]
    message = {"role": "assistant", "content": text} | ({"tool_calls": tools} if calls else {})
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 50,
        "total_tokens": 1050,
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
        "completion_tokens_details": {"reasoning_tokens": 30},
    }
    choice = {"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return checked(ChatCompletion, body | {"choices": [choice], "usage": usage})


def responses(text, calls=0, cut=False):
    part = {"type": "output_text", "text": text, "annotations": []}
    call = {"type": "function_call", "name": "edit", "arguments": json.dumps(EDIT)}
    output = [
        {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "x = 9"}]},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed"},
        *(call | {"call_id": f"c{i}"} for i in range(calls)),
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
    return checked(Response, body | {"output": output, "usage": usage})


def messages(text, calls=0, cut=False):
    content = [
        {"type": "thinking", "thinking": fenced(program(9)), "signature": "s"},
        {"type": "text", "text": text},
        *({"type": "tool_use", "id": f"c{i}", "name": "edit", "input": EDIT} for i in range(calls)),
    ]
    usage = {
        "input_tokens": 300,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 100,
        "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 30},
    }
    body = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": content}
    reason = "max_tokens" if cut else "end_turn"
    return checked(Message, body | {"stop_reason": reason, "usage": usage})


def checked(kind, body):
    kind.model_validate(body)
    return 200, {}, body


APIS = pytest.mark.parametrize(
    ("answer", "request_type", "route"),
    [
        (chat, CompletionCreateParamsNonStreaming, "/v1/chat/completions"),
        (responses, ResponseCreateParamsNonStreaming, "/v1/responses"),
        (messages, MessageCreateParamsNonStreaming, "/v1/messages"),
    ],
)
PRICES = {"input_price": 10, "output_price": 100, "cached_input_price": 1, "cache_write_price": 20}


@APIS
def test_a_search_is_asked_read_and_billed_rightly(coppice, model, answer, request_type, route):
    settings = {"name": "m", "api": answer.__name__, "max_tokens": 99, "reasoning_effort": "low"}
    coppice.problem(generators=[{"model": settings | PRICES}])
    model.play(answer(fenced(program(2))), answer(fenced(program(3)), cut=True))
    summary = coppice.run("--candidates", 2, "--workers", 1)
    assert summary["best"]["score"] == 2
    assert coppice.export()[2]["failure"]["kind"] == "truncated"
    spent = summary["spent"]
    assert (spent["input_tokens"], spent["cached_tokens"]) == (2000, 1200)
    assert (spent["output_tokens"], spent["reasoning_tokens"]) == (100, 60)
    assert spent["cost_usd"] == pytest.approx(2 * (300 * 10 + 600 + 100 * 20 + 50 * 100) / 1e6)
    assert model.paths == [route] * 2
    assert objections(model.requests[0], request_type) == []
    assert objections(model.requests[0] | {"no_such_field": 1}, request_type) != []


def test_a_completed_response_that_fills_the_token_limit_was_cut_off(coppice, model):
    coppice.problem(generators=[{"model": {"name": "m", "api": "responses", "max_tokens": 50}}])
    model.play(responses(fenced(program(2))))
    coppice.run("--candidates", 1)
    assert coppice.export()[1]["failure"]["kind"] == "truncated"


@APIS
def test_an_agent_uses_tools_and_must_answer_at_last(coppice, model, answer, request_type, route):
    generator = {"model": {"name": "m", "api": answer.__name__}, "agent": {"steps": 3}}
    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(generators=[generator], candidate={"kind": "patch"}, stages=[stage])
    model.play(answer("I edit.", calls=2), answer("Again.", calls=1), answer("Done."))
    assert coppice.run("--candidates", 1)["best"]["score"] == 2
    assert [objections(request, request_type) for request in model.requests] == [[], [], []]
    assert ["tool_choice" in request for request in model.requests] == [False, False, True]
    assert json.dumps(model.requests[1]).count('"c1"') == 2


def test_anthropic_gets_its_own_key_and_a_cache_mark_on_what_never_changes(coppice, model):
    coppice.env |= {"ANTHROPIC_API_KEY": "theirs", "OPENAI_API_KEY": "another's"}
    coppice.env["ANTHROPIC_BASE_URL"] = model.url.removesuffix("/v1")
    coppice.problem()
    model.play(
        refusal(529, type="overloaded_error"), *(messages(fenced(program(x))) for x in (2, 3))
    )
    coppice.run("--model", "anthropic:claude-x", "--candidates", 2, "--workers", 1)
    headers = model.headers[0]
    assert (headers["x-api-key"], headers["anthropic-version"]) == ("theirs", "2023-06-01")
    assert "Authorization" not in headers and model.paths[0] == "/v1/messages"
    first, second = (request["messages"][0]["content"] for request in model.requests[1:])
    assert first[0] == second[0] and "cache_control" in first[0] and "Raise x." in first[0]["text"]
    assert first[1] != second[1] and model.requests[0]["model"] == "claude-x"


def test_each_model_has_its_own_endpoint_key_and_fields(coppice, model):
    host = model.url.removesuffix("/v1")
    coppice.env |= {"AZURE_OPENAI_ENDPOINT": host, "AZURE_OPENAI_API_KEY": "a", "MINE": "b"}
    coppice.env |= {"GEMINI_BASE_URL": f"{host}/v1beta/openai/", "GEMINI_API_KEY": "c"}
    extra = {"chat_template_kwargs": {"enable_thinking": False}, "top_k": 20, "user": "7"}
    own = {"name": "q", "api_base": f"{host}/own", "api_key_env": "MINE", "extra_body": extra}
    models = ["azure:d", own, "gemini:g"]
    coppice.problem(generators=[{"model": each} for each in models], search={"mixture": "turns"})
    coppice.run("--candidates", 3, "--workers", 1)
    bases = [path.removesuffix("/chat/completions") for path in model.paths]
    assert bases == ["/openai/v1", "/own", "/v1beta/openai"]
    assert model.keys == [None, "Bearer b", "Bearer c"] and model.headers[0]["api-key"] == "a"
    assert model.requests[1].items() >= extra.items() and "top_k" not in model.requests[0]


def test_an_extra_field_cannot_lift_the_token_limit(coppice):
    coppice.problem(generators=[{"model": {"name": "m", "extra_body": {"max_tokens": 9}}}])
    assert "may not set `max_tokens`" in coppice("run", "p", status=2).stderr
