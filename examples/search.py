"""Finds the passages of a folder's .md and .txt files that are nearest to a question."""

import argparse
import math
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from openai import OpenAI

from connection import run

PASSAGE_CHARACTERS = 500  # of prose, well within the 256 tokens of the smallest embedding models
BATCH_SIZE = 32


@dataclass
class Passage:
    file: Path
    text: str


def read_paragraphs(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    # A heading alone answers nothing, so it stays with what follows it.
    return re.sub(r"(?m)^(#.*\n)\n+", r"\1", text).split("\n\n")


def read_passages(folder: Path) -> list[Passage]:
    files = [file for file in folder.rglob("*") if file.suffix in (".md", ".txt")]
    return [
        Passage(file, text)
        for file in sorted(filter(Path.is_file, files))
        for paragraph in read_paragraphs(file)
        for text in textwrap.wrap(paragraph, PASSAGE_CHARACTERS)
    ]


def embed(client: OpenAI, model: str, texts: list[str]) -> list[list[float]]:
    vectors: list[list[float]] = []
    for start in range(0, len(texts), BATCH_SIZE):
        batch = texts[start : start + BATCH_SIZE]
        # A table can take a token for each character, and its start is enough to find it.
        response = client.embeddings.create(model=model, input=batch, extra_body={"truncate": True})
        vectors += (item.embedding for item in response.data)
    return vectors


def similarity(first: list[float], second: list[float]) -> float:
    dot = sum(a * b for a, b in zip(first, second, strict=True))
    return dot / (math.hypot(*first) * math.hypot(*second))


def answer(client: OpenAI, model: str, question: str, passages: list[Passage]) -> str:
    notes = "\n\n".join(passage.text for passage in passages)
    prompt = f"{notes}\n\nAnswer briefly, from the text above only: {question}"
    completion = client.chat.completions.create(
        model=model, messages=[{"role": "user", "content": prompt}]
    )
    return completion.choices[0].message.content or ""


def main(client: OpenAI, options: argparse.Namespace) -> None:
    passages = read_passages(options.folder)
    if not passages:
        sys.exit(f"{options.folder} has no text in .md or .txt files.")
    texts = [options.question, *(passage.text for passage in passages)]
    wanted, *vectors = embed(client, options.embedder, texts)
    scores = [similarity(wanted, vector) for vector in vectors]
    best = sorted(range(len(passages)), key=scores.__getitem__, reverse=True)[: options.top]
    for index in best:
        print(f"{scores[index]:.2f} {passages[index].file}: {passages[index].text}")
    if options.answer:
        print("\n" + answer(client, options.model, options.question, [passages[i] for i in best]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("question")
    parser.add_argument("--embedder", required=True, help="an embedding model")
    parser.add_argument("--top", type=int, default=3, help="how many passages (default: 3)")
    parser.add_argument("--answer", action="store_true", help="let --model answer from them")
    run(parser, main)
