"""The official openai client, LangChain and lm-eval, against a server with published models."""

import json
import os
import re

import httpx
import lm_eval
import numpy as np
import openai
import pytest
import torch
from langchain_openai import ChatOpenAI, OpenAI, OpenAIEmbeddings
from lm_eval.tasks import TaskManager
from pydantic import BaseModel
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForCausalLM, AutoTokenizer

from programs import burro
from server import serving

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

# Agents bring about 100,000. That needs a model with a longer context.
TOOL_BYTES = int(os.environ.get("TOOL_BYTES", "1500"))
AGENT_MODEL = os.environ.get("AGENT_MODEL", CHAT)

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
GREEDY = {"model": CHAT, "temperature": 0, "max_tokens": 12}
TEXTS = ["A burro is a small donkey.", "Émile a mangé une CRÈME brûlée.", "驴是马科的动物。"]


class Lamp(BaseModel):
    """Switches the lamp."""

    on: bool


def folder_of(name):
    return burro("pull", name).strip()


@pytest.fixture(scope="module")
def url():
    with serving(CHAT, EMBEDDER, RERANKER, "--precise") as address:
        yield address


@pytest.fixture(scope="module")
def client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="any", max_retries=0)


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(folder_of(CHAT))


@pytest.fixture(scope="module")
def reference():
    return AutoModelForCausalLM.from_pretrained(folder_of(CHAT), dtype=torch.float32)


def log_probabilities(reference, tokens):
    """Of each token but the first, and whether it is the likeliest."""
    with torch.no_grad():
        rows = reference(torch.tensor([tokens])).logits[0, :-1].double().log_softmax(-1)
    wanted = torch.tensor(tokens[1:])
    return rows[range(len(wanted)), wanted].numpy(), (rows.argmax(-1) == wanted).numpy()


