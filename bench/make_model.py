#!/usr/bin/env python3
"""Write a GGUF file with a real model's shapes and types, and random weights.

Speed depends on shapes and types, not on values, so such a file stands in for the real one.
"""

import argparse
import dataclasses
import functools
import math
from collections.abc import Iterator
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


MODELS = {
    "llama-3.2-1b": Model("llama", 16, 2048, 8192, 32, 8, 64, 128256, 131072, 5e5, 1e-5, True, 32),
    "llama-3.1-8b": Model(
        "llama", 32, 4096, 14336, 32, 8, 128, 128256, 131072, 5e5, 1e-5, False, 8
    ),
    "qwen3-0.6b": Model("qwen3", 28, 1024, 3072, 16, 8, 128, 151936, 40960, 1e6, 1e-6),
    "qwen2.5-1.5b": Model("qwen2", 28, 1536, 8960, 12, 2, 128, 151936, 32768, 1e6, 1e-6),
    "smollm2-135m": Model("llama", 30, 576, 1536, 9, 3, 64, 49152, 8192, 1e5, 1e-5),
}


@dataclasses.dataclass(frozen=True)
class Mix:
    """The types that llama-quantize gives to a dense model's matrices."""

    file_type: FileType
    body: Type
    head: Type
    sensitive: Type  # attn_v and ffn_down, in about half of the layers


MIXES = {
    "f32": Mix(FileType.ALL_F32, Type.F32, Type.F32, Type.F32),
    "f16": Mix(FileType.MOSTLY_F16, Type.F16, Type.F16, Type.F16),
    "bf16": Mix(FileType.MOSTLY_BF16, Type.BF16, Type.BF16, Type.BF16),
    "q8_0": Mix(FileType.MOSTLY_Q8_0, Type.Q8_0, Type.Q8_0, Type.Q8_0),
    "q4_0": Mix(FileType.MOSTLY_Q4_0, Type.Q4_0, Type.Q6_K, Type.Q4_0),
    "q5_0": Mix(FileType.MOSTLY_Q5_0, Type.Q5_0, Type.Q6_K, Type.Q5_0),
    "q4_k_m": Mix(FileType.MOSTLY_Q4_K_M, Type.Q4_K, Type.Q6_K, Type.Q6_K),
    "q5_k_m": Mix(FileType.MOSTLY_Q5_K_M, Type.Q5_K, Type.Q6_K, Type.Q6_K),
    "q6_k": Mix(FileType.MOSTLY_Q6_K, Type.Q6_K, Type.Q6_K, Type.Q6_K),
}

# For rows that are not a whole number of K blocks.
FALLBACKS = {Type.Q4_K: Type.Q5_0, Type.Q5_K: Type.Q5_1, Type.Q6_K: Type.Q8_0}

# The byte at which a block keeps its F16 scale, where that is not the first.
SCALE_POSITIONS = {Type.Q6_K: 208}

# For types whose scale is followed by an offset: the ratio of the two that centres the values.
CENTRING_OFFSETS = {Type.Q5_1: -15.5, Type.Q4_K: 7.5, Type.Q5_K: 15.5}

POOL_BLOCKS = 8192
FLOATS_PER_BLOCK = 32


@dataclasses.dataclass(frozen=True)
class Matrix:
    name: str
    rows: int
    columns: int
    type: Type


def is_sensitive(layer: int, layers: int) -> bool:
    """The first and last eighth of the layers, and every third one between."""
    first, end = layers // 8, 7 * layers // 8
    return layer not in range(first, end) or layer in range(first + 2, end, 3)


def list_matrices(model: Model, mix: Mix) -> Iterator[Matrix]:
    def matrix(name: str, rows: int, columns: int, wanted: Type) -> Matrix:
        fits = columns % gguf.GGML_QUANT_SIZES[wanted][0] == 0
        return Matrix(f"{name}.weight", rows, columns, wanted if fits else FALLBACKS[wanted])

    width, hidden = model.width, model.hidden
    queries, keys = model.heads * model.head_size, model.kv_heads * model.head_size
    yield matrix("token_embd", model.vocabulary, width, mix.head if model.tied_head else mix.body)
    for layer in range(model.layers):
        careful = mix.sensitive if is_sensitive(layer, model.layers) else mix.body
        yield matrix(f"blk.{layer}.attn_q", queries, width, mix.body)
        yield matrix(f"blk.{layer}.attn_k", keys, width, mix.body)
        yield matrix(f"blk.{layer}.attn_v", keys, width, careful)
        yield matrix(f"blk.{layer}.attn_output", width, queries, mix.body)
        yield matrix(f"blk.{layer}.ffn_gate", hidden, width, mix.body)
        yield matrix(f"blk.{layer}.ffn_up", hidden, width, mix.body)
        yield matrix(f"blk.{layer}.ffn_down", width, hidden, careful)
    if not model.tied_head:
        yield matrix("output", model.vocabulary, width, mix.head)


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
        if model.architecture == "qwen3":
            yield f"blk.{layer}.attn_q_norm.weight", gains(model.head_size)
            yield f"blk.{layer}.attn_k_norm.weight", gains(model.head_size)
        if model.architecture == "qwen2":
            for part, heads in (("q", model.heads), ("k", model.kv_heads), ("v", model.kv_heads)):
                yield (
                    f"blk.{layer}.attn_{part}.bias",
                    random.normal(0, 0.1, heads * model.head_size),
                )


def set_scales(blocks: NDArray[np.uint8], block_type: Type, scales: NDArray[Any]) -> None:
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
    scales = random.uniform(0.5, 1, POOL_BLOCKS)
    if block_type not in CENTRING_OFFSETS:
        scales *= random.choice([-1, 1], POOL_BLOCKS)
    set_scales(blocks, block_type, scales)
    set_scales(blocks, block_type, scales * deviation / gguf.dequantize(blocks, block_type).std())
    return blocks


def byte_size(matrix: Matrix) -> int:
    return math.prod(gguf.quant_shape_to_byte_shape((matrix.rows, matrix.columns), matrix.type))


def random_bytes(matrix: Matrix, random: np.random.Generator) -> NDArray[np.uint8]:
    # With this deviation a product is as large as its input, so activations stay near one.
    pool = block_pool(matrix.type, 1 / math.sqrt(matrix.columns))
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
        shape = (matrix.rows, matrix.columns)
        writer.add_tensor_info(matrix.name, shape, float32, byte_size(matrix), matrix.type)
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
