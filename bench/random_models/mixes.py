"""The type that llama-quantize gives to each matrix."""

import dataclasses
from collections.abc import Callable

import gguf
from gguf import GGMLQuantizationType as Type
from gguf import LlamaFileType as FileType

from .contents import Matrix
from .sizes import Model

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

# Matrices that follow the rules of another.
ALIASES = {"attn_qkv": "attn_v", "per_layer_token_embd": "token_embd"}


def choose_type(mix: Mix, model: Model, name: str, matrix: Matrix) -> Type:
    if matrix.type is not None:
        return matrix.type
    *block, part, _ = name.split(".")
    part = ALIASES.get(part, part).removesuffix("_exps")
    is_head = part == "output" or (part == "token_embd" and model.tied_head)
    wanted = mix.head if is_head else mix.type_of(part, model, int(block[1]) if block else 0)
    if matrix.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] == 0:
        return wanted
    return Type.Q8_0 if is_head else FALLBACKS[wanted]
