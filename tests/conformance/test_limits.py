"""Every limit of docs/limits.md, just past its value: the error is quick and names the limit.

The program runs under caps on memory and processor time. Large files are sparse where they can be.
"""

import contextlib
import http.server
import json
import os
import resource
import select
import shutil
import socket
import struct
import subprocess
import threading
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from onnx.onnx_cpp2py_export import parser
from PIL import Image

from programs import BURRO, setting
from server import serve
from tiny_cache import Tiny

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
MEMORY_CAP = 4 * GIB
SECONDS_CAP = 20  # of processor time
SECONDS_OF_PATIENCE = 300
CHAT = {"messages": [{"role": "user", "content": "a"}]}
TEMPLATE = "{{ messages[0].content }}"


def write(name, content=b"", size=0):
    """The file is padded with a hole up to `size`."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    os.truncate(name, max(size, Path(name).stat().st_size))
    return name


def model(name="llama", file="config.json", **changes):
    """A copy of a tiny model, with some keys of one file changed."""
    shutil.copytree(Tiny(name).folder, name, dirs_exist_ok=True)
    write(f"{name}/chat_template.jinja", TEMPLATE)
    write(f"{name}/{file}", json.loads(Path(name, file).read_text()) | changes)
    return name


def run(*flags, name="llama", **settings):
    return ["run", model(name, **settings), "a", "-n", "1", *flags]


def schema(value):
    return run("--json-schema-file", write("schema.json", value))


def pattern(text):
    return schema({"type": "string", "pattern": text})


def references(count):
    links = {f"d{index}": {"$ref": f"#/$defs/d{index + 1}"} for index in range(count - 1)}
    return schema({"$ref": "#/$defs/d0", "$defs": links | {f"d{count - 1}": {}}})


def grammar(text):
    return run("--grammar-file", write("grammar.gbnf", text))


def template(text, prompt=""):
    return run("--chat-template-file", write("template.jinja", text), "-f", write("text", prompt))


def strings(count, size):
    return "".join(f"{{% set a{index} = 'a' * {size} %}}" for index in range(count))


def tool_in_tags(properties):
    parameters = {"properties": {f"p{index}": {} for index in range(properties)}}
    tools = [{"type": "function", "function": {"name": "f", "parameters": parameters}}]
    batch = write("batch.jsonl", CHAT | {"tools": tools, "tool_choice": "required"})
    source = setting("LLAMA_CPP_SOURCE") / "models/templates/Qwen3-Coder.jinja"
    return ["run", model(), "--batch", batch, "--chat-template-file", source]


def tokenizer(**changes):
    return ["tokenize", model(file="tokenizer.json", **changes), "-f", write("text", "a")]


def vocabulary(tokens):
    return tokenizer(model={"type": "BPE", "vocab": tokens, "merges": []}, added_tokens=[])


def framing(count, type_id=0):
    single = [{"SpecialToken": {"id": "s", "type_id": type_id}}, {"Sequence": {"id": "A"}}]
    tokens = {"s": {"ids": [1] * count}}
    step = {"type": "TemplateProcessing", "single": single, "special_tokens": tokens}
    return tokenizer(post_processor=step)


def word_list(count):
    Path(model("bert"), "tokenizer.json").unlink()
    write("bert/vocab.txt", "a\n" * count)
    return ["tokenize", "bert"]


def string(text):
    return struct.pack("<Q", len(text)) + text


def gguf(body, tensors=0, settings=1, size=KIB):
    header = b"GGUF" + struct.pack("<IQQ", 3, tensors, settings)
    return ["inspect", write("model.gguf", header + body, size)]


def gguf_list(depth, count):
    lists = struct.pack("<IQ", 9, 1) * (depth - 1) + struct.pack("<IQ", 0, count)
    return gguf(string(b"k") + struct.pack("<I", 9) + lists, size=2 * count + KIB)


def safetensors(header, length=None):
    arguments, text = run(), json.dumps(header).encode()
    length = length or len(text)
    write("llama/model.safetensors", struct.pack("<Q", length) + text, length + 12)
    return arguments


def network(text, shape="1,1"):
    header = '<ir_version: 8, opset_import: ["": 18]>'
    graph = f"{header} g (float[{shape}] x) => (float[] y) {{ {text} }}"
    # onnx.parser reads the result back, which protobuf refuses for deep branches.
    is_valid, message, content = parser.parse_model(graph)
    assert is_valid, message
    return write("network/model.onnx", content)


def infer(text, shape=(1, 1)):
    np.save("x.npy", np.zeros(shape, np.float32))
    return ["infer", network(text, str(shape)[1:-1]), "--input", "x=x.npy", "-o", "out"]


def integers(name, values):
    return f"{name} = Constant<value_ints={values}>() "


def branches(depth):
    text = "y0 = Identity(x)"
    for level in range(depth):
        other = f"e () => (float[] z{level}) {{ z{level} = Identity(x) }}"
        inner = f"t () => (float[] y{level}) {{ {text} }}"
        text = f"y{level + 1} = If(c) <then_branch = {inner}, else_branch = {other}>"
    return infer(f"c = Constant<value=bool {{1}}>() {text} y = Identity(y{depth})")


def image(width, height, size=2):
    Image.new("1", (width, height)).save("image.png")
    write("network/preprocessor_config.json", {"size": size})
    write("network/config.json", {})
    file = network("m = GlobalAveragePool(x) y = Flatten(m)", "1,3,h,w")
    return ["classify", file, "image.png"]


def ollama_manifest(size):
    write("ollama/manifests/registry.ollama.ai/library/big/latest", size=size)
    return ["run", "big", "a"]


def nested(depth, opening="[", inside="", closing="]"):
    return opening * depth + inside + closing * depth


COMMANDS = {
    "text file": (lambda: run("-f", write("text", size=GIB + 1)), "1024 MiB"),
    "endless input": (lambda: run("-f", "/dev/zero"), "1024 MiB"),
    "JSON nesting": (lambda: schema(nested(129)), "128 levels"),
    "pixels": (lambda: image(16384, 16385), "2^28"),
    "image side": (lambda: image(1, 65536), "65535"),
    "resized side": (lambda: image(1, 16385, {"shortest_edge": 1}), "16384"),
    "size of images": (lambda: image(1, 1, 16385), "16384"),
    "context": (lambda: run("-c", 2**24 + 1, max_position_embeddings=2**25), "16777216"),
    "model's context": (lambda: run("-c", 513), "512"),
    "parallel": (lambda: run("--parallel", 257), "256"),
    "threads": (lambda: run("-t", 1025), "1024"),
    "adapters": (lambda: run(*["--lora", "a"] * 65), "64 adapters"),
    "rank": (lambda: ["finetune", model(), "-f", "a", "-o", "b", "--rank", 1025], "1024"),
    "schema": (lambda: schema("{}".ljust(16 * MIB + 1)), "16777216"),
    "grammar": (lambda: grammar('root ::= "a"'.ljust(4 * MIB + 1)), "4194304"),
    "pattern": (lambda: pattern("a" * (16 * KIB + 1)), "16384"),
    "grammar nesting": (lambda: grammar("root ::= " + nested(129, "(", '"a"', ")")), "128 levels"),
    "pattern nesting": (lambda: pattern(nested(129, "(", "a", ")")), "128 levels"),
    "references": (lambda: references(129), "128"),
    "states": (lambda: pattern("^(ab){12501}c$"), "25000 states"),
    "lookaheads": (lambda: pattern("^" + "(?=a)" * 17 + "a$"), "16 lookaheads"),
    "multiple": (lambda: schema({"type": "integer", "multipleOf": 101}), "100"),
    "combinations": (lambda: schema({"allOf": [{"anyOf": [{}, {"minimum": 1}]}] * 21}), "2000000"),
    "ambiguity": (
        lambda: grammar("root ::= " + "|".join(f"[a-{chr(256 + end)}]" for end in range(2000))),
        "2000000",
    ),
    "tool's properties": (lambda: tool_in_tags(1001), "1000 properties"),
    "template": (lambda: template("a" * (2 * MIB + 1)), "2 MiB"),
    "blocks": (lambda: template(nested(101, "{% if 1 %}", "a", "{% endif %}")), "limit of 100"),
    "links": (lambda: template("{{ 1" + " + 1" * 501 + " }}"), "500 links"),
    "steps": (lambda: template(strings(1, 60 * MIB) * 100), "limit of 200"),
    "string": (lambda: template(f"{{{{ 'a' * {64 * MIB + 1} }}}}"), "64 MiB"),
    "list": (lambda: template(f"{{{{ [0] * {2**21 + 1} }}}}"), "2097152"),
    "range": (lambda: template("{{ range(100001) }}"), "100000"),
    "arguments": (lambda: template("{{ range(*[0] * 1025) }}"), "1024"),
    "template's memory": (lambda: template(strings(9, 57 * MIB), "a" * MIB), "512 MiB"),
    "values": (lambda: template("{% set a = 0 %}" + "{% set a = [a] %}" * 257), "256"),
    "recursion": (lambda: template("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "1500"),
    "precision": (lambda: template("{{ '%.301f' % 1 }}"), "300"),
    "tokens": (lambda: word_list(2**22 + 1), "4194304"),
    "token's bytes": (lambda: vocabulary({"a" * 4097: 0}), "4096 bytes"),
    "unused ids": (lambda: vocabulary({"a": 2**18 + 1}), "262144"),
    "tokenizer's steps": (
        lambda: tokenizer(normalizer={"type": "Sequence", "normalizers": [{"type": "NFC"}] * 257}),
        "256 steps",
    ),
    "added tokens": (lambda: framing(4097), "4096 tokens"),
    "type id": (lambda: framing(1, 256), "255"),
    "replacement": (
        lambda: tokenizer(
            normalizer={"type": "Replace", "pattern": {"String": "a"}, "content": "b" * 65}
        ),
        "64 bytes",
    ),
    "GGUF header": (
        lambda: gguf(string(b"k") + struct.pack("<IQ", 8, 512 * MIB), size=GIB),
        "512 MiB",
    ),
    "tensors": (lambda: gguf(b"", 2**20 + 1, 0), "1048576"),
    "GGUF dimensions": (lambda: gguf(string(b"t") + struct.pack("<I", 5), 1, 0), "limit is 4"),
    "list elements": (lambda: gguf_list(1, 2**24 + 1), "16777216"),
    "list depth": (lambda: gguf_list(17, 1), "16 levels"),
    "key": (lambda: gguf(string(b"k" * 65536), size=MIB), "65535 bytes"),
    "tensor's name": (lambda: gguf(string(b"t" * 1025), 1, 0, size=MIB), "1024 bytes"),
    "safetensors header": (lambda: safetensors({}, 100_000_001), "100 MB"),
    "safetensors dimensions": (
        lambda: safetensors({"t": {"dtype": "F32", "shape": [1] * 33, "data_offsets": [0, 4]}}),
        "32 dimensions",
    ),
    "settings": (lambda: run(more=dict.fromkeys(range(2**20), 0)), "1048576"),
    "keys": (lambda: run(**{"k" * MIB: dict.fromkeys(range(64), 0)}), "64 MiB"),
    "layers": (lambda: run(num_hidden_layers=4097), "4096"),
    "experts": (lambda: run(name="mixtral", num_local_experts=4097), "4096"),
    "chosen": (lambda: run(name="mixtral", num_local_experts=99, num_experts_per_tok=65), "64"),
    "embedding": (lambda: run(vocab_size=2**24 + 1), "16777216"),
    "stated context": (lambda: run(max_position_embeddings=2**30 + 1), "1073741824"),
    "taps": (lambda: run(name="mamba", conv_kernel=17), "16"),
    "streams": (lambda: run(name="gemma3n", altup_num_inputs=17), "16"),
    "buckets": (lambda: run(name="t5", relative_attention_num_buckets=4097), "4096"),
    "width": (lambda: run(intermediate_size=2**20 + 1), "1048576"),
    "axes": (lambda: infer(integers("s", [1] * 17) + "y = Reshape(x, s)"), "limit is 16"),
    "elements": (lambda: infer(integers("s", [2**20, 2**20 + 1]) + "y = Expand(x, s)"), "2^40"),
    "branches": (lambda: branches(33), "limit of 32"),
    "Range": (
        lambda: infer(
            "a = Constant<value_int=1>() b = Constant<value_int=2147483650>() y = Range(a, b, a)"
        ),
        "2^31",
    ),
    "Resize": (lambda: infer(integers("s", [1, 2**24 + 1]) + "y = Resize(x, , , s)"), "16777217"),
    "stride": (
        lambda: infer("y = MaxPool<kernel_shape=[1], strides=[1048577]>(x)", (1, 1, 1)),
        "1048576",
    ),
    "pages": (lambda: ["pull", "org/pages"], "1000 pages"),
    "page": (lambda: ["pull", "org/large"], "64 MiB"),
    "redirects": (lambda: ["pull", "org/moved"], "(10) redirects"),
    "pause": (lambda: ["pull", "org/busy"], "311 s"),
    "name": (lambda: ["pull", "org/" + "a" * 97], "not a hub name"),
    "manifest": (lambda: ollama_manifest(16 * MIB + 1), "16 MiB"),
    "ps": (lambda: ["ps"], "16 MiB"),
}


class Endless(http.server.BaseHTTPRequestHandler):
    """A hub, or a server for `ps`, whose answers never end or are too large."""

    def do_GET(self):
        body = json.dumps({"sha": "a" * 40} if "revision" in self.path else []).encode()
        name = self.path.removeprefix("/api/models/org/").partition("/")[0]
        body = body.ljust({"large": 64 * MIB + 1, "": 16 * MIB + 1}.get(name, 0))
        self.send_response({"moved": 302, "busy": 429}.get(name, 200))
        self.send_header("Retry-After", 311)
        self.send_header("Location", self.path)
        self.send_header("Link", f'<http://{self.headers["Host"]}/?cursor=a>; rel="next"')
        self.send_header("Content-Length", len(body))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)


@pytest.fixture(scope="module")
def endless():
    with http.server.HTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("limit", COMMANDS)
def test_a_command_is_refused(limit, endless, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_arguments, cause = COMMANDS[limit]
    caps = ["prlimit", f"--data={MEMORY_CAP}", f"--cpu={SECONDS_CAP}"]
    places = {"HF_ENDPOINT": endless, "OLLAMA_HOST": endless, "OLLAMA_MODELS": "ollama"}
    result = subprocess.run(
        [*caps, BURRO, *map(str, make_arguments())],
        env={"PATH": os.environ["PATH"], "HOME": tmp_path, "BURRO_MEMORY": "1G"} | places,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=SECONDS_OF_PATIENCE,
    )
    assert result.returncode in (1, 2), result.stderr
    assert cause in result.stderr.splitlines()[-1]


COMPLETE, EMBED = "/v1/completions", "/v1/embeddings"
WIDE = "sentence-transformers/all-MiniLM-L6-v2"  # 384 numbers for a text
SCORED = {"prompt": "a", "ignore_eos": True, "logprobs": 256, "max_tokens": 241}
REQUESTS = {
    "nesting": (COMPLETE, lambda: {"prompt": json.loads(nested(128))}, "128 levels"),
    "list": (COMPLETE, lambda: {"prompt": [1] * (2**21 + 1)}, "2097152"),
    "stop": (COMPLETE, lambda: {"prompt": "a", "stop": ["a"] * 1025}, "1024 strings"),
    "choices": (COMPLETE, lambda: {"prompt": "a", "n": 129}, "128"),
    "prompts": (COMPLETE, lambda: {"prompt": ["a"] * 1025}, "1024 prompts"),
    "answers": (COMPLETE, lambda: {"prompt": ["a"] * 25, "n": 41}, "1024 answers"),
    "alternatives": (COMPLETE, lambda: {"prompt": "a", "logprobs": 1001}, "1000"),
    "copies": (COMPLETE, lambda: {"prompt": "a", "n": 128, "stop": "a" * 4 * MIB}, "512.0 MiB"),
    "log-probabilities": (COMPLETE, lambda: SCORED | {"n": 17}, "1048576"),
    "tokens": ("/tokenize", lambda: {"content": "1" * (2**21 + 1)}, "2097152"),
    "texts": (EMBED, lambda: {"model": "bert", "input": ["a"] * 32769}, "32768"),
    "numbers": (EMBED, lambda: {"model": WIDE, "input": ["a"] * (2**23 // 384 + 1)}, "takes 21845"),
    "texts' tokens": (
        EMBED,
        lambda: {"model": "modernbert", "input": ["1" * 513] * 32705},
        "16777216",
    ),
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("served"))
        models = model(), model("bert"), model("modernbert", max_position_embeddings=1024)
        with serve(*models, WIDE, "--memory", "1G", "-t", 1) as server:
            # The cap also counts the addresses that each model has only reserved.
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            cap = MEMORY_CAP + KIB * int(status.partition("VmData:")[2].split()[0])
            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
            resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (3 * SECONDS_CAP,) * 2)
            yield server.url


@pytest.mark.parametrize("limit", REQUESTS)
def test_a_request_is_refused(limit, url):
    path, make_body, cause = REQUESTS[limit]
    body = json.dumps({"model": "llama"} | make_body()).encode()
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(url + path, body, SECONDS_OF_PATIENCE)
    assert refusal.value.code == 400
    assert cause in json.load(refusal.value)["error"]["message"]


def send(url, headers):
    address = ("127.0.0.1", int(url.rpartition(":")[2]))
    connection = socket.create_connection(address, SECONDS_OF_PATIENCE)
    connection.sendall(f"POST {COMPLETE} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n\r\n".encode())
    return connection


# tests/server/server_test.cpp fills the connections and the queue.
@pytest.mark.parametrize(
    ("headers", "status", "cause"),
    [
        ("X: " + "a" * 64 * KIB, 431, "64.0 KiB"),
        (f"Content-Length: {32 * MIB + 1}", 413, "32.0 MiB"),
        ("Content-Length: 1", 408, "10 s"),
    ],
    ids=["headers", "body", "slow"],
)
def test_a_connection_is_refused(headers, status, cause, url):
    with send(url, headers) as connection:
        response = connection.makefile().read()
    assert response.startswith(f"HTTP/1.1 {status}")
    assert cause in response


def test_all_bodies_together_are_limited(url):
    with contextlib.ExitStack() as stack:
        header = f"Content-Length: {32 * MIB}"
        connections = [stack.enter_context(send(url, header)) for _ in range(9)]
        for connection in connections[:8]:
            connection.sendall(bytes(32 * MIB - 1))
        connections[8].sendall(bytes(KIB))
        refused, _, _ = select.select(connections, [], [], SECONDS_OF_PATIENCE)
        assert refused[0].recv(KIB).startswith(b"HTTP/1.1 503")
