"""`burro template` against transformers' apply_chat_template: the same bytes, or both refuse."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import gguf
import pytest
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from tokenizers.models import BPE
from transformers import AutoTokenizer

from programs import BURRO

LLAMA_CPP = os.environ.get("LLAMA_CPP_SOURCE")
TEMPLATES = sorted(Path(LLAMA_CPP, "models", "templates").glob("*.jinja")) if LLAMA_CPP else []

TOKENS = "{{ [bos_token, eos_token, unk_token, pad_token, sep_token, image_token, tools is none] }}"
ODD_TEXT = (
    " \u3000Straße İ ΟΔΟΣ 今天 👩\u200d👧 "
    "<b a='1'>&\"x\"\\ {{ 7 * 7 }} {% if %}\r\n\t\x00\x7f\u2028 "
)


def tool(name, description, properties, required):
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


SIMPLE_TOOLS = [
    tool("weather", "The weather", {"city": {"type": "string", "description": "Where"}}, ["city"]),
    tool("now", "The time", {}, []),
]
RICH_PROPERTIES = {
    "query": {"type": "string", "description": "Wörter <&> 'a' \"b\"\nmore", "default": "é"},
    "unit": {"type": "string", "description": "Unit", "enum": ["°C", "°F"], "nullable": True},
    "limit": {"type": "integer", "description": "How many", "maximum": 2**64, "default": 10},
    "scale": {"type": "number", "description": "Factor", "minimum": 1e-7, "default": 2.0},
    "exact": {"type": "boolean", "description": "Exact?", "default": False},
    "tags": {"type": "array", "description": "Tags", "items": {"type": "string"}},
    "area": {
        "type": "object",
        "description": "Area",
        "properties": {"Lat": {"type": "number"}, "lon": {"type": "number"}},
        "required": ["Lat"],
        "additionalProperties": False,
    },
}
UNION_PROPERTIES = {
    "id": {"type": ["string", "null"], "description": "Id", "default": None},
    "when": {"oneOf": [{"type": "string", "description": "ISO"}, {"type": "integer"}]},
    "what": {"anyOf": [{"type": "array", "items": {"type": "number"}}, {"type": "null"}]},
}
RICH_TOOLS = [tool("search", "Finds things", RICH_PROPERTIES, ["query"]), *SIMPLE_TOOLS]
RICH_ARGUMENTS = {
    "query": ODD_TEXT,
    "limit": -3,
    "scale": 1e22,
    "exact": True,
    "tags": ["a", "it's"],
    "area": {"Lat": 0.1, "lon": None},
}


def say(role, content, **fields):
    return {"role": role, "content": content, **fields}


def call(number, name, arguments):
    function = {"name": name, "arguments": arguments}
    return {"id": f"call0000{number}", "type": "function", "function": function}


def result(number, name, content):
    return say("tool", content, name=name, tool_call_id=f"call0000{number}")


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


SYSTEM = say("system", "Be brief.")
HELLO = say("user", "Hello!")
TURNS = [HELLO, say("assistant", " Hi.\n"), say("user", "What is 2 + 2?")]
WEATHER = call(1, "weather", {"city": "Oslo"})
SUNNY = result(1, "weather", '{"sky": "clear"}')
REASONED = [
    HELLO,
    say("assistant", "Hi.", reasoning_content="\nA greeting.\n"),
    say("user", "And now?"),
    say("assistant", "<think>\nHmm.\n</think>\n\nStill here."),
    say("user", "Good."),
    say("assistant", "Yes.", reasoning="Agree."),
]
TRANSLATION = {"type": "text", "source_lang_code": "en", "target_lang_code": "de_DE", "text": "Hi"}

REQUESTS = {
    "one message": {"messages": [HELLO]},
    "system": {"messages": [SYSTEM, HELLO]},
    "turns": {"messages": TURNS},
    "finished": {"messages": [SYSTEM, *TURNS[:2]], "add_generation_prompt": False},
    "unicode": {
        "messages": [say(role, ODD_TEXT) for role in ("system", "user", "assistant", "user")]
    },
    "empty content": {"messages": [say("system", ""), say("user", "")]},
    "late system": {"messages": [say("developer", "Rules."), *TURNS, SYSTEM, HELLO]},
    "no tools": {"messages": [HELLO], "tools": []},
    "simple tools": {"messages": [HELLO], "tools": SIMPLE_TOOLS},
    "rich tools": {"messages": [SYSTEM, HELLO], "tools": RICH_TOOLS},
    "union types": {"messages": [HELLO], "tools": [tool("get", "Gets", UNION_PROPERTIES, [])]},
    "bare tools": {"messages": [HELLO], "tools": [entry["function"] for entry in SIMPLE_TOOLS]},
    "call": {
        "messages": [HELLO, say("assistant", "", tool_calls=[WEATHER]), SUNNY],
        "tools": SIMPLE_TOOLS,
    },
    "null content": {
        "messages": [HELLO, say("assistant", None, tool_calls=[WEATHER]), SUNNY, *TURNS[1:]],
        "tools": SIMPLE_TOOLS,
    },
    "arguments as text": {
        "messages": [
            HELLO,
            say("assistant", "", tool_calls=[call(1, "weather", '{"city": "Oslo"}')]),
            SUNNY,
        ],
        "tools": SIMPLE_TOOLS,
    },
    "parallel calls": {
        "messages": [
            SYSTEM,
            HELLO,
            say(
                "assistant",
                "Let me look.",
                reasoning_content="Two tools.",
                tool_calls=[call(2, "search", RICH_ARGUMENTS), call(3, "now", {})],
            ),
            result(2, "search", ODD_TEXT),
            result(3, "now", "noon"),
            *TURNS[1:],
        ],
        "tools": RICH_TOOLS,
    },
    "reasoning": {"messages": REASONED, "add_generation_prompt": False},
    "thinking on": {
        "messages": REASONED[:-1],
        "chat_template_kwargs": {
            "enable_thinking": True,
            "thinking": True,
            "preserve_thinking": True,
            "reasoning_effort": "high",
        },
    },
    "thinking off": {"messages": TURNS, "chat_template_kwargs": {"enable_thinking": False}},
    "text parts": {
        "messages": [
            say("system", parts("Be brief.")),
            say("user", parts("One.", "Two.")),
            say("assistant", parts("Three.")),
            say("user", parts("Four.")),
        ]
    },
    "image part": {"messages": [say("user", [{"type": "image"}, *parts("What is it?")])]},
    "translation": {"messages": [say("user", [TRANSLATION])]},
    "song": {"messages": [say("user", "[Tags]\n**Slow** jazz\n[Lyrics]\n[Verse] La la\nLa")]},
    "documents": {"messages": [HELLO], "documents": [{"title": "Moon", "text": "It is far."}]},
    "other variables": {
        "messages": [HELLO],
        "chat_template_kwargs": {
            "text": "həlˈO",
            "language": "fr",
            "functions": "[]",
            "datetime": "noon",
        },
    },
}


def reference(tokenizer, request, template):
    """The prompt's bytes, or None if transformers refuses."""
    try:
        return tokenizer.apply_chat_template(
            request["messages"],
            tools=request.get("tools"),
            documents=request.get("documents"),
            add_generation_prompt=request.get("add_generation_prompt", True),
            chat_template=template and template.read_text(encoding="utf-8"),
            tokenize=False,
            **request.get("chat_template_kwargs", {}),
        ).encode()
    except Exception:  # a template can raise any of Python's errors
        return None


