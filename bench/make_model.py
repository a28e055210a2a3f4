#!/usr/bin/env python3
"""Write a GGUF file with a real model's shapes and types, and random weights.

Speed depends on shapes and types, not on values, so such a file stands in for the real one.
"""

import argparse
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf import LlamaFileType as FileType
from numpy.typing import NDArray


@dataclasses.dataclass(frozen=True)
class Model:
    architecture: str
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    context: int
    rope_base: float
    epsilon: float
    tied_head: bool = True
    rope_stretch: float | None = None  # the factor of Llama 3's RoPE scaling
    experts: int = 0  # each as wide as `hidden`
    chosen_experts: int = 0


def with_experts(model: Model, experts: int, chosen: int) -> Model:
    return dataclasses.replace(model, tied_head=False, experts=experts, chosen_experts=chosen)


MODELS = {
    "llama-3.2-1b": Model("llama", 16, 2048, 8192, 32, 8, 64, 128256, 131072, 5e5, 1e-5, True, 32),
    "llama-3.1-8b": Model(
        "llama", 32, 4096, 14336, 32, 8, 128, 128256, 131072, 5e5, 1e-5, False, 8
    ),
    "qwen3-0.6b": Model("qwen3", 28, 1024, 3072, 16, 8, 128, 151936, 40960, 1e6, 1e-6),
    "qwen2.5-1.5b": Model("qwen2", 28, 1536, 8960, 12, 2, 128, 151936, 32768, 1e6, 1e-6),
    "smollm2-135m": Model("llama", 30, 576, 1536, 9, 3, 64, 49152, 8192, 1e5, 1e-5),
    "qwen3-30b-a3b": with_experts(
        Model("qwen3moe", 48, 2048, 768, 32, 4, 128, 151936, 40960, 1e6, 1e-6), 128, 8
    ),
    "mixtral-8x7b": with_experts(
        Model("llama", 32, 4096, 14336, 32, 8, 128, 32000, 32768, 1e6, 1e-5), 8, 2
    ),
    # Only its sizes: the graph is Qwen3's.
    "gpt-oss-20b": with_experts(
        Model("qwen3moe", 24, 2880, 2880, 64, 8, 64, 201088, 131072, 1.5e5, 1e-5), 32, 4
    ),
}

# Whether a rule holds for a layer of a model.
Condition = Callable[[Model, int], bool]


def always(_model: Model, _layer: int) -> bool:
    return True


def in_first(fraction: int) -> Condition:
    return lambda model, layer: layer < model.layers // fraction


def is_sensitive(model: Model, layer: int) -> bool:
    """The first and last eighth of the layers, and every third one between."""
    first, end = model.layers // 8, 7 * model.layers // 8
    return layer not in range(first, end) or layer in range(first + 2, end, 3)


def has_few_values(model: Model, _layer: int) -> bool:
    return model.heads >= 4 * model.kv_heads


def is_mixtral(model: Model, _layer: int) -> bool:
    return model.experts == 8


Rule = tuple[str, Condition, Type]


@dataclasses.dataclass(frozen=True)
class Mix:
    """The types that llama-quantize gives to matrices, with no importance matrix if it can."""

    file_type: FileType
    body: Type
    head: Type = Type.Q6_K
    rules: tuple[Rule, ...] = ()  # exceptions to `body`; the first that applies wins

    def type_of(self, part: str, model: Model, layer: int) -> Type:
        if part == "token_embd" and model.tied_head:
            return self.head
        matches = (kind for name, holds, kind in self.rules if name == part and holds(model, layer))
        return next(matches, self.body)


