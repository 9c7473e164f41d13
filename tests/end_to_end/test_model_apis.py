"""The three APIs, with requests and answers held to the types of the providers' own SDKs."""

import json
import time

import anthropic
import openai
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from harness import program
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses import Response, ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from provider_answers import chat, events_of, messages, responses, streamed
from pydantic import TypeAdapter
from scripted_model import fenced, refusal
from sdk_shapes import objections

EDIT = ("edit", {"path": "seed.py", "old": "1.0", "new": "2.0"})
REQUEST_TYPES = {
    chat: CompletionCreateParamsStreaming,
    responses: ResponseCreateParamsStreaming,
    messages: MessageCreateParamsStreaming,
}
ROUTES = {chat: "/v1/chat/completions", responses: "/v1/responses", messages: "/v1/messages"}
APIS = pytest.mark.parametrize("answer", [chat, responses, messages])
FORMS = pytest.mark.parametrize("send", [streamed, lambda body: (200, {}, body)])
PRICES = {"input_price": 10, "output_price": 100, "cached_input_price": 1, "cache_write_price": 20}


def search_with(coppice, answer, **settings):
    coppice.problem(generators=[{"model": {"name": "m", "api": answer.__name__} | settings}])


def read_by_sdk(answer, url):
    """The text and the tools' arguments that the provider's own client makes of a stream."""
    asked = {"model": "m", "messages": [{"role": "user", "content": "?"}]}
    if answer is messages:
        client = anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="k")
        with client.messages.stream(max_tokens=9, **asked) as stream:
            _, text, *calls = stream.get_final_message().content
        return text.text, [call.input for call in calls]
    client = openai.OpenAI(base_url=url, api_key="k")
    if answer is responses:
        with client.responses.stream(model="m", input="?") as stream:
            final = stream.get_final_response()
        return final.output_text, [json.loads(call.arguments) for call in final.output[2:]]
    with client.chat.completions.stream(**asked) as stream:
        message = stream.get_final_completion().choices[0].message
    return message.content, [json.loads(call.function.arguments) for call in message.tool_calls]


@pytest.mark.parametrize(
    ("answer", "whole_type", "event_type"),
    [
        (chat, ChatCompletion, ChatCompletionChunk),
        (responses, Response, ResponseStreamEvent),
        (messages, Message, RawMessageStreamEvent),
    ],
)
def test_the_scripted_answers_are_ones_that_the_sdks_read(model, answer, whole_type, event_type):
    body = answer("Some words, in several pieces.", [EDIT, EDIT])
    whole_type.model_validate(body)
    TypeAdapter(list[event_type]).validate_python([e for e in events_of(body) if e != "[DONE]"])
    model.play(streamed(body))
    assert read_by_sdk(answer, model.url) == ("Some words, in several pieces.", [EDIT[1]] * 2)


@APIS
@FORMS
def test_a_search_is_asked_read_and_billed_rightly(coppice, model, answer, send):
    search_with(coppice, answer, max_tokens=99, reasoning_effort="low", **PRICES)
    model.play(send(answer(fenced(program(2)))), send(answer(fenced(program(3)), cut=True)))
    summary = coppice.run("--candidates", 2, "--workers", 1)
    assert summary["best"]["score"] == 2
    assert coppice.export()[2]["failure"]["kind"] == "truncated"
    spent = summary["spent"]
    assert (spent["input_tokens"], spent["cached_tokens"]) == (2000, 1200)
    assert (spent["output_tokens"], spent["reasoning_tokens"]) == (100, 60)
    assert spent["cost_usd"] == pytest.approx(2 * (300 * 10 + 600 + 100 * 20 + 50 * 100) / 1e6)
    assert model.paths == [ROUTES[answer]] * 2 and not spent["estimated"]
    assert objections(model.requests[0], REQUEST_TYPES[answer]) == []
    assert objections(model.requests[0] | {"no_such_field": 1}, REQUEST_TYPES[answer]) != []