def burro(model, request, template, folder):
    """The prompt's bytes, or None if burro refuses, which it must do in one line."""
    path = folder / "request.json"
    path.write_text(json.dumps(request))
    override = ["--chat-template-file", template] if template else []
    command = [BURRO, "template", model, "-f", path, *override]
    done = subprocess.run(command, capture_output=True, timeout=60)
    if done.returncode == 0:
        return done.stdout
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1), done.stderr
    return None


def compare(model, tokenizer, template, folder):
    """Checks every request, and returns how many gave a prompt."""
    rendered = 0
    for name, request in REQUESTS.items():
        expected = reference(tokenizer, request, template)
        actual = burro(model, request, template, folder)
        if actual != expected:  # the template may show a clock that has just moved on
            expected = reference(tokenizer, request, template)
        assert actual == expected, name
        rendered += expected is not None
    return rendered


@pytest.fixture(scope="module")
def smollm2():
    patterns = ["config.json", "tokenizer*.json", "special_tokens_map.json"]
    return Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=patterns))


@pytest.fixture(scope="module")
def tokenizer(smollm2):
    return AutoTokenizer.from_pretrained(smollm2)


def test_own_template(smollm2, tokenizer, tmp_path):
    assert compare(smollm2, tokenizer, None, tmp_path) > len(REQUESTS) / 2


