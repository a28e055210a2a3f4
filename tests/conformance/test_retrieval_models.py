"""The heads of tiny embedding models and rerankers, in folders laid out as the published ones."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

import tiny_models
from programs import burro, convert_with_llama_cpp, llama_cpp
from sentences import TEXTS, assert_same_embeddings, burro_lines
from tiny_cases import CASES

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
CLOSING = "<|endoftext|>"
QUERY = "How much can a donkey carry?"
PLAIN_TEXT = TEXTS[0]
PROMPTS = {"query": "Instruct: Find the answer\nQuery:", "document": ""}
LONG_CONTEXT = {"max_position_embeddings": 2048}

# From the model card of Qwen3-Reranker.
QUESTION = (
    "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query and "
    'the Instruct provided. Note that the answer can only be "yes" or "no".<|im_end|>\n'
    "<|im_start|>user\n<Instruct>: Given a web search query, retrieve relevant passages that "
    "answer the query\n<Query>: {}\n<Document>: {}<|im_end|>\n"
    "<|im_start|>assistant\n<think>\n\n</think>\n\n"
)
PAIR_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}: {{ message.content }}\n"
    "{% endfor %}<|im_start|>verdict:"
)


def write_json(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


def write_model(folder, case, closes_texts=False, without_head=False):
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    if closes_texts:
        tokenizer.chat_template = None  # sentence-transformers would put pairs through it
        closing = [(CLOSING, tokenizer.convert_tokens_to_ids(CLOSING))]
        frame = TemplateProcessing(f"$A {CLOSING}", f"$A {CLOSING} $B {CLOSING}", closing)
        tokenizer.backend_tokenizer.post_processor = frame
    model = tiny_models.build(case.but(LONG_CONTEXT), len(tokenizer))
    (model.base_model if without_head else model).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def write_modules(folder, pooling, dense_widths=()):
    kinds = ["Transformer", "Pooling", *["Dense"] * len(dense_widths), "Normalize"]
    listed = [
        {
            "idx": number,
            "name": str(number),
            "path": f"{number}_{kind}" if number else "",
            "type": f"sentence_transformers.models.{kind}",
        }
        for number, kind in enumerate(kinds)
    ]
    write_json(folder / "modules.json", listed)
    write_json(folder / "config_sentence_transformers.json", {"prompts": PROMPTS})
    width = json.loads((folder / "config.json").read_text())["hidden_size"]
    modes = {"pooling_mode_mean_tokens": False, f"pooling_mode_{pooling}": True}
    write_json(folder / "1_Pooling" / "config.json", {"word_embedding_dimension": width} | modes)
    torch.manual_seed(1)
    for number, outputs in enumerate(dense_widths, 2):
        dense = folder / f"{number}_Dense"
        plain = {"bias": False, "activation_function": "torch.nn.modules.linear.Identity"}
        write_json(dense / "config.json", {"in_features": width, "out_features": outputs} | plain)
        save_file({"linear.weight": torch.randn(outputs, width) / 8}, dense / "model.safetensors")
        width = outputs


def converted(folder):
    path = folder.with_name("ours.gguf")
    burro("convert", folder, "-o", path, "--type", "f32")
    return path


def llama_cpp_row(path, text, *flags):
    output = llama_cpp(
        "llama-embedding", "-m", path, "-p", text, "--embd-output-format", "array", *flags
    )
    # After a reranker's scores comes whatever lay in memory, which need not be valid JSON.
    return [float(number) for number in output.stdout.strip()[2:-2].split(b",")]


def assert_embeds_as_its_library(folder):
    model = SentenceTransformer(str(folder))
    ours = converted(folder)
    for source in (folder, ours):
        for name in PROMPTS:
            rows = burro_lines(folder.parent, "embed", source, "--prompt-name", name)
            assert_same_embeddings(rows, model.encode(TEXTS, prompt_name=name))
    assert_same_embeddings([llama_cpp_row(ours, PLAIN_TEXT)], model.encode([PLAIN_TEXT]))
    return model


def assert_same_scores(source, reference):
    ours = burro_lines(source.parent, "rerank", source, QUERY, "--precise")
    print(f"largest difference {np.abs(np.subtract(ours, reference)).max():.1e}")
    assert np.ptp(reference) > 0.1
    np.testing.assert_allclose(ours, reference, atol=1e-3)


def test_qwen3_embedding(tmp_path):
    folder = tmp_path / "model"
    write_model(folder, CASES["qwen3"], closes_texts=True, without_head=True)
    write_modules(folder, "lasttoken")
    assert_embeds_as_its_library(folder)


def test_embedding_gemma_with_its_dense_layers(tmp_path):
    folder = tmp_path / "model"
    write_model(folder, CASES["gemma-embedding"], closes_texts=True)
    write_modules(folder, "mean_tokens", dense_widths=(256, 64))
    model = assert_embeds_as_its_library(folder)
    theirs = convert_with_llama_cpp(
        folder, tmp_path / "theirs.gguf", "smollm", ["--sentence-transformers-dense-modules"]
    )
    assert_same_embeddings(burro_lines(tmp_path, "embed", theirs), model.encode(TEXTS))


@pytest.mark.parametrize("is_tied", [True, False])
def test_qwen3_reranker_as_first_published(is_tied, tmp_path):
    folder = tmp_path / "Qwen3-Reranker-tiny"
    model, tokenizer = write_model(folder, CASES["qwen3"].but({"tie_word_embeddings": is_tied}))
    yes, no = tokenizer.convert_tokens_to_ids(["yes", "no"])
    odds = []
    for text in TEXTS:
        with torch.no_grad():
            logits = model(**tokenizer(QUESTION.format(QUERY, text), return_tensors="pt")).logits
        odds.append((logits[0, -1, yes] - logits[0, -1, no]).item())
    ours = converted(folder)
    theirs = convert_with_llama_cpp(folder, tmp_path / "theirs.gguf", "smollm")
    for source in (folder, ours, theirs):
        assert_same_scores(source, odds)
    flags = ["--pooling", "rank", "--embd-normalize", -1]
    shares = [llama_cpp_row(path, f"{QUERY}\t{PLAIN_TEXT}", *flags)[0] for path in (ours, theirs)]
    np.testing.assert_allclose(shares, 1 / (1 + np.exp(-odds[0])), atol=5e-3)


def test_qwen3_reranker_with_a_template_for_pairs(tmp_path):
    _, tokenizer = write_model(tmp_path / "base", CASES["qwen3"])
    tokenizer.chat_template = PAIR_TEMPLATE
    tokenizer.save_pretrained(tmp_path / "base")
    model = CrossEncoder(
        str(tmp_path / "base"), prompts={"task": "Be strict."}, default_prompt_name="task"
    )
    folder = tmp_path / "model"
    model.save(str(folder))
    reference = model.predict([(QUERY, text) for text in TEXTS], activation_fn=torch.nn.Identity())
    for source in (folder, converted(folder)):
        assert_same_scores(source, reference)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_modernbert_reranker(pooling, tmp_path):
    folder = tmp_path / "model"
    case = CASES["modernbert-classifier"].but({"classifier_pooling": pooling})
    write_model(folder, case, closes_texts=True)
    pairs = [(QUERY, text) for text in TEXTS]
    reference = CrossEncoder(str(folder)).predict(
        pairs, batch_size=1, activation_fn=torch.nn.Identity()
    )
    assert_same_scores(folder, reference)