MIXTRAL_KV = (("attn_k", is_mixtral, Type.Q8_0), ("attn_v", is_mixtral, Type.Q8_0))
MIXTRAL_ATTENTION = (*MIXTRAL_KV, ("attn_output", is_mixtral, Type.Q5_K))
MEDIUM_RULES = (("attn_v", is_sensitive, Type.Q6_K), ("ffn_down", is_sensitive, Type.Q6_K))
Q2_K_RULES = (
    *MIXTRAL_ATTENTION,
    ("attn_v", has_few_values, Type.Q4_K),
    *((part, always, Type.Q3_K) for part in ("attn_v", "attn_output", "ffn_down")),
)
Q3_K_RULES: tuple[Rule, ...] = (
    *MIXTRAL_ATTENTION,
    ("attn_v", lambda _, layer: layer < 2, Type.Q5_K),
    ("ffn_down", in_first(16), Type.Q5_K),
    *((part, always, Type.Q4_K) for part in ("attn_v", "attn_output", "ffn_down")),
)
IQ4_RULES = (
    *MIXTRAL_ATTENTION,
    ("attn_v", has_few_values, Type.Q5_K),
    ("ffn_down", in_first(8), Type.Q5_K),
)
IQ3_RULES = (*MIXTRAL_ATTENTION, ("attn_v", has_few_values, Type.Q4_K))
IQ2_RULES = (
    ("attn_k", is_mixtral, Type.Q4_K),
    ("attn_output", is_mixtral, Type.Q5_K),
    ("attn_v", has_few_values, Type.Q4_K),
    ("attn_v", always, Type.Q2_K),
    ("ffn_down", in_first(8), Type.Q2_K),
    ("token_embd", always, Type.Q2_K),
)
TERNARY_RULES = (*MIXTRAL_KV, ("token_embd", always, Type.Q4_K))
MXFP4_RULES: tuple[Rule, ...] = tuple(
    (part, lambda model, _: model.experts > 0, Type.MXFP4)
    for part in ("ffn_gate", "ffn_up", "ffn_down")
)

MIXES = {
    "f32": Mix(FileType.ALL_F32, Type.F32, Type.F32),
    "f16": Mix(FileType.MOSTLY_F16, Type.F16, Type.F16),
    "bf16": Mix(FileType.MOSTLY_BF16, Type.BF16, Type.BF16),
    "q8_0": Mix(FileType.MOSTLY_Q8_0, Type.Q8_0, Type.Q8_0),
    "q4_0": Mix(FileType.MOSTLY_Q4_0, Type.Q4_0, rules=MIXTRAL_KV),
    "q5_0": Mix(FileType.MOSTLY_Q5_0, Type.Q5_0, rules=MIXTRAL_KV),
    "q2_k": Mix(FileType.MOSTLY_Q2_K, Type.Q2_K, rules=Q2_K_RULES),
    "q3_k_m": Mix(FileType.MOSTLY_Q3_K_M, Type.Q3_K, rules=Q3_K_RULES),
    "q4_k_m": Mix(FileType.MOSTLY_Q4_K_M, Type.Q4_K, rules=MIXTRAL_ATTENTION + MEDIUM_RULES),
    "q5_k_m": Mix(FileType.MOSTLY_Q5_K_M, Type.Q5_K, rules=MIXTRAL_KV + MEDIUM_RULES),
    "q6_k": Mix(FileType.MOSTLY_Q6_K, Type.Q6_K, rules=MIXTRAL_KV),
    "iq2_xs": Mix(FileType.MOSTLY_IQ2_XS, Type.IQ2_XS, Type.Q5_K, IQ2_RULES),
    "iq3_s": Mix(FileType.MOSTLY_IQ3_S, Type.IQ3_S, rules=IQ3_RULES),
    "iq4_nl": Mix(FileType.MOSTLY_IQ4_NL, Type.IQ4_NL, rules=IQ4_RULES),
    "iq4_xs": Mix(FileType.MOSTLY_IQ4_XS, Type.IQ4_XS, rules=IQ4_RULES),
    "tq2_0": Mix(FileType.MOSTLY_TQ2_0, Type.TQ2_0, rules=TERNARY_RULES),
    "mxfp4_moe": Mix(FileType.MOSTLY_MXFP4_MOE, Type.Q8_0, Type.Q8_0, MXFP4_RULES),
}

# For rows that are not a whole number of 256 values. A head falls back to Q8_0.
FALLBACKS = {
    **dict.fromkeys([Type.Q2_K, Type.Q3_K, Type.TQ2_0], Type.Q4_0),
    **dict.fromkeys([Type.IQ2_XS, Type.IQ3_S, Type.IQ4_XS], Type.IQ4_NL),
    Type.Q4_K: Type.Q5_0,
    Type.Q5_K: Type.Q5_1,
    Type.Q6_K: Type.Q8_0,
}

# The byte at which a block keeps its F16 scale, where that is not the first.
SCALE_POSITIONS = {Type.Q2_K: 80, Type.Q3_K: 108, Type.Q6_K: 208, Type.TQ2_0: 64}

# For types whose scale is followed by an offset: the ratio of the two that centres the values.
CENTRING_OFFSETS = {Type.Q5_1: -15.5, Type.Q2_K: 1.5, Type.Q4_K: 7.5, Type.Q5_K: 15.5}

# Attention with random weights adds much the same to every token. Embeddings this large outweigh
# that, so tokens choose different experts in every layer.
ROUTED_EMBEDDING_DEVIATION = 4.0

POOL_BLOCKS = 8192
FLOATS_PER_BLOCK = 32