def test_gguf_written_by_llama_cpp(smollm2, tokenizer, tmp_path):
    model = tmp_path / "vocabulary.gguf"
    writer = gguf.GGUFWriter(model, "llama")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))
    gguf.SpecialVocab(smollm2).add_to_gguf(writer, quiet=True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    assert compare(model, tokenizer, None, tmp_path) > len(REQUESTS) / 2
    template = tmp_path / "tokens.jinja"
    template.write_text(TOKENS)
    assert compare(model, tokenizer, template, tmp_path) == len(REQUESTS)


@pytest.mark.skipif(not TEMPLATES, reason="LLAMA_CPP_SOURCE is not set")
@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.stem)
def test_published_template(template, smollm2, tokenizer, tmp_path, record_property):
    record_property("rendered", compare(smollm2, tokenizer, template, tmp_path))


OBJECT_TOKEN = {"__type": "AddedToken", "content": "<repo_name>", "special": True}
NAMED = [{"name": name, "template": name + TOKENS} for name in ("rag", "default", "tool_use")]
LAYOUTS = {
    "string": {"tokenizer_config.json": {"chat_template": TOKENS}},
    "named list": {"tokenizer_config.json": {"chat_template": NAMED}},
    "files win": {
        "tokenizer_config.json": {"chat_template": NAMED},
        "chat_template.json": {"chat_template": "processor"},
        "chat_template.jinja": f"file\r\n{TOKENS}\r\n",
    },
    "additional files": {
        "chat_template.jinja": "plain",
        "additional_chat_templates/tool_use.jinja": "with tools",
    },
    "tokens as objects": {
        "tokenizer_config.json": {
            "chat_template": TOKENS,
            "bos_token": OBJECT_TOKEN,
            "unk_token": None,
            "extra_special_tokens": {"image_token": "<filename>"},
        }
    },
    "old token map": {
        "tokenizer_config.json": {"chat_template": TOKENS, "eos_token": "<filename>"},
        "special_tokens_map.json": {"eos_token": {"content": "<repo_name>"}, "sep_token": "a"},
    },
    "ignored token map": {
        "tokenizer_config.json": {"chat_template": TOKENS, "added_tokens_decoder": {}},
        "special_tokens_map.json": {"eos_token": "<repo_name>"},
    },
    "qwen2 defaults": {
        "tokenizer_config.json": {"chat_template": TOKENS, "tokenizer_class": "Qwen2Tokenizer"}
    },
    "llama defaults": {
        "tokenizer_config.json": {"chat_template": TOKENS, "tokenizer_class": "LlamaTokenizer"},
        "tokenizer.json": Tokenizer(BPE({"<unk>": 0, "<s>": 1, "</s>": 2}, [])).to_str(),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_folder_layout(layout, smollm2, tmp_path):
    model = tmp_path / "model"
    (model / "additional_chat_templates").mkdir(parents=True)
    shutil.copyfile(smollm2 / "tokenizer.json", model / "tokenizer.json")
    files = {"tokenizer_config.json": {}, **LAYOUTS[layout]}
    config = {"tokenizer_class": "GPT2Tokenizer", **files["tokenizer_config.json"]}
    for name, content in {**files, "tokenizer_config.json": config}.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (model / name).write_bytes(text.encode())
    assert compare(model, AutoTokenizer.from_pretrained(model), None, tmp_path) == len(REQUESTS)
