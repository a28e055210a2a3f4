#!/usr/bin/env python3
"""Times `burro embed` beside onnxruntime on a file of lines of mixed length, both in float32."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-not-found]
import tokenizers  # type: ignore[import-not-found]
from numpy.typing import NDArray

BATCH_SIZES = (1, 8, 32)
MAX_TOKENS = 256
MEDIAN_WORDS = 20
LEAST_COSINE = 0.9999

Embeddings = NDArray[np.float32]


def mixed_lines(text: str, count: int) -> list[str]:
    """Stretches of the text, most of a sentence's length and some of a long paragraph's."""
    draws = random.Random(1)
    words = text.split()
    lengths = (1 + min(180, int(MEDIAN_WORDS * draws.lognormvariate(0, 1))) for _ in range(count))
    return [" ".join(words[(start := draws.randrange(len(words))) : start + n]) for n in lengths]


class OnnxEmbedder:
    """As sentence-transformers does it: sorted by length, padded in batches, and averaged."""

    def __init__(self, model: Path, tokenizer: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(model, options)
        self.tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.no_padding()

    def embed(self, lines: list[str], batch_size: int) -> Embeddings:
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(lines)]
        order = np.argsort([len(ids) for ids in tokens])
        batches = (order[first : first + batch_size] for first in range(0, len(order), batch_size))
        rows = np.concatenate([self.run([tokens[index] for index in batch]) for batch in batches])
        embeddings: Embeddings = rows[np.argsort(order)]
        return embeddings

    def run(self, batch: list[list[int]]) -> Embeddings:
        ids = np.zeros((len(batch), len(batch[-1])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = np.einsum("bth,bt->bh", self.session.run(None, inputs)[0], mask.astype(np.float32))
        embeddings: Embeddings = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return embeddings


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a sentence-transformers folder")
    parser.add_argument("onnx", type=Path, help="the same model as an ONNX file")
    parser.add_argument("text", type=Path, help="a long text to cut the lines from")
    parser.add_argument("--burro", default="build/burro")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("-t", "--threads", type=int, default=2)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    lines = mixed_lines(arguments.text.read_text(encoding="utf-8"), arguments.lines)
    peer = OnnxEmbedder(arguments.onnx, arguments.folder / "tokenizer.json", arguments.threads)
    command = [arguments.burro, "embed", arguments.folder, "-t", str(arguments.threads)]
    seconds: dict[str, list[float]] = {}
    for _ in range(arguments.rounds):
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            subprocess.run(command, input="\n".join(lines).encode(), stdout=output, check=True)
            seconds.setdefault("burro", []).append(time.perf_counter() - start)
            output.seek(0)
            ours = np.array([json.loads(line) for line in output])
        for size in BATCH_SIZES:
            start = time.perf_counter()
            theirs = peer.embed(lines, size)
            name = f"onnxruntime, batches of {size}"
            seconds.setdefault(name, []).append(time.perf_counter() - start)
            if (ours * theirs).sum(axis=1).min() < LEAST_COSINE:
                sys.exit("the embeddings differ")
    for name, times in seconds.items():
        print(f"{name}: {len(lines) / min(times):.0f} lines/s")
    fastest_peer = min(min(times) for name, times in seconds.items() if name != "burro")
    print(f"ratio: {fastest_peer / min(seconds['burro']):.2f}x")


if __name__ == "__main__":
    main()
