"""`burro tokenize` against Hugging Face tokenizers and llama.cpp's expected ids."""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import gguf
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import save_file
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.models import BPE, Unigram
from tokenizers.trainers import BpeTrainer
from transformers import AutoTokenizer

from programs import burro, llama_cpp_logits, run, setting

MEGABYTE = 1 << 20

HUB_MODELS = {"smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct", "gpt-2": "openai-community/gpt2"}
FAMILIES = [*HUB_MODELS, "llama-bpe", "qwen2", "llama-spm", "gemma-4"]
ENCODERS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e5": "intfloat/e5-small-v2",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "flan-t5": "google/flan-t5-small",
}
VOCABULARIES = (
    "bert-bge command-r deepseek-coder deepseek-llm falcon gemma-4 gpt-2 llama-bpe llama-spm mpt "
    "phi-3 qwen2 qwen35 refact starcoder"
)

# llama.cpp normalizes rarer characters in its own way.
PLAIN_TEXT = "Déjà vu, ÅNGSTRÖM's ﬁrst 2½ km:  今天天气很好。 Привет 👍 unaffordable"
RWKV_CONFIG = {
    "architectures": ["RWKV7ForCausalLM"],
    "vocab_size": 65536,
    "layer_norm_epsilon": 1e-5,
    **dict.fromkeys(["num_hidden_layers", "head_size", "hidden_size", "intermediate_size"], 1),
    **{f"lora_rank_{name}": 1 for name in ("decay", "iclr", "value_residual_mix", "gate")},
}

SPACES = (
    "\t\n\v\f\r\x1c\x1f \x85\xa0\u1680\u180e\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
    + "".join(map(chr, range(0x2000, 0x200E)))
)
SPECIALS = (
    "<|endoftext|> <|im_start|> <|im_end|> <|eot_id|> <|begin_of_text|> <s> </s> <unk> [X] [SEP] "
    "<turn|>"
)
ODDITIES = [
    *["\r\n", "\r\n\r\n", "\0", "'S", "'ſ", "'LL", "n't", "’s", "▁", "Ġ", "<0x0A>", "İ", "ΟΔΟΣ"],
    *["e\u0301", "a\u0323\u0307\u0301", "\u1112\u1161\u11ab", "가\u11a7", "ﬁ", "Å", "²½", "٣٤٥٦"],
    *[
        "👨\u200d👩\u200d👧",
        "🇯🇵",
        "👍🏽",
        "❤\ufe0f",
        "\U0001fae8",
        "नमस्ते",
        "สวัสดี",
        "مرحبا",
        "Привет",
    ],
    *["今天天气很好，我们去公园散步。", "吾輩は猫である。名前はまだ無い。", "안녕하세요, 세계"],
]
SCRIPTS = [
    (0x4E00, 0xA000),
    (0x3040, 0x3100),
    (0xAC00, 0xD7A4),
    (0x1F300, 0x1FB00),
    (0x0300, 0x0370),
    (0x0000, 0x3400),
    (0xE000, 0x33000),
]


@functools.cache
def mixed_text(size: int) -> str:
    """Prose and code from Python's own library, mixed with all that trips tokenizers up."""
    from pydoc_data.topics import topics

    sources = ["".join(topics.values()), Path(subprocess.__file__).read_text(encoding="utf-8")]
    rng = random.Random(1)

    def excerpt(source: str, longest: int) -> str:
        start = rng.randrange(len(source))
        return source[start : start + rng.randint(1, longest)]

    def characters(first: int, end: int) -> str:
        return "".join(chr(rng.randrange(first, end)) for _ in range(rng.randint(1, 8)))

    makers = [
        lambda: excerpt(rng.choice(sources), 160),
        lambda: "".join(rng.choices(SPACES, k=rng.randint(1, 4))),
        lambda: rng.choice(" \n\t") * rng.choice([1, 1, 2, 3, 17]),
        lambda: str(rng.randrange(10 ** rng.randint(1, 12))),
        lambda: rng.choice(SPECIALS.split())[: rng.choice([None, None, -1])],
        lambda: rng.choice(ODDITIES),
        lambda: characters(*rng.choice(SCRIPTS)),
    ]
    parts = []
    while size > 0:
        parts.append(rng.choice(makers)())
        size -= len(parts[-1].encode())
    return "".join(parts)


