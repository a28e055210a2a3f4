"""Each architecture's settings and tensors, as llama.cpp's converter writes them."""

import dataclasses
import math
from typing import Any

import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray

from .contents import Contents
from .sizes import Model

# Attention with random weights adds much the same to every token. Embeddings this large outweigh
# that, so tokens choose different experts in every layer.
ROUTED_EMBEDDING_DEVIATION = 4.0

CONVOLUTION_TAPS = 4


def add_ends(file: Contents, model: Model) -> None:
    file.settings |= {
        "block_count": model.layers,
        "context_length": model.context,
        "embedding_length": model.width,
        "feed_forward_length": model.hidden,
        "attention.head_count": model.heads,
        "attention.layer_norm_rms_epsilon": model.epsilon,
        "vocab_size": model.vocabulary,
    }
    deviation = ROUTED_EMBEDDING_DEVIATION if model.experts else None
    file.matrix("token_embd", model.vocabulary, model.width, deviation=deviation)
    file.gains("output_norm", model.width)
    if not model.tied_head:
        file.matrix("output", model.vocabulary, model.width)


def add_transformer_settings(file: Contents, model: Model) -> None:
    file.settings |= {
        "attention.head_count_kv": model.kv_heads,
        "attention.key_length": model.head_size,
        "attention.value_length": model.head_size,
        "rope.dimension_count": model.head_size,
        "rope.freq_base": model.rope_base,
    }
    if model.experts:
        file.settings |= {"expert_count": model.experts, "expert_used_count": model.chosen_experts}
    if model.experts and model.architecture != "llama":
        file.settings["expert_feed_forward_length"] = model.hidden


def add_attention(
    file: Contents, block: str, model: Model, biased: bool = False, gated: bool = False
) -> None:
    queries, keys = model.heads * model.head_size, model.kv_heads * model.head_size
    for part, rows in (("q", 2 * queries if gated else queries), ("k", keys), ("v", keys)):
        file.matrix(f"{block}.attn_{part}", rows, model.width)
        if biased:
            file.biases(f"{block}.attn_{part}", rows)
    file.matrix(f"{block}.attn_output", model.width, queries)


def add_head_norms(file: Contents, block: str, model: Model) -> None:
    file.gains(f"{block}.attn_q_norm", model.head_size)
    file.gains(f"{block}.attn_k_norm", model.head_size)


def add_norms(file: Contents, block: str, model: Model, *names: str) -> None:
    for name in names:
        file.gains(f"{block}.{name}_norm", model.width)


def add_feed_forward(file: Contents, block: str, model: Model, biased: bool = False) -> None:
    experts, suffix = ((model.experts,), "_exps") if model.experts else ((), "")
    inward = (model.hidden, model.width)
    for part, (rows, columns) in (("gate", inward), ("up", inward), ("down", inward[::-1])):
        file.matrix(f"{block}.ffn_{part}{suffix}", *experts, rows, columns)
        if biased:
            file.biases(f"{block}.ffn_{part}{suffix}", *experts, rows)
    if model.experts:
        file.matrix(f"{block}.ffn_gate_inp", model.experts, model.width, kept_as=Type.F32)


def add_scan(file: Contents, block: str, channels: int, *heads: int) -> None:
    """A convolution, and decays that are negative, so that the state stays bounded."""
    file.uniform(f"{block}.ssm_conv1d.weight", -0.8, 0.8, channels, CONVOLUTION_TAPS)
    file.uniform(f"{block}.ssm_a", -4, -0.25, *heads)
    file.uniform(f"{block}.ssm_dt.bias", -5, -2, heads[0])


def add_scan_settings(file: Contents, inner: int, heads: int, groups: int, state_size: int) -> None:
    file.settings |= {
        "ssm.conv_kernel": CONVOLUTION_TAPS,
        "ssm.inner_size": inner,
        "ssm.time_step_rank": heads,
        "ssm.group_count": groups,
        "ssm.state_size": state_size,
    }


def blocks(model: Model) -> list[str]:
    return [f"blk.{layer}" for layer in range(model.layers)]