@dataclasses.dataclass(frozen=True)
class Matrix:
    name: str
    shape: tuple[int, ...]  # experts if any, rows, columns
    type: Type
    deviation: float


def list_layer_shapes(model: Model) -> Iterator[tuple[str, tuple[int, ...]]]:
    width, hidden = model.width, model.hidden
    queries, keys = model.heads * model.head_size, model.kv_heads * model.head_size
    experts = (model.experts,) if model.experts else ()
    yield "attn_q", (queries, width)
    yield "attn_k", (keys, width)
    yield "attn_v", (keys, width)
    yield "attn_output", (width, queries)
    yield "ffn_gate", (*experts, hidden, width)
    yield "ffn_up", (*experts, hidden, width)
    yield "ffn_down", (*experts, width, hidden)


def make_matrix(name: str, shape: tuple[int, ...], wanted: Type, is_head: bool = False) -> Matrix:
    if shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] != 0:
        wanted = Type.Q8_0 if is_head else FALLBACKS[wanted]
    # With this deviation a product is as large as its input, so activations stay near one.
    return Matrix(f"{name}.weight", shape, wanted, 1 / math.sqrt(shape[-1]))


def list_matrices(model: Model, mix: Mix) -> Iterator[Matrix]:
    table = (model.vocabulary, model.width)
    embeddings = make_matrix(
        "token_embd", table, mix.type_of("token_embd", model, 0), model.tied_head
    )
    if model.experts:
        embeddings = dataclasses.replace(embeddings, deviation=ROUTED_EMBEDDING_DEVIATION)
    yield embeddings
    for layer in range(model.layers):
        for part, shape in list_layer_shapes(model):
            suffix = "_exps" if len(shape) == 3 else ""
            yield make_matrix(f"blk.{layer}.{part}{suffix}", shape, mix.type_of(part, model, layer))
        if model.experts:
            yield make_matrix(f"blk.{layer}.ffn_gate_inp", (model.experts, model.width), Type.F32)
    if not model.tied_head:
        yield make_matrix("output", table, mix.head, is_head=True)


def rope_divisors(model: Model, stretch: float) -> NDArray[Any]:
    """Llama 3 slows the waves that turn at most once in 8192 tokens, and keeps those from four."""
    frequencies = model.rope_base ** (-np.arange(0, model.head_size, 2) / model.head_size)
    kept = np.interp(8192 * frequencies / (2 * math.pi), [1, 4], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / stretch))


def list_vectors(model: Model, random: np.random.Generator) -> Iterator[tuple[str, NDArray[Any]]]:
    def gains(size: int) -> NDArray[Any]:
        return random.uniform(0.8, 1.2, size)

    yield "output_norm.weight", gains(model.width)
    if model.rope_stretch is not None:
        yield "rope_freqs.weight", rope_divisors(model, model.rope_stretch)
    for layer in range(model.layers):
        yield f"blk.{layer}.attn_norm.weight", gains(model.width)
        yield f"blk.{layer}.ffn_norm.weight", gains(model.width)
        if model.architecture in ("qwen3", "qwen3moe"):
            yield f"blk.{layer}.attn_q_norm.weight", gains(model.head_size)
            yield f"blk.{layer}.attn_k_norm.weight", gains(model.head_size)
        if model.architecture == "qwen2":
            for part, heads in (("q", model.heads), ("k", model.kv_heads), ("v", model.kv_heads)):
                yield (
                    f"blk.{layer}.attn_{part}.bias",
                    random.normal(0, 0.1, heads * model.head_size),
                )


def set_scales(blocks: NDArray[np.uint8], block_type: Type, scales: NDArray[Any]) -> None:
    if block_type == Type.MXFP4:
        blocks[:, 0] = 128 + np.round(np.log2(np.abs(scales)))
        return
    factors = [1, CENTRING_OFFSETS[block_type]] if block_type in CENTRING_OFFSETS else [1]
    fields = np.outer(scales, factors).astype(np.float16).view(np.uint8)
    start = SCALE_POSITIONS.get(block_type, 0)
    blocks[:, start : start + fields.shape[1]] = fields