def tokenize(model: Path, text: str, scratch: Path, *flags: str) -> list[int]:
    file = scratch / "text.txt"
    file.write_bytes(text.encode())
    return json.loads(burro("tokenize", model, "-f", file, *flags))


def assert_agrees(model: Path, reference: Tokenizer, text: str, scratch: Path) -> None:
    ours = tokenize(model, text, scratch)
    theirs = reference.encode(text).ids
    if ours != theirs:
        at = len(os.path.commonprefix([ours, theirs]))
        ours, theirs = (
            [reference.id_to_token(token) for token in ids[max(at - 3, 0) : at + 6]]
            for ids in (ours, theirs)
        )
        pytest.fail(f"token {at} differs: {ours!a} should be {theirs!a}")


def vocabulary_file(name: str) -> Path:
    return setting("LLAMA_CPP_SOURCE") / "models" / f"ggml-vocab-{name}.gguf"


def cl100k_split(digits: str) -> pre_tokenizers.PreTokenizer:
    pattern = (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    return pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )


def merges_by_score(ids: dict[str, int], scores: list[float]) -> list[tuple[str, str]]:
    pairs = [(token[:cut], token[cut:]) for token in ids for cut in range(1, len(token))]
    pairs = [(left, right) for left, right in pairs if left in ids and right in ids]
    return sorted(pairs, key=lambda pair: -scores[ids["".join(pair)]])


def rebuild_from_gguf(name: str) -> Tokenizer:
    """The tokenizer.json that a family publishes, around llama.cpp's copy of its vocabulary."""
    fields = gguf.GGUFReader(vocabulary_file(name)).fields

    def read(key: str):
        return fields[f"tokenizer.ggml.{key}"].contents()

    tokens = read("tokens")
    ids = {token: index for index, token in enumerate(tokens)}
    if name == "llama-spm":
        merges = merges_by_score(ids, read("scores"))
        tokenizer = Tokenizer(BPE(ids, merges, unk_token="<unk>", byte_fallback=True))
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        )
    elif name == "gemma-4":
        merges = [tuple(merge.split(" ")) for merge in read("merges")]
        tokenizer = Tokenizer(BPE(ids, merges, unk_token="<unk>", byte_fallback=True))
        tokenizer.normalizer = normalizers.Replace(" ", "▁")
        tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    else:
        merges = [tuple(merge.split(" ")) for merge in read("merges")]
        tokenizer = Tokenizer(BPE(ids, merges, ignore_merges=name == "llama-bpe"))
        tokenizer.pre_tokenizer = cl100k_split(r"\p{N}" if name == "qwen2" else r"\p{N}{1,3}")
    if name == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    else:
        bos = tokens[read("bos_token_id")]
        tokenizer.post_processor = processors.TemplateProcessing(
            f"{bos} $A", special_tokens=[(bos, ids[bos])]
        )
    added = (gguf.TokenType.UNKNOWN, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED)
    kinds = zip(tokens, read("token_type"), strict=True)
    tokenizer.add_special_tokens([token for token, kind in kinds if kind in added])
    return tokenizer


