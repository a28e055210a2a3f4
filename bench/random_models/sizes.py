"""The sizes of published models."""

import dataclasses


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
    "gpt-oss-20b": with_experts(
        Model("gpt-oss", 24, 2880, 2880, 64, 8, 64, 201088, 131072, 1.5e5, 1e-5), 32, 4
    ),
    "qwen3.5-2b": Model("qwen35", 24, 2048, 6144, 8, 2, 256, 248320, 262144, 1e7, 1e-6),
    "gemma4-e2b": Model("gemma4", 35, 1536, 6144, 8, 1, 512, 262144, 131072, 1e6, 1e-6),
    "mamba2-1.3b": Model("mamba2", 48, 2048, 0, 0, 0, 64, 50288, 2**20, 0, 1e-5),
    "rwkv7-1.5b": Model("rwkv7", 24, 2048, 8192, 0, 0, 64, 65536, 2**20, 0, 1e-5, False),
}
