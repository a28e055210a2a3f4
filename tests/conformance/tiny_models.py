"""Tiny transformers models in which every parameter is random, norms and biases too."""

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM

DECODER = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-3,
}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 5000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
LINEAR = {"rope_type": "linear", "rope_theta": 10000.0, "factor": 2.5}
YARN = {
    "rope_type": "yarn",
    "rope_theta": 1000.0,
    "factor": 4.0,
    "original_max_position_embeddings": 128,
}
QWEN_EXPERTS = {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 40}
CASES = {
    "llama": ("llama", DECODER),
    "llama3": (
        "llama",
        DECODER | {"rope_parameters": LLAMA3, "head_dim": 32, "tie_word_embeddings": True},
    ),
    "llama-biases": (
        "llama",
        DECODER | {"rope_parameters": LINEAR, "attention_bias": True, "mlp_bias": True},
    ),
    "mistral": ("mistral", DECODER | {"sliding_window": None}),
    "qwen2": ("qwen2", DECODER | {"tie_word_embeddings": True}),
    "qwen2-yarn": ("qwen2", DECODER | {"rope_parameters": YARN}),
    "qwen3": ("qwen3", DECODER | {"head_dim": 24}),
    "mixtral": ("mixtral", DECODER | {"num_local_experts": 4, "sliding_window": None}),
    "qwen2moe": ("qwen2_moe", DECODER | QWEN_EXPERTS | {"shared_expert_intermediate_size": 80}),
    "qwen3moe": ("qwen3_moe", DECODER | QWEN_EXPERTS | {"norm_topk_prob": True, "head_dim": 24}),
    "gpt2": ("gpt2", {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256, "n_ctx": 256}),
}


def random_floats(seed, count):
    """The same numbers as random_floats in tests/support/tiny_model.cpp."""
    first = 0xCBF29CE484222325
    for byte in seed.encode():
        first = (first ^ byte) * 0x100000001B3 % 2**64
    bits = np.uint64(first) + np.arange(count, dtype=np.uint64)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> 31) >> 40) / 2**23 - 1


def random_tokens(seed, count, vocabulary):
    return ((random_floats(seed, count) + 1) / 2 * vocabulary).astype(int).tolist()


def random_weight(name, shape):
    is_vector = len(shape) == 1
    centre = 1 if is_vector and name.endswith("weight") else 0
    spread = 0.3 if is_vector else 2 / np.sqrt(shape[-1])
    return (centre + spread * random_floats(name, shape.numel())).reshape(shape)


def build(case, vocabulary):
    model_type, settings = CASES[case]
    ends = {"bos_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(model_type, vocab_size=vocabulary, **ends, **settings)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(torch.from_numpy(random_weight(name, parameter.shape)))
    return model