def test_a_chat_gives_what_transformers_gives_streamed_and_not(client, tokenizer, reference):
    prompt = tokenizer.apply_chat_template(
        QUESTION, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    length = prompt.input_ids.shape[1]
    tokens = reference.generate(**prompt, do_sample=False, max_new_tokens=12)[0, length:]

    whole = client.chat.completions.create(messages=QUESTION, logprobs=True, **GREEDY)
    assert whole.choices[0].message.content == tokenizer.decode(tokens, skip_special_tokens=True)
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (length, len(tokens))

    with client.chat.completions.stream(
        messages=QUESTION, logprobs=True, stream_options={"include_usage": True}, **GREEDY
    ) as stream:
        streamed = stream.get_final_completion()
    assert streamed.choices[0].message.content == whole.choices[0].message.content
    assert streamed.choices[0].logprobs == whole.choices[0].logprobs
    assert streamed.choices[0].finish_reason == whole.choices[0].finish_reason
    assert streamed.usage.prompt_tokens_details.cached_tokens == length - 1


def test_responses_are_valid_by_the_clients_own_types(client):
    raw = client.chat.completions.with_raw_response.create(messages=QUESTION, **GREEDY)
    openai.types.chat.ChatCompletion.model_validate_json(raw.text)
    with client.chat.completions.with_streaming_response.create(
        messages=QUESTION, stream=True, stream_options={"include_usage": True}, **GREEDY
    ) as raw:
        *chunks, last = [line[6:] for line in raw.iter_lines() if line.startswith("data: ")]
    assert last == "[DONE]"
    ids = {openai.types.chat.ChatCompletionChunk.model_validate_json(one).id for one in chunks}
    assert len(ids) == 1


def test_a_schema_and_a_tool_are_parsed_streamed_and_not(client):
    asked = GREEDY | {"messages": [{"role": "user", "content": "Lamp on!"}], "max_tokens": 60}
    shaped = client.chat.completions.parse(response_format=Lamp, **asked)
    assert isinstance(shaped.choices[0].message.parsed, Lamp)

    asked["tools"] = [openai.pydantic_function_tool(Lamp)]
    asked["tool_choice"] = {"type": "function", "function": {"name": "Lamp"}}
    whole = client.chat.completions.parse(**asked).choices[0]
    with client.chat.completions.stream(**asked) as stream:
        streamed = stream.get_final_completion().choices[0]
    for choice in whole, streamed:
        [call] = choice.message.tool_calls
        assert choice.finish_reason == "tool_calls"
        assert isinstance(call.function.parsed_arguments, Lamp)
        assert re.fullmatch("[A-Za-z0-9]{9}", call.id)
    assert streamed.message.tool_calls[0].function == whole.message.tool_calls[0].function


def test_a_text_is_continued_streamed_and_not(client):
    whole = client.completions.create(prompt="One, two, three,", stop=["six"], **GREEDY)
    chunks = client.completions.create(
        prompt="One, two, three,", stop=["six"], stream=True, **GREEDY
    )
    assert whole.choices[0].text.startswith(" four")
    assert "".join(chunk.choices[0].text for chunk in chunks) == whole.choices[0].text


def test_models_and_errors(client):
    assert {CHAT, EMBEDDER, RERANKER} <= {model.id for model in client.models.list()}
    assert client.models.retrieve(CHAT).max_model_len == 8192
    with pytest.raises(openai.NotFoundError) as caught:
        client.chat.completions.create(model="nobody/nothing", messages=QUESTION)
    assert caught.value.code == "model_not_found"
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    with pytest.raises(openai.BadRequestError, match="only text"):
        client.chat.completions.create(messages=[{"role": "user", "content": [image]}], **GREEDY)


def test_embeddings_agree_with_sentence_transformers(client, url):
    expected = SentenceTransformer(folder_of(EMBEDDER)).encode(TEXTS)
    for options in {}, {"encoding_format": "float"}:  # the client's own choice is base64
        data = client.embeddings.create(model=EMBEDDER, input=TEXTS, **options).data
        np.testing.assert_allclose([item.embedding for item in data], expected, atol=1e-5)

    short = client.embeddings.create(model=EMBEDDER, input=TEXTS[0], dimensions=8).data[0]
    start = expected[0, :8]
    np.testing.assert_allclose(short.embedding, start / np.linalg.norm(start), atol=1e-4)

    chain = OpenAIEmbeddings(
        base_url=f"{url}/v1", api_key="any", model=EMBEDDER, check_embedding_ctx_length=False
    )
    np.testing.assert_allclose(chain.embed_documents(TEXTS), expected, atol=1e-5)
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        client.embeddings.create(model=EMBEDDER, input=[[9906, 1917]])
    with pytest.raises(openai.BadRequestError, match="ask it for embeddings"):
        client.chat.completions.create(model=EMBEDDER, messages=[{"role": "user", "content": "Hi"}])


def test_a_ranking_agrees_with_sentence_transformers(url):
    query = "What is a burro?"
    expected = CrossEncoder(folder_of(RERANKER)).predict(
        [(query, text) for text in TEXTS], activation_fn=torch.nn.Sigmoid()
    )
    body = {"model": RERANKER, "query": query, "documents": TEXTS}
    results = httpx.post(f"{url}/v1/rerank", json=body, timeout=60).json()["results"]
    order = [result["index"] for result in results]
    assert order == list(np.argsort(-expected))
    np.testing.assert_allclose([one["relevance_score"] for one in results], expected[order], 1e-3)
    raw = httpx.post(f"{url}/v1/rerank", json=body | {"raw_scores": True}, timeout=60).json()
    logits = np.array([one["relevance_score"] for one in raw["results"]])
    np.testing.assert_allclose(1 / (1 + np.exp(-logits)), expected[order], 1e-3)


def test_langchain(url):
    settings = GREEDY | {"base_url": f"{url}/v1", "api_key": "any"}
    chat = ChatOpenAI(stream_usage=True, **settings | {"max_tokens": 60})
    whole = chat.invoke(QUESTION, stop=["."])
    first, *others = chat.stream(QUESTION, stop=["."])
    streamed = sum(others, first)
    assert "Paris" in whole.content
    assert streamed.content == whole.content
    assert streamed.usage_metadata["total_tokens"] == whole.usage_metadata["total_tokens"]

    for method in "json_schema", "function_calling":
        shaped = chat.with_structured_output(Lamp, method=method, strict=True)
        assert list(shaped.stream("Lamp on!"))[-1] == shaped.invoke("Lamp on!")
        assert isinstance(shaped.invoke("Lamp on!"), Lamp)

    text = OpenAI(**settings)
    assert "".join(text.stream("One, two, three,")) == text.invoke("One, two, three,") != ""


def agent_tools():
    tools = []
    while len(json.dumps(tools)) < TOOL_BYTES:
        folder = {"type": "string", "enum": ["src", "tests"], "description": "Where to look."}
        function = {
            "name": f"look_{len(tools)}",
            "description": "Lists the files in a folder of the project, with their sizes. " * 3,
            "parameters": {
                "type": "object",
                "properties": {"folder": folder},
                "required": ["folder"],
                "additionalProperties": False,
            },
        }
        tools.append({"type": "function", "function": function})
    return tools


def test_each_of_clines_turns_computes_only_what_is_new():
    tools = agent_tools()
    messages = [
        {"role": "developer", "content": "You are Cline, a software engineer."},
        {"role": "user", "content": [{"type": "text", "text": "<task>Find the bug.</task>"}]},
    ]
    earlier = 0
    with serving(AGENT_MODEL, "--quant", "q8_0") as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="any", timeout=3600)
        for turn in range(10):
            name = tools[turn % len(tools)]["function"]["name"]
            stream = client.chat.completions.create(
                model="o3-mini",
                messages=messages,
                tools=tools,
                tool_choice={"type": "function", "function": {"name": name}},
                temperature=0,
                stream=True,
                stream_options={"include_usage": True},
            )
            *chunks, last = stream
            parts = [part for one in chunks for part in one.choices[0].delta.tool_calls or []]
            arguments = "".join(part.function.arguments for part in parts)
            assert parts[0].function.name == name
            assert json.loads(arguments)["folder"] in ("src", "tests")

            cached = last.usage.prompt_tokens_details.cached_tokens
            print(f"turn {turn}: {cached} of {last.usage.prompt_tokens} tokens were cached")
            assert cached >= earlier
            assert last.timings["prompt_n"] == last.usage.prompt_tokens - cached
            earlier = last.usage.prompt_tokens

            function = {"name": name, "arguments": arguments}
            call = {"id": parts[0].id, "type": "function", "function": function}
            details = f"<environment_details>Step {turn}</environment_details>"
            messages += [
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": f"{turn}.py"},
                {"role": "user", "content": [{"type": "text", "text": details}]},
            ]
            if turn % 3 == 1:
                messages.append({"role": "system", "content": "Be brief."})


