"""Each route's JSON and events, as they are sent, against the official clients' types."""

import json

import anthropic
import httpx
import ollama
import openai
import pytest
from openai.types import responses
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import TypeAdapter

from server import serving

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Every reply begins with reasoning.
TEMPLATE = """{% for one in messages %}{{ one.role }}: {{ one.content }}
{% endfor %}assistant: <think>{# </think> #}"""

MESSAGES = [{"role": "user", "content": "Lamp on!"}]
SCHEMA = {"type": "object", "properties": {"on": {"const": True}}, "additionalProperties": False}
LAMP = {"name": "lamp", "description": "Switches it.", "parameters": SCHEMA}

CHAT_REQUEST = {"messages": MESSAGES, "max_tokens": 8, "reasoning_budget": 2}
CHAT_CALL = {
    "max_tokens": 60,
    "tools": [{"type": "function", "function": LAMP}],
    "tool_choice": {"type": "function", "function": {"name": "lamp"}},
}
RESPONSE_REQUEST = {"input": MESSAGES, "max_output_tokens": 8, "reasoning_budget": 2}
RESPONSE_CALL = {
    "max_output_tokens": 60,
    "parallel_tool_calls": False,
    "tools": [{"type": "function"} | LAMP],
    "tool_choice": {
        "type": "allowed_tools",
        "mode": "required",
        "tools": [{"type": "function", "name": "lamp"}],
    },
}
MESSAGE_REQUEST = CHAT_REQUEST | {"thinking": {"type": "enabled", "budget_tokens": 2}}
MESSAGE_CALL = {
    "max_tokens": 60,
    "thinking": {"type": "enabled", "budget_tokens": 2, "display": "omitted"},
    "tools": [{"name": "lamp", "input_schema": SCHEMA}],
    "tool_choice": {"type": "tool", "name": "lamp"},
}
OLLAMA_REQUEST = {"options": {"num_predict": 4}, "logprobs": True, "top_logprobs": 2}

CHAT_TYPES = ("/v1/chat/completions", ChatCompletion, ChatCompletionChunk)
RESPONSE_TYPES = ("/v1/responses", responses.Response, responses.ResponseStreamEvent)
MESSAGE_TYPES = ("/v1/messages", anthropic.types.Message, anthropic.types.RawMessageStreamEvent)

ANSWERS = [
    (*CHAT_TYPES, CHAT_REQUEST | {"n": 2, "logprobs": True, "top_logprobs": 2}),
    (*CHAT_TYPES, CHAT_REQUEST | CHAT_CALL | {"stream_options": {"include_usage": True}}),
    (*RESPONSE_TYPES, RESPONSE_REQUEST),
    (*RESPONSE_TYPES, RESPONSE_REQUEST | RESPONSE_CALL),
    (*RESPONSE_TYPES, RESPONSE_REQUEST | {"prompt_cache_options": {"prewarm": True}}),
    (*MESSAGE_TYPES, MESSAGE_REQUEST),
    (*MESSAGE_TYPES, MESSAGE_REQUEST | MESSAGE_CALL),
    ("/api/chat", *[ollama.ChatResponse] * 2, OLLAMA_REQUEST | {"messages": MESSAGES}),
    ("/api/generate", *[ollama.GenerateResponse] * 2, OLLAMA_REQUEST | {"prompt": "Hi"}),
]

# A request of None is a GET.
OTHERS = [
    ("/v1/completions", openai.types.Completion, {"prompt": "a", "max_tokens": 2, "logprobs": 2}),
    ("/v1/embeddings", openai.types.CreateEmbeddingResponse, {"input": ["a", "b"]}),
    (f"/v1/models/{CHAT}", openai.types.Model, None),
    ("/v1/responses/input_tokens", responses.InputTokenCountResponse, RESPONSE_REQUEST),
    ("/v1/messages/count_tokens", anthropic.types.MessageTokensCount, MESSAGE_REQUEST),
    ("/v1/messages", anthropic.types.ErrorResponse, {"messages": []}),
    ("/api/embed", ollama.EmbedResponse, {"input": "a"}),
    ("/api/embeddings", ollama.EmbeddingsResponse, {"prompt": "a"}),
    ("/api/show", ollama.ShowResponse, {}),
    ("/api/tags", ollama.ListResponse, None),
    ("/api/ps", ollama.ProcessResponse, None),
]


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    template = tmp_path_factory.mktemp("wire") / "thinker.jinja"
    template.write_text(TEMPLATE)
    options = ["--quant", "q8_0", "--temp", "0", "--heartbeat", "3600"]
    with (
        serving(CHAT, "--chat-template-file", template, *options) as url,
        httpx.Client(base_url=url, timeout=600) as client,
    ):
        yield client


def check(kind, text):
    TypeAdapter(kind).validate_json(text, strict=True)


def events_in(stream):
    if stream.headers["content-type"] == "application/x-ndjson":
        return stream.text.splitlines()
    events = []
    for block in stream.text.removesuffix("\n\n").split("\n\n"):
        fields = dict(line.split(": ", 1) for line in block.split("\n"))
        if fields["data"] != "[DONE]":
            assert fields.get("event") == json.loads(fields["data"]).get("type")
            events.append(fields["data"])
    return events


@pytest.mark.parametrize(("path", "whole", "event", "fields"), ANSWERS)
def test_an_answer_has_the_official_types_streamed_and_not(http, path, whole, event, fields):
    request = {"model": CHAT} | fields
    check(whole, http.post(path, json=request | {"stream": False}).raise_for_status().text)
    events = events_in(http.post(path, json=request | {"stream": True}).raise_for_status())
    assert len(events) > 2
    for text in events:
        check(event, text)


@pytest.mark.parametrize(("path", "kind", "fields"), OTHERS)
def test_another_route_has_the_official_type(http, path, kind, fields):
    reply = http.get(path) if fields is None else http.post(path, json={"model": CHAT} | fields)
    assert reply.is_success != (kind is anthropic.types.ErrorResponse)
    check(kind, reply.text)


def test_an_openai_error_has_the_official_type(http):
    error = http.post("/v1/chat/completions", json=CHAT_REQUEST | {"top_p": 2}).json()["error"]
    assert openai.types.ErrorObject.model_validate(error, strict=True).param == "top_p"


def test_anthropics_client_lists_the_models(http):
    client = anthropic.Anthropic(
        base_url=str(http.base_url), api_key="any", _strict_response_validation=True
    )
    assert client.models.retrieve(CHAT) in list(client.models.list(limit=1))