@functools.cache
def block_pool(block_type: Type, deviation: float) -> NDArray[np.uint8]:
    """Random blocks, one a row, whose values have mean zero and the given deviation."""
    random = np.random.default_rng(block_type.value)
    block_elements, block_bytes = gguf.GGML_QUANT_SIZES[block_type]
    if block_elements == 1:
        values = random.normal(0, deviation, (POOL_BLOCKS, FLOATS_PER_BLOCK)).astype(np.float32)
        return np.asarray(gguf.quantize(values, block_type)).view(np.uint8)
    blocks = random.integers(0, 256, (POOL_BLOCKS, block_bytes), dtype=np.uint8)
    if block_type == Type.Q8_0:
        blocks[blocks == 0x80] = 0  # no quantizer writes -128
    if block_type == Type.TQ2_0:
        blocks ^= (blocks & (blocks >> 1) & 0x55) << 1  # nor the fourth code
    scales = random.uniform(0.5, 1, POOL_BLOCKS)
    if block_type not in CENTRING_OFFSETS:
        scales *= random.choice([-1, 1], POOL_BLOCKS)
    set_scales(blocks, block_type, scales)
    set_scales(blocks, block_type, scales * deviation / gguf.dequantize(blocks, block_type).std())
    return blocks


def byte_size(matrix: Matrix) -> int:
    return math.prod(gguf.quant_shape_to_byte_shape(matrix.shape, matrix.type))


def random_bytes(matrix: Matrix, random: np.random.Generator) -> NDArray[np.uint8]:
    pool = block_pool(matrix.type, matrix.deviation)
    count = byte_size(matrix) // pool.shape[1]
    return np.asarray(pool.take(random.integers(0, len(pool), count), axis=0))


def add_settings(writer: gguf.GGUFWriter, model: Model, mix: Mix) -> None:
    writer.add_file_type(mix.file_type)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(model.layers)
    writer.add_context_length(model.context)
    writer.add_embedding_length(model.width)
    writer.add_feed_forward_length(model.hidden)
    writer.add_head_count(model.heads)
    writer.add_head_count_kv(model.kv_heads)
    writer.add_key_length(model.head_size)
    writer.add_value_length(model.head_size)
    writer.add_rope_dimension_count(model.head_size)
    writer.add_rope_freq_base(model.rope_base)
    writer.add_layer_norm_rms_eps(model.epsilon)
    writer.add_vocab_size(model.vocabulary)
    if model.experts:
        writer.add_expert_count(model.experts)
        writer.add_expert_used_count(model.chosen_experts)
    if model.architecture == "qwen3moe":
        writer.add_expert_feed_forward_length(model.hidden)


def add_vocabulary(writer: gguf.GGUFWriter, size: int) -> None:
    """SentencePiece's three special tokens and its bytes, then numbered words."""
    kinds = gguf.TokenType
    tokens = [("<unk>", kinds.UNKNOWN), ("<s>", kinds.CONTROL), ("</s>", kinds.CONTROL)]
    tokens += [(f"<0x{byte:02X}>", kinds.BYTE) for byte in range(256)]
    tokens += [(f"▁{number}", kinds.NORMAL) for number in range(len(tokens), size)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([int(kind) for _, kind in tokens])
    writer.add_token_scores([0.0] * size)
    writer.add_unk_token_id(0)
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)


def write_model(path: Path, name: str, model: Model, mix: Mix) -> None:
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(path, model.architecture)
    writer.add_name(f"{name} with random weights")
    add_settings(writer, model, mix)
    add_vocabulary(writer, model.vocabulary)
    vectors = {key: values.astype(np.float32) for key, values in list_vectors(model, random)}
    matrices = list(list_matrices(model, mix))
    float32 = np.dtype(np.float32)
    for key, values in vectors.items():
        writer.add_tensor_info(key, values.shape, float32, values.nbytes)
    for matrix in matrices:
        writer.add_tensor_info(matrix.name, matrix.shape, float32, byte_size(matrix), matrix.type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for values in vectors.values():
        writer.write_tensor_data(values)
    for matrix in matrices:
        writer.write_tensor_data(random_bytes(matrix, random))
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=MODELS, help="the model whose shapes the file gets")
    parser.add_argument("--type", type=str.lower, choices=MIXES, default="q4_k_m")
    parser.add_argument("--layers", type=int, help="instead of the real number")
    parser.add_argument("-o", "--output", type=Path, help="default: SHAPE-TYPE.gguf")
    arguments = parser.parse_args()
    model = MODELS[arguments.shape]
    if arguments.layers is not None:
        if arguments.layers < 1:
            parser.error("--layers must be at least 1")
        model = dataclasses.replace(model, layers=arguments.layers)
    output = arguments.output or Path(f"{arguments.shape}-{arguments.type}.gguf")
    partial = Path(f"{output}.partial")
    try:
        write_model(partial, arguments.shape, model, MIXES[arguments.type])
        partial.replace(output)
    except OSError as error:
        raise SystemExit(f"cannot write {output}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)
    print(output)


if __name__ == "__main__":
    main()
