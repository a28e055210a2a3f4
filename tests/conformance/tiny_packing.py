"""Packs a tiny model's matrices as FP8 and MXFP4 checkpoints do."""

import re

import torch
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

from seeded import random_floats

LARGEST_FP8 = 448
MXFP4_BLOCK = 32
MXFP4_DEVIATION = 3  # of random codes
E8M0_BIAS = 127


def uniform(seed, shape):
    return torch.from_numpy(random_floats(seed, torch.Size(shape).numel())).float().reshape(shape)


def pack_fp8(name, matrix, packing):
    rows, columns = matrix.shape
    by_channel = packing["quant_method"] == "compressed-tensors"
    block = packing.get("weight_block_size") or (1 if by_channel else rows, columns)
    # Scales that differ widely.
    steps = 80 + 47 * uniform(f"scales of {name}", (-(-rows // block[0]), -(-columns // block[1])))
    scales = steps * 2 ** (matrix.abs().max() / LARGEST_FP8 / 32).log2().ceil()
    spread = scales.repeat_interleave(block[0], 0).repeat_interleave(block[1], 1)[:rows, :columns]
    codes = (matrix / spread).to(torch.float8_e4m3fn)
    packed = {name: codes, name + ("_scale" if by_channel else "_scale_inv"): scales}
    if packing.get("activation_scheme") == "static":
        packed[f"{name}_scale_inv"] = scales.squeeze()
        packed[name.replace(".weight", ".activation_scale")] = torch.tensor(0.01)
    return packed, codes.float() * spread


def pack_mxfp4(name, experts, _packing):
    count, inputs, outputs = experts.shape
    shape = (count, outputs, inputs // MXFP4_BLOCK)
    blocks = (128 + 128 * uniform(name, (*shape, MXFP4_BLOCK // 2))).to(torch.uint8)
    exponents = (experts.std() / MXFP4_DEVIATION).log2() + uniform(f"scales of {name}", shape)
    scales = (E8M0_BIAS + exponents.round()).to(torch.uint8)
    values = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32)
    return {f"{name}_blocks": blocks, f"{name}_scales": scales}, values


def pack(tensors, packing):
    """The tensors of the packed checkpoint, and the floats that they stand for."""
    is_mxfp4 = packing["quant_method"] == "mxfp4"
    packer = pack_mxfp4 if is_mxfp4 else pack_fp8
    pattern = r"experts\.\w+_proj$" if is_mxfp4 else r"_proj\w*\.weight$"
    stored, values = {}, dict(tensors)
    for name, tensor in tensors.items():
        packed = {name: tensor}
        if re.search(pattern, name):
            packed, values[name] = packer(name, tensor, packing)
        stored |= packed
    return stored, values
