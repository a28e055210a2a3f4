#!/usr/bin/env python3
"""Measure how time and memory grow when an input is ten times as large. Prints a Markdown table.

The model is tiny and attends to a short window, so its own work is small and linear. Time is user
plus system time on one thread, the least of several runs. Needs GNU time.
"""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]
from safetensors.numpy import save_file  # type: ignore[import-not-found]

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
WIDTH = 32
VOCABULARY = 49152
SENTENCE = "the old mill stands at a bend of river and its wheel has not turned since"
WORDS = SENTENCE.split()

Json = dict[str, object]


def write_model(folder: Path) -> None:
    config = {
        "model_type": "mistral",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "sliding_window": 64,
        "max_position_embeddings": 1 << 22,
        "vocab_size": VOCABULARY,
        "tie_word_embeddings": True,
    }
    shapes: dict[str, tuple[int, ...]] = {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    draw = np.random.default_rng(0).standard_normal
    weights = {f"model.{name}.weight": draw(shape, np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download(TOKENIZER, name), folder)


def text(words: int) -> str:
    return " ".join(random.choices(WORDS, k=words))


def schema(properties: int) -> Json:
    kinds = [{"type": "string"}, {"type": "integer"}, {"enum": WORDS}]
    return {
        "type": "object",
        "properties": {f"field_{index}": kinds[index % 3] for index in range(properties)},
    }


def chat(turns: int) -> Json:
    roles = ["user", "assistant"] * turns + ["user"]
    return {"messages": [{"role": role, "content": text(50)} for role in roles]}


def with_tools(count: int) -> Json:
    functions = [
        {"name": f"tool_{index}", "description": text(50), "parameters": schema(6)}
        for index in range(count)
    ]
    tools = [{"type": "function", "function": function} for function in functions]
    return chat(0) | {"tools": tools, "tool_choice": "required"}


# The usual size of each input, and the requests of a batch with that size.
CASES: dict[str, tuple[int, Callable[[int], list[Json]]]] = {
    "words in a prompt": (100_000, lambda size: [{"prompt": text(size)}]),
    "turns of a conversation": (500, lambda size: [chat(size)]),
    "tools, one required": (200, lambda size: [with_tools(size)]),
    "properties of a schema": (1000, lambda size: [chat(0) | {"json_schema": schema(size)}]),
    "lines of a batch": (500, lambda size: [chat(0) for _ in range(size)]),
}


def measure(options: argparse.Namespace, folder: Path, requests: list[Json]) -> str:
    batch = folder / "requests.jsonl"
    batch.write_text("".join(json.dumps(request) + "\n" for request in requests))
    command = ["time", "-f", "%U %S %M", options.burro, "run", folder, "--batch", batch]
    command += ["-t", "1", "-n", "4", "--temp", "0", "--cache-memory", options.cache_memory]
    command += ["--chat-template-file", options.template] if options.template else []
    runs = []
    for _ in range(options.runs):
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            raise SystemExit(process.stderr)
        user, system, kibibytes = map(float, process.stderr.split()[-3:])
        runs.append((user + system, kibibytes / 1024))
    return "{:.2f} s, {:.0f} MiB".format(*min(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burro", default="build/burro")
    parser.add_argument("--template", help="a Jinja chat template in place of SmolLM2's")
    # Each request looks at all the cache's pages, and this model's are hundreds of times too small.
    parser.add_argument("--cache-memory", default="4M")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_model(folder)
        print("| Input | At that size | At ten times the size |\n|---|---|---|")
        print(f"| one short request | {measure(options, folder, [chat(0)])} | |")
        for name, (size, make) in CASES.items():
            usual, tenfold = (measure(options, folder, make(size * times)) for times in (1, 10))
            print(f"| {size:,} {name} | {usual} | {tenfold} |", flush=True)


if __name__ == "__main__":
    main()
