"""Published models against transformers, and their quantized files against llama.cpp."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import references
from programs import (
    ERROR_LIMIT,
    burro,
    burro_logits,
    convert_with_llama_cpp,
    llama_cpp,
    llama_cpp_logits,
    setting,
    worst_error,
)

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
DEFAULT_CHAT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROMPT = "Once upon a time, in a small village by the sea, there lived a lighthouse keeper who"
PASSAGE = "".join(
    f"On day {day}, the keeper counted {day * 37 % 101} ships, and wrote: “naïve 灯台”.\n"
    for day in range(20)
)
WINDOWS = 24
PERPLEXITY_ALLOWANCE = 1.02
DIVERGENCE_WINDOWS = 4
DIVERGENCE_ALLOWANCE = 1.05
DIVERGENCE_SLACK = 1e-4
EVERY_TYPE = [
    *["F16", "BF16", "Q8_0", "Q5_1", "Q5_0", "Q4_1", "Q4_0", "IQ4_NL", "IQ4_XS", "MXFP4", "TQ2_0"],
    *[
        "Q6_K",
        "Q5_K_M",
        "Q4_K_M",
        "Q3_K_M",
        "Q2_K",
        "IQ3_S",
        "IQ3_XXS",
        "IQ2_M",
        "IQ2_XS",
        "IQ2_XXS",
    ],
]


def load(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model, AutoTokenizer.from_pretrained(name)


@pytest.mark.parametrize("name", [*MODELS, DEFAULT_CHAT_MODEL])
def test_logits_and_greedy_text(name):
    model, tokenizer = load(name)
    tokens = tokenizer.encode(PASSAGE)
    error = worst_error(burro_logits(name, tokens, "--precise"), references.logits(model, tokens))
    print(f"{name}: error {error:.1e} over {len(tokens)} tokens")
    assert error < ERROR_LIMIT
    references.assert_same_greedy_text(name, model, tokenizer, PROMPT)


@pytest.fixture(scope="module", params=MODELS)
def real(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    model, tokenizer = load(request.param)
    # Saved again, because llama.cpp's converter fails on the mask buffers of GPT-2's own file.
    model.config.n_ctx = model.config.max_position_embeddings
    model.save_pretrained(root / "model")
    tokenizer.save_pretrained(root / "model")
    file = convert_with_llama_cpp(root / "model", root / "f32.gguf")
    yield SimpleNamespace(name=request.param, root=root, file=file, tokenizer=tokenizer)
    shutil.rmtree(root)


def test_llama_cpp_answers_alike_from_our_file(real):
    ours = real.root / "ours.gguf"
    burro("convert", real.name, "-o", ours, "--type", "f32")
    tokens, logits = llama_cpp_logits(ours, PROMPT)
    their_tokens, their_logits = llama_cpp_logits(real.file, PROMPT)
    assert tokens == their_tokens
    assert worst_error(logits, their_logits) < 1e-5


@pytest.fixture(scope="module", params=["Q8_0", "Q4_0", "Q4_K_M"])
def quantized(request, real):
    file = real.root / f"{request.param}.gguf"
    llama_cpp("llama-quantize", real.file, file, request.param)
    return file


def test_perplexity_of_quantized_files(real, quantized):
    arguments = ["-f", setting("PERPLEXITY_TEXT"), "-c", 512, "--chunks", WINDOWS]
    result = llama_cpp("llama-perplexity", "-m", quantized, *arguments)
    theirs = float(re.search(rb"PPL = ([\d.]+)", result.stdout + result.stderr)[1])
    ours = json.loads(burro("perplexity", quantized, *arguments, "--json"))["perplexity"]
    print(f"{real.name} {quantized.stem}: perplexity {ours:.3f}, llama.cpp {theirs:.3f}")
    assert ours <= PERPLEXITY_ALLOWANCE * theirs


@pytest.fixture(scope="module")
def float_run(real):
    """llama.cpp's predictions from the float file, and the importance that the IQ types need."""
    text = ["-f", setting("PERPLEXITY_TEXT"), "-c", 512, "--chunks", DIVERGENCE_WINDOWS]
    predictions, importance = real.root / "predictions.bin", real.root / "importance.gguf"
    llama_cpp("llama-perplexity", "-m", real.file, *text, "--kl-divergence-base", predictions)
    llama_cpp("llama-imatrix", "-m", real.file, *text, "-o", importance)
    return SimpleNamespace(text=text, predictions=predictions, importance=importance)


@pytest.mark.parametrize("kind", EVERY_TYPE)
def test_divergence_from_the_float_model(real, float_run, kind):
    file = real.root / "any_type.gguf"
    # llama-quantize has no mix of that name for a dense model.
    flags, mix = (["--tensor-type", "blk=mxfp4"], "Q4_0") if kind == "MXFP4" else ([], kind)
    llama_cpp("llama-quantize", "--imatrix", float_run.importance, *flags, real.file, file, mix)
    against = ["--kl-divergence-base", float_run.predictions, "--kl-divergence"]
    result = llama_cpp("llama-perplexity", "-m", file, *float_run.text, *against)
    theirs = float(re.search(rb"Mean +KLD: +(-?[\d.]+)", result.stdout + result.stderr)[1])
    report = burro("perplexity", file, *float_run.text, "--against", real.file, "--json")
    ours = json.loads(report)["kl"]
    print(f"{real.name} {kind}: KL {ours:.6f}, llama.cpp {theirs:.6f}")
    assert ours <= DIVERGENCE_ALLOWANCE * theirs + DIVERGENCE_SLACK


def test_the_same_bits_for_any_threads_and_chunks(real, quantized, monkeypatch):
    monkeypatch.setenv("HWLOC_SYNTHETIC", "core:3 pu:1")  # so that all the threads start
    tokens = real.tokenizer.encode(PASSAGE)[:530]
    expected = burro_logits(quantized, tokens, "-t", 1, "--chunk", 512).view(np.uint32)
    for threads, chunk in [(2, 1), (3, 7), (2, 512)]:
        ours = burro_logits(quantized, tokens, "-t", threads, "--chunk", chunk)
        assert np.array_equal(ours.view(np.uint32), expected)