@pytest.mark.parametrize("stream", [False, True])
def test_an_overflow_has_the_words_on_which_agents_compact(client, stream):
    with pytest.raises(openai.BadRequestError) as caught:
        client.chat.completions.create(
            messages=[{"role": "user", "content": "word " * 9000}], stream=stream, **GREEDY
        )
    assert caught.value.code == "context_length_exceeded"
    for agent, pattern in {
        "Cline": r"\bcontext\s*(?:length|window)\b",
        "LiteLLM": "this model's maximum context length is",
        "opencode and pi": r"maximum context length is \d+ tokens",
    }.items():
        assert re.search(pattern, caught.value.message, re.IGNORECASE), agent


RIDDLES = [
    {"question": "The capital of France is", "choices": ["Paris", "a crème brûlée"], "answer": 0},
    {"question": "One, two, three,", "choices": ["驴 🫏", "four, five"], "answer": 1},
    {"question": "A donkey has four", "choices": ["legs", "wheels and a horn"], "answer": 0},
]


def test_lm_eval_gets_the_likelihoods_of_transformers(url, tokenizer, reference, tmp_path):
    data = tmp_path / "riddles.jsonl"
    data.write_text("".join(json.dumps(riddle) + "\n" for riddle in RIDDLES))
    task = {
        "task": "riddles",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(data)}, "cache_dir": str(tmp_path)},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "question",
        "doc_to_choice": "choices",
        "doc_to_target": "answer",
        "metric_list": [{"metric": "acc"}],
    }
    results = lm_eval.simple_evaluate(
        model="local-completions",
        model_args={"model": CHAT, "base_url": f"{url}/v1/completions", "batch_size": 4}
        | {"tokenizer_backend": "remote"},
        tasks=[task],
        task_manager=TaskManager(include_defaults=False),
        bootstrap_iters=0,
    )
    differences = []
    for sample in results["samples"]["riddles"]:
        for (question, answer), (ours, is_greedy) in zip(
            sample["arguments"], sample["filtered_resps"], strict=True
        ):
            start = len(tokenizer.encode(question)) - 1
            scores, likeliest = log_probabilities(reference, tokenizer.encode(question + answer))
            differences.append(abs(ours - scores[start:].sum()))
            assert is_greedy == likeliest[start:].all()
    print(f"largest difference {max(differences):.2g}")
    assert len(differences) == 6
    assert max(differences) < 1e-3