def rope_divisors(model: Model, stretch: float) -> NDArray[Any]:
    """Llama 3 slows the waves that turn at most once in 8192 tokens, and keeps those from four."""
    frequencies = model.rope_base ** (-np.arange(0, model.head_size, 2) / model.head_size)
    kept = np.interp(8192 * frequencies / (2 * math.pi), [1, 4], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / stretch))


def llama(file: Contents, model: Model) -> None:
    add_transformer_settings(file, model)
    if model.rope_stretch is not None:
        file.values("rope_freqs.weight", rope_divisors(model, model.rope_stretch))
    for block in blocks(model):
        add_norms(file, block, model, "attn", "ffn")
        add_attention(file, block, model, biased=model.architecture == "qwen2")
        if model.architecture in ("qwen3", "qwen3moe"):
            add_head_norms(file, block, model)
        add_feed_forward(file, block, model)


def gpt_oss(file: Contents, model: Model) -> None:
    add_transformer_settings(file, model)
    file.settings |= {
        "attention.sliding_window": 128,
        "rope.scaling.type": "yarn",
        "rope.scaling.factor": 32.0,
        "rope.scaling.original_context_length": 4096,
    }
    for block in blocks(model):
        add_norms(file, block, model, "attn", "post_attention")
        add_attention(file, block, model, biased=True)
        file.biases(f"{block}.attn_output", model.width)
        file.uniform(f"{block}.attn_sinks.weight", 0, 3, model.heads)
        add_feed_forward(file, block, model, biased=True)
        file.biases(f"{block}.ffn_gate_inp", model.experts)


def qwen35(file: Contents, model: Model) -> None:
    """With the delta net's projections apart, since ik_llama.cpp does not read them joined."""
    interval, heads, head_size = 4, 16, 128
    inner = heads * head_size
    add_transformer_settings(file, model)
    add_scan_settings(file, inner, heads, heads, head_size)
    file.settings |= {
        "full_attention_interval": interval,
        "rope.dimension_count": model.head_size // 4,
        "rope.dimension_sections": [11, 11, 10, 0],
    }
    for number, block in enumerate(blocks(model), 1):
        add_norms(file, block, model, "attn", "post_attention")
        if number % interval == 0:
            add_attention(file, block, model, gated=True)
            add_head_norms(file, block, model)
        else:
            file.matrix(f"{block}.attn_qkv", 3 * inner, model.width)
            file.matrix(f"{block}.attn_gate", inner, model.width)
            file.matrix(f"{block}.ssm_alpha", heads, model.width)
            file.matrix(f"{block}.ssm_beta", heads, model.width)
            add_scan(file, block, 3 * inner, heads)
            file.gains(f"{block}.ssm_norm", head_size)
            file.matrix(f"{block}.ssm_out", model.width, inner)
        add_feed_forward(file, block, model)


