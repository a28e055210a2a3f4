"""Valid random blocks of any type."""

import functools
import math
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray

# The byte at which a block keeps its F16 scale, where that is not the first.
SCALE_POSITIONS = {Type.Q2_K: 80, Type.Q3_K: 108, Type.Q6_K: 208, Type.TQ2_0: 64}

# For types whose scale is followed by an offset: the ratio of the two that centres the values.
CENTRING_OFFSETS = {Type.Q5_1: -15.5, Type.Q2_K: 1.5, Type.Q4_K: 7.5, Type.Q5_K: 15.5}

POOL_BLOCKS = 8192
FLOATS_PER_BLOCK = 32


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


def byte_size(shape: tuple[int, ...], block_type: Type) -> int:
    return math.prod(gguf.quant_shape_to_byte_shape(shape, block_type))


def random_bytes(
    shape: tuple[int, ...], block_type: Type, deviation: float, random: np.random.Generator
) -> NDArray[np.uint8]:
    pool = block_pool(block_type, deviation)
    count = byte_size(shape, block_type) // pool.shape[1]
    return np.asarray(pool.take(random.integers(0, len(pool), count), axis=0))