def load(folder: Path, score_type: type = float) -> Tokenizer:
    """A GGUF file holds Unigram's scores as float32, and their last bits decide ties."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if isinstance(tokenizer.model, Unigram):
        # from_file misreads the last bit of some scores, and so breaks ties its own way.
        model = json.loads((folder / "tokenizer.json").read_bytes())["model"]
        scored = [(token, float(score_type(score))) for token, score in model["vocab"]]
        tokenizer.model = Unigram(scored, model["unk_id"])
    return tokenizer


def assert_agrees_when_saved(tokenizer: Tokenizer, texts: list[str], scratch: Path) -> None:
    tokenizer.save(str(scratch / "tokenizer.json"))
    for text in texts:
        assert_agrees(scratch, tokenizer, text, scratch)


def copy_of(folder: Path, scratch: Path) -> Path:
    """Without the weights, which other tests may have put beside the tokenizer."""
    weights = shutil.ignore_patterns("*.safetensors", "*.bin", "onnx", "generation_config.json")
    return shutil.copytree(folder, scratch / "model", ignore=weights)


def converted_vocabulary(folder: Path, scratch: Path) -> Path:
    model = scratch / "vocabulary.gguf"
    converter = setting("LLAMA_CPP_SOURCE") / "convert_hf_to_gguf.py"
    run(sys.executable, converter, folder, "--vocab-only", "--outfile", model)
    return model


def converted_around_a_tiny_model(folder: Path, rows: int) -> Path:
    """`burro convert` of the folder's tokenizer, with a Llama that is quick to write and to run."""
    width = 8
    sizes = {"hidden_size": width, "intermediate_size": width, "vocab_size": rows}
    counts = {"num_hidden_layers": 1, "num_attention_heads": 1, "max_position_embeddings": 256}
    config = {"model_type": "llama", "tie_word_embeddings": True, **sizes, **counts}
    (folder / "config.json").write_text(json.dumps(config))
    matrices = [f"self_attn.{name}_proj" for name in "qkvo"]
    matrices += [f"mlp.{name}_proj" for name in ("gate", "up", "down")]
    shapes = {"embed_tokens": (rows, width), "norm": width}
    shapes |= {f"layers.0.{name}": (width, width) for name in matrices}
    shapes |= {f"layers.0.{name}_layernorm": width for name in ("input", "post_attention")}
    tensors = {f"model.{name}.weight": np.ones(shape, np.float32) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    model = folder.with_suffix(".gguf")
    burro("convert", folder, "-o", model)
    (folder / "model.safetensors").unlink()
    return model


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    @functools.cache
    def make(name: str) -> Path:
        if repository := (HUB_MODELS | ENCODERS).get(name):
            patterns = ["tokenizer*.json", "config.json", "special_tokens_map.json"]
            patterns += ["vocab.txt", "s*piece*.model"]
            return Path(snapshot_download(repository, allow_patterns=patterns))
        folder = tmp_path_factory.mktemp(name)
        rebuild_from_gguf(name).save(str(folder / "tokenizer.json"))
        if name == "gemma-4":
            (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<eos>"}))
        return folder

    return make


@pytest.mark.parametrize("name", [*FAMILIES, *ENCODERS])
def test_folder_agrees_on_a_mixed_megabyte(name, folder_of, tmp_path):
    assert_agrees(folder_of(name), load(folder_of(name)), mixed_text(MEGABYTE), tmp_path)


@pytest.mark.parametrize("name", FAMILIES)
def test_gguf_agrees_on_a_mixed_megabyte(name, folder_of, tmp_path):
    is_shipped = name != "smollm2"
    model = vocabulary_file(name) if is_shipped else converted_vocabulary(folder_of(name), tmp_path)
    assert_agrees(model, load(folder_of(name)), mixed_text(MEGABYTE), tmp_path)


@pytest.mark.parametrize("name", ENCODERS)
def test_encoder_converted_by_llama_cpp_agrees(name, folder_of, tmp_path):
    folder = copy_of(folder_of(name), tmp_path)
    if name == "multilingual":  # a BERT with XLM-R's tokenizer, which the converter does not expect
        config = json.loads((folder / "config.json").read_text())
        config["architectures"] = ["XLMRobertaModel"]
        (folder / "config.json").write_text(json.dumps(config))
    reference = load(folder, np.float32)
    if name == "flan-t5":  # the converter reads spiece.model, which keeps no space at a text's end
        reference = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    assert_agrees(converted_vocabulary(folder, tmp_path), reference, mixed_text(MEGABYTE), tmp_path)


@pytest.mark.parametrize("name", [*ENCODERS, "gemma-4"])
def test_burro_and_llama_cpp_read_what_convert_writes(name, folder_of, tmp_path):
    reference = load(folder_of(name), np.float32)
    folder = copy_of(folder_of(name), tmp_path)
    model = converted_around_a_tiny_model(folder, reference.get_vocab_size())
    assert_agrees(model, reference, mixed_text(MEGABYTE), tmp_path)
    # llama-debug adds no special tokens for a model without BOS.
    expected = reference.encode(PLAIN_TEXT, add_special_tokens=name != "flan-t5").ids
    assert llama_cpp_logits(model, PLAIN_TEXT)[0] == expected


def test_a_list_of_tokens_agrees(folder_of, tmp_path):
    folder = copy_of(folder_of("minilm"), tmp_path)
    (folder / "tokenizer.json").unlink()
    assert_agrees(folder, load(folder_of("minilm")), mixed_text(MEGABYTE), tmp_path)


def test_rwkv_agrees_with_its_own_package(tmp_path):
    package = pytest.importorskip("rwkv.rwkv_tokenizer")
    folder = tmp_path / "model"
    folder.mkdir()
    tokens = shutil.copy(Path(package.__file__).with_name("rwkv_vocab_v20230424.txt"), folder)
    reference = package.TRIE_TOKENIZER(tokens)
    text = mixed_text(MEGABYTE).replace("<s>", "")
    expected = reference.encode(text)
    assert tokenize(folder, text, tmp_path) == expected
    model = converted_around_a_tiny_model(folder, 65536)
    assert tokenize(model, text, tmp_path) == expected
    assert llama_cpp_logits(model, PLAIN_TEXT)[0] == reference.encode(PLAIN_TEXT)
    (folder / "config.json").write_text(json.dumps(RWKV_CONFIG))
    assert tokenize(converted_vocabulary(folder, tmp_path), text, tmp_path) == expected


def test_sentencepiece_without_legacy_agrees(folder_of, tmp_path):
    tokenizer = load(folder_of("llama-spm"))
    tokenizer.normalizer = None
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    assert_agrees_when_saved(tokenizer, [mixed_text(MEGABYTE), " a", "<s>a", "a", ""], tmp_path)


@pytest.mark.parametrize("name", VOCABULARIES.split())
def test_expected_ids_of_llama_cpp(name, tmp_path):
    model = vocabulary_file(name)
    separator = "\n__ggml_vocab_test__\n"
    texts = Path(f"{model}.inp").read_bytes().decode().removesuffix(separator).split(separator)
    lines = Path(f"{model}.out").read_text().splitlines()
    assert texts
    for text, line in zip(texts, lines, strict=True):
        assert tokenize(model, text, tmp_path, "--no-special") == list(map(int, line.split())), text


@functools.cache
def small_tokenizer_json() -> str:
    """Trained without a pre-tokenizer, so that every cut in the wrong place changes the ids."""
    tokenizer = Tokenizer(BPE(unk_token="<unk>", fuse_unk=True))
    trainer = BpeTrainer(vocab_size=3000, limit_alphabet=600, special_tokens=["<unk>", "<s>"])
    tokenizer.train_from_iterator(mixed_text(MEGABYTE // 8).splitlines(keepends=True), trainer)
    return tokenizer.to_str()


BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PATTERNS = [r"\s+$", r"^.", r" ?[^(\s|[.,!?…。])]+", r"(?=(\d{3})+(?!\d))", r"\u200d|e*", r"\p{S}"]
STEPS = [
    *[pre_tokenizers.Split("e", kind, invert) for kind in BEHAVIORS for invert in (False, True)],
    *[pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in PATTERNS],
    *[pre_tokenizers.Metaspace(prepend_scheme=scheme) for scheme in ("always", "first", "never")],
    *[pre_tokenizers.Digits(individual) for individual in (False, True)],
    pre_tokenizers.Split(".", "removed"),
    pre_tokenizers.ByteLevel(add_prefix_space=True),
    pre_tokenizers.WhitespaceSplit(),
    pre_tokenizers.BertPreTokenizer(),
    normalizers.Lowercase(),
    normalizers.Strip(left=True, right=False),
    normalizers.Strip(left=False, right=True),
    normalizers.BertNormalizer(clean_text=False, lowercase=False),
    normalizers.BertNormalizer(handle_chinese_chars=False, strip_accents=False),
    normalizers.Replace(Regex(" {2,}"), " "),
]


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_each_step_agrees(step, tmp_path):
    tokenizer = Tokenizer.from_str(small_tokenizer_json())
    if isinstance(step, normalizers.Normalizer):
        tokenizer.normalizer = step
    else:
        tokenizer.pre_tokenizer = step
    assert_agrees_when_saved(tokenizer, [mixed_text(MEGABYTE // 8)], tmp_path)


def test_punctuation_agrees_on_long_established_characters(tmp_path):
    """For this step alone, Hugging Face has an older table of Unicode."""
    tokenizer = Tokenizer.from_str(small_tokenizer_json())
    tokenizer.pre_tokenizer = pre_tokenizers.Punctuation("contiguous")
    old_category = unicodedata.ucd_3_2_0.category
    text = "".join(
        c for c in mixed_text(MEGABYTE // 8) if old_category(c) == unicodedata.category(c) != "Cn"
    )
    assert_agrees_when_saved(tokenizer, [text], tmp_path)


@pytest.mark.parametrize("option", ["lstrip", "rstrip", "single_word", "normalized"])
def test_added_token_options_agree(option, tmp_path):
    tokenizer = Tokenizer.from_str(small_tokenizer_json())
    tokenizer.normalizer = normalizers.Lowercase()
    options = {"normalized": False, option: True}
    tokenizer.add_tokens([AddedToken(text, **options) for text in ["[X]", "The", "Then", "<|im"]])
    assert_agrees_when_saved(tokenizer, [mixed_text(MEGABYTE // 8)], tmp_path)


def every_character() -> list[str]:
    return [chr(code) for code in range(0x33000) if not 0xD800 <= code < 0xE000]


def byte_tokenizer() -> Tokenizer:
    """Its ids spell out the bytes of the text."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return tokenizer


@pytest.mark.parametrize("name", ["Lu", "Ll", "L", "M", "N", "P", "S", "space"])
def test_every_character_is_in_the_same_class(name, tmp_path):
    others = Regex(r"\S+" if name == "space" else rf"\P{{{name}}}+")
    tokenizer = byte_tokenizer()
    tokenizer.normalizer = normalizers.Replace(others, "")
    assert_agrees_when_saved(tokenizer, ["".join(every_character())], tmp_path)


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_every_character_normalizes_the_same(form, tmp_path):
    tokenizer = byte_tokenizer()
    tokenizer.normalizer = getattr(normalizers, form)()
    characters = [character for character in every_character() if character < "\U00020000"]
    between_marks = "".join(f"\u0345{character}\u0334" for character in characters)
    decomposed = unicodedata.normalize("NFD", "".join(every_character()))
    assert_agrees_when_saved(tokenizer, [between_marks, decomposed], tmp_path)


def every_character_in_context() -> str:
    invisible = [chr(code) for code in [*range(0xE0000, 0xE0200), 0xF0000, 0x10FFFF]]
    return "".join(f"ª{character}a " for character in every_character() + invisible)


@pytest.mark.parametrize("name", ["minilm", "multilingual", "flan-t5"])
def test_every_character_has_the_same_real_normal_form(name, folder_of, tmp_path):
    tokenizer = byte_tokenizer()
    tokenizer.normalizer = load(folder_of(name)).normalizer
    assert_agrees_when_saved(tokenizer, [every_character_in_context()], tmp_path)


def test_bert_cuts_at_the_same_characters(tmp_path):
    tokenizer = byte_tokenizer()
    steps = [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Metaspace(), tokenizer.pre_tokenizer]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    assert_agrees_when_saved(tokenizer, [every_character_in_context()], tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "llama-bpe",
        "qwen2",
        "llama-spm",
        "deepseek-llm",
        "falcon",
        "gemma-4",
        "bert-bge",
        "nomic-bert-moe",
    ],
)
@pytest.mark.parametrize("unit", ["a", " ", "7", "\n", "\u0301\u0323", "<|im_star"], ids=ascii)
def test_a_repetitive_megabyte_is_quick(name, unit, tmp_path):
    text = unit * (MEGABYTE // len(unit.encode())) + "1"
    start = time.monotonic()
    assert tokenize(vocabulary_file(name), text, tmp_path)
    assert time.monotonic() - start < 10, "a quadratic step would take minutes"