ERRORS = {
    chat: {"error": {"code": 502, "message": "It broke."}},
    responses: {"type": "error", "code": "server_error", "message": "It broke."},
    messages: {"type": "error", "error": {"type": "overloaded_error", "message": "It broke."}},
}


@APIS
def test_a_stream_that_breaks_or_holds_an_error_is_no_candidate(coppice, model, answer):
    search_with(coppice, answer)
    # The whole program has come, and only the words after it are missing.
    events = events_of(answer(fenced(program(9)) + "Or rather not, on second thoughts."))[:-5]
    broken, failed = (200, {}, iter(events)), (200, {}, iter([*events, ERRORS[answer]]))
    model.play(broken, failed, streamed(answer(fenced(program(2)))))
    summary = coppice.run("--candidates", 1)
    assert (summary["best"]["score"], len(model.requests)) == (2, 3)
    assert summary["spent"]["estimated"] and summary["spent"]["output_tokens"] > 50


def slowly(body, seconds):
    for _ in range(10 * seconds):
        yield b": thinking\n\n"
        time.sleep(0.1)
    yield from events_of(body)


def test_a_call_lasts_while_its_server_speaks_and_ends_when_it_is_silent(coppice, model):
    def falls_silent():
        yield from events_of(chat("The"))[:2]
        model.released.wait()

    search_with(coppice, chat, idle_timeout="2s")
    model.play((200, {}, falls_silent()), (200, {}, slowly(chat(fenced(program(5))), 4)))
    assert coppice.run("--candidates", 1)["best"]["score"] == 5


def test_a_timeout_bounds_a_call_whose_server_speaks(coppice, model):
    coppice.problem(generators=[{"model": "m", "timeout": "1s"}], stop={"faults": 1})
    model.play((200, {}, slowly(chat(fenced(program(5))), 100)))
    assert "the `timeout` is 1" in coppice("run", "p", status=3).stderr


def test_a_stream_may_be_far_larger_than_the_limit_on_its_answer(coppice, model):
    coppice.problem()
    events = events_of(chat(fenced(program(5))))
    padded = [events[0] | {"obfuscation": "x" * 500_000}] * 20
    endless = [events[0] | {"choices": [{"delta": {"content": "x" * 500_000}}]}] * 40
    model.play((200, {}, iter(endless + events)), (200, {}, iter(padded + events)))
    assert coppice.run("--model", "m", "--candidates", 1)["best"]["score"] == 5


def test_a_server_that_cannot_stream_is_asked_for_a_plain_answer(coppice, model):
    coppice.problem()
    model.play(refusal(400, message="Unrecognized request argument supplied: stream_options"))
    assert coppice.run("--model", "m", "--candidates", 1)["best"]["score"] == 3
    assert model.requests[1].keys() == {"model", "messages"}


def test_a_completed_response_that_fills_the_token_limit_was_cut_off(coppice, model):
    coppice.problem(generators=[{"model": {"name": "m", "api": "responses", "max_tokens": 50}}])
    model.play(streamed(responses(fenced(program(2)))))
    coppice.run("--candidates", 1)
    assert coppice.export()[1]["failure"]["kind"] == "truncated"


def let_an_agent_work(coppice, model, answer, settings, send=streamed):
    generator = {"model": settings, "agent": {"steps": 3}}
    stage = {"command": ["python3", "verify.py", "seed.py"]}
    coppice.problem(generators=[generator], candidate={"kind": "patch"}, stages=[stage])
    model.play(*(send(answer("I edit.", [EDIT] * calls)) for calls in (2, 1, 0)))
    assert coppice.run("--candidates", 1)["best"]["score"] == 2
    assert [objections(request, REQUEST_TYPES[answer]) for request in model.requests] == [[]] * 3