def gemma4(file: Contents, model: Model) -> None:
    """Layers that share keys and values keep idle matrices for them, as published."""
    period, owners, window_head_size, layer_width = 5, 15, 256, 256
    slides = [(layer + 1) % period != 0 for layer in range(model.layers)]
    hidden = [model.hidden * (1 if layer < owners else 2) for layer in range(model.layers)]
    add_transformer_settings(file, model)
    file.settings |= {
        "feed_forward_length": hidden,
        "embedding_length_per_layer_input": layer_width,
        "attention.sliding_window": 512,
        "attention.sliding_window_pattern": slides,
        "attention.shared_kv_layers": max(model.layers - owners, 0),
        "attention.key_length_swa": window_head_size,
        "attention.value_length_swa": window_head_size,
        "rope.dimension_count_swa": window_head_size,
        "rope.freq_base_swa": 1e4,
        "final_logit_softcapping": 30.0,
    }
    pairs = model.head_size // 2
    file.values("rope_freqs.weight", np.where(np.arange(pairs) < pairs // 4, 1, 1e30))
    all_layers = model.layers * layer_width
    file.matrix("per_layer_token_embd", model.vocabulary, all_layers, deviation=layer_width**-0.5)
    file.matrix("per_layer_model_proj", all_layers, model.width, kept_as=Type.BF16)
    file.gains("per_layer_proj_norm", layer_width)
    for layer, block in enumerate(blocks(model)):
        head_size = window_head_size if slides[layer] else model.head_size
        sizes = dataclasses.replace(model, head_size=head_size, hidden=hidden[layer])
        add_norms(file, block, model, "attn", "post_attention", "ffn", "post_ffw", "post")
        add_attention(file, block, sizes)
        file.gains(f"{block}.attn_q_norm", head_size)
        file.uniform(f"{block}.attn_k_norm.weight", 0.05, 0.08, head_size)  # scores are not scaled
        add_feed_forward(file, block, sizes)
        file.matrix(f"{block}.inp_gate", layer_width, model.width)
        file.matrix(f"{block}.proj", model.width, layer_width)
        file.uniform(f"{block}.layer_output_scale.weight", 0.8, 1, 1)


def mamba2(file: Contents, model: Model) -> None:
    inner, state_size = 2 * model.width, 128
    heads, channels = inner // model.head_size, inner + 2 * state_size
    add_scan_settings(file, inner, heads, 1, state_size)
    for block in blocks(model):
        add_norms(file, block, model, "attn")
        file.matrix(f"{block}.ssm_in", inner + channels + heads, model.width)
        add_scan(file, block, channels, heads, 1)
        file.biases(f"{block}.ssm_conv1d", channels)
        file.uniform(f"{block}.ssm_d", 0.8, 1.2, heads, 1)
        file.gains(f"{block}.ssm_norm", 1, inner)
        file.matrix(f"{block}.ssm_out", model.width, inner)


def add_time_mix(file: Contents, mix: str, width: int, ranks: dict[str, int]) -> None:
    file.uniform(f"{mix}_lerp_fused.weight", 0, 1, 6, 1, 1, width)
    for part in ("receptance", "key", "value", "output"):
        file.matrix(f"{mix}_{part}", width, width)
    for part, rank in ranks.items():
        kept_as = Type.F32 if part == "w" else Type.F16
        file.matrix(f"{mix}_{part}1", rank, width, kept_as=kept_as)
        file.matrix(f"{mix}_{part}2", width, rank, kept_as=kept_as)
    file.uniform(f"{mix}_w0.weight", -6, -1, width)
    for part in ("a0", "v0", "r_k"):
        file.uniform(f"{mix}_{part}.weight", -0.1, 0.1, width)
    for part in ("k_k", "k_a"):
        file.gains(f"{mix}_{part}", width)


def rwkv7(file: Contents, model: Model) -> None:
    ranks = {"w": 96, "a": 96, "v": 64, "g": 256}
    file.settings |= {
        "attention.layer_norm_epsilon": file.settings.pop("attention.layer_norm_rms_epsilon"),
        "wkv.head_size": model.head_size,
        "attention.decay_lora_rank": ranks["w"],
        "attention.iclr_lora_rank": ranks["a"],
        "attention.value_residual_mix_lora_rank": ranks["v"],
        "attention.gate_lora_rank": ranks["g"],
    }
    norms = ["token_embd_norm"]
    for layer, block in enumerate(blocks(model)):
        norms += [f"{block}.attn_norm", f"{block}.attn_norm_2", f"{block}.time_mix_ln"]
        # The first layer has no value residual, and the converter fills its place with copies.
        idle = {"v": ranks["a"]} if layer == 0 else {}
        add_time_mix(file, f"{block}.time_mix", model.width, ranks | idle)
        file.uniform(f"{block}.channel_mix_lerp_k.weight", 0, 1, model.width)
        file.matrix(f"{block}.channel_mix_key", model.hidden, model.width)
        file.matrix(f"{block}.channel_mix_value", model.width, model.hidden)
    for norm in norms:
        file.gains(norm, model.width)
    for norm in (*norms, "output_norm"):
        file.biases(norm, model.width)


ARCHITECTURES = {
    **dict.fromkeys(["llama", "qwen2", "qwen3", "qwen3moe"], llama),
    "gpt-oss": gpt_oss,
    "qwen35": qwen35,
    "gemma4": gemma4,
    "mamba2": mamba2,
    "rwkv7": rwkv7,
}


def list_contents(model: Model, random: np.random.Generator) -> Contents:
    file = Contents(random)
    add_ends(file, model)
    ARCHITECTURES[model.architecture](file, model)
    return file
