"""A model in each weight type gives the logits of the gguf package's dequantization of it."""

import gguf
import numpy as np
import pytest

from programs import burro_logits, worst_error

TYPES = [
    *("F16", "BF16", "F8_E4M3", "MXFP4", "NVFP4", "TQ1_0", "TQ2_0"),
    *("Q1_0", "Q2_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0"),
    *("Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K"),
    *("IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S", "IQ4_NL", "IQ4_XS"),
]
WIDTH, HIDDEN, HEADS, KV_HEADS, LAYERS, VOCABULARY = 256, 512, 4, 2, 2, 300
DEVIATION = WIDTH**-0.5

# Where a block keeps its F16 numbers, if it has not just one at its start.
HALF_POSITIONS = {
    **dict.fromkeys(["Q4_1", "Q5_1", "Q4_K", "Q5_K"], (0, 2)),
    "Q2_K": (80, 82),
    "Q3_K": (108,),
    "Q6_K": (208,),
    "TQ1_0": (52,),
    "TQ2_0": (64,),
}


def set_halves(blocks, kind, halves):
    """`halves` has two numbers for each block."""
    bits = halves.astype(np.float16).view(np.uint16)
    words = blocks.view(np.uint16)
    if kind.name == "IQ1_M":  # the top nibbles of the last four words
        nibbles = bits[:, :1] >> np.arange(0, 16, 4, dtype=np.uint16)
        words[:, -4:] = words[:, -4:] & 0x0FFF | nibbles << 12
        return
    for number, position in enumerate(HALF_POSITIONS.get(kind.name, (0,))):
        words[:, position // 2] = bits[:, number]


def random_matrix(kind, rows, columns, random):
    """Random bytes, but for scales that keep the values near DEVIATION."""
    if kind.name in ("F16", "BF16"):
        return gguf.quantize(random.normal(0, DEVIATION, (rows, columns)).astype(np.float32), kind)
    block_elements, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    count = rows * columns // block_elements
    blocks = random.integers(0, 256, (count, block_bytes), dtype=np.uint8)
    if kind.name == "F8_E4M3":
        blocks &= 0x9F
    elif kind.name == "NVFP4":
        blocks[:, :4] &= 0x0F
    elif kind.name == "MXFP4":
        blocks[:, 0] = random.integers(120, 123, count)
    else:
        halves = random.uniform(-1, 1, (count, 2))
        set_halves(blocks, kind, halves)
        set_halves(blocks, kind, halves * DEVIATION / gguf.dequantize(blocks, kind).std())
    return blocks.reshape(rows, -1)


def random_matrices(kind):
    keys = WIDTH // HEADS * KV_HEADS
    layer_shapes = {
        "attn_q": (WIDTH, WIDTH),
        "attn_k": (keys, WIDTH),
        "attn_v": (keys, WIDTH),
        "attn_output": (WIDTH, WIDTH),
        "ffn_gate": (HIDDEN, WIDTH),
        "ffn_up": (HIDDEN, WIDTH),
        "ffn_down": (WIDTH, HIDDEN),
    }
    shapes = dict.fromkeys(["token_embd", "output"], (VOCABULARY, WIDTH))
    for layer in range(LAYERS):
        shapes |= {f"blk.{layer}.{part}": shape for part, shape in layer_shapes.items()}
    random = np.random.default_rng(kind.value)
    return {name: random_matrix(kind, *shape, random) for name, shape in shapes.items()}


def write_llama(path, matrices, kind):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(LAYERS)
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    norms = [f"blk.{layer}.{part}_norm" for layer in range(LAYERS) for part in ("attn", "ffn")]
    for name in ["output_norm", *norms]:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name, matrix in matrices.items():
        writer.add_tensor(f"{name}.weight", matrix, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.mark.parametrize("name", TYPES)
def test_logits_are_those_of_the_dequantized_model(name, tmp_path):
    kinds = gguf.GGMLQuantizationType
    if name not in kinds.__members__:
        pytest.skip(f"this gguf package has no {name}; put llama.cpp's gguf-py on PYTHONPATH")
    kind = kinds[name]
    matrices = random_matrices(kind)
    floats = {key: gguf.dequantize(matrix, kind) for key, matrix in matrices.items()}
    quantized = write_llama(tmp_path / "quantized.gguf", matrices, kind)
    dequantized = write_llama(tmp_path / "dequantized.gguf", floats, kinds.F32)
    prompt = np.random.default_rng(0).integers(0, VOCABULARY, 37).tolist()
    for tokens in (prompt, prompt[:1]):  # one token takes the kernels of decoding
        ours = burro_logits(quantized, tokens, "--precise")
        assert worst_error(ours, burro_logits(dequantized, tokens, "--precise")) < 1e-5