@APIS
@FORMS
def test_an_agent_uses_tools_and_must_answer_at_last(coppice, model, answer, send):
    let_an_agent_work(coppice, model, answer, {"name": "m", "api": answer.__name__}, send)
    assert ["tool_choice" in request for request in model.requests] == [False, False, True]
    assert json.dumps(model.requests[1]).count('"c1"') == 2
    assert answer is chat or '"sealed"' in json.dumps(model.requests[1])


def test_a_model_that_refuses_tools_in_chat_gets_them_through_responses(coppice, model):
    let_an_agent_work(coppice, model, responses, {"name": "gpt-6-luna"})
    assert model.requests[0]["include"] == ["reasoning.encrypted_content"]


@pytest.mark.parametrize("api", [None, "chat"])
def test_openai_itself_stores_nothing_and_caches_only_what_never_changes(coppice, model, api):
    """The scripted server is the proxy, so nothing reaches that host."""
    answer = chat if api else responses
    coppice.env["http_proxy"] = model.url.removesuffix("/v1")
    coppice.env["OPENAI_BASE_URL"] = "http://api.openai.com/v1"
    coppice.problem(generators=[{"model": {"name": "gpt-6-luna"} | ({"api": api} if api else {})}])
    model.play(streamed(answer(fenced(program(2)))))
    assert coppice.run("--candidates", 1)["best"]["score"] == 2
    (request,) = model.requests
    assert objections(request, REQUEST_TYPES[answer]) == [] and (api or request["store"] is False)
    stable, changing = request["messages" if api else "input"][-1]["content"]
    assert "prompt_cache_breakpoint" in stable and "prompt_cache_breakpoint" not in changing
    assert "Raise x." in stable["text"] and request["prompt_cache_options"] == {"mode": "explicit"}


def test_another_server_gets_plain_chat_for_the_same_model(coppice, model):
    coppice.problem()
    coppice.run("--model", "gpt-6-luna", "--candidates", 1)
    assert model.paths == ["/v1/chat/completions"] and "Raise x." in model.prompt(0)


@pytest.mark.parametrize(
    ("variables", "sent"),
    [({}, ("Bearer token", None)), ({"ANTHROPIC_API_KEY": "key"}, (None, "key"))],
)
def test_anthropics_token_is_a_bearers_unless_there_is_a_key(coppice, model, variables, sent):
    coppice.env |= {"ANTHROPIC_AUTH_TOKEN": "token", "ANTHROPIC_BASE_URL": model.url} | variables
    coppice.problem()
    model.play(streamed(messages(fenced(program(2)))))
    coppice.run("--model", "anthropic:claude-sonnet-5-5", "--candidates", 1)
    assert (model.keys[0], model.headers[0]["x-api-key"]) == sent
    assert model.requests[0]["max_tokens"] == 128_000


def test_anthropic_gets_its_own_key_and_a_cache_mark_on_what_never_changes(coppice, model):
    coppice.env |= {"ANTHROPIC_API_KEY": "theirs", "OPENAI_API_KEY": "another's"}
    coppice.env["ANTHROPIC_BASE_URL"] = model.url.removesuffix("/v1")
    coppice.problem()
    model.play(
        refusal(529, type="overloaded_error"),
        *(streamed(messages(fenced(program(x)))) for x in (2, 3)),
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
    model.play(streamed(responses(fenced(program(2)))))
    coppice.run("--candidates", 3, "--workers", 1)
    bases = [path.removesuffix("/chat/completions") for path in model.paths]
    assert bases == ["/openai/v1/responses", "/own", "/v1beta/openai"]
    assert model.keys == [None, "Bearer b", "Bearer c"] and model.headers[0]["api-key"] == "a"
    assert model.requests[1].items() >= extra.items() and "top_k" not in model.requests[0]


def test_an_extra_field_cannot_lift_the_token_limit(coppice):
    coppice.problem(generators=[{"model": {"name": "m", "extra_body": {"max_tokens": 9}}}])
    assert "may not set `max_tokens`" in coppice("run", "p", status=2).stderr
