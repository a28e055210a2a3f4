"""The tiny models that prove the architectures: one for each model type and each variant."""

import dataclasses
from collections.abc import Callable

import tiny_layouts

VOCABULARY = 320


@dataclasses.dataclass(frozen=True)
class Case:
    model_type: str
    class_name: str
    settings: dict

    # config.json is `settings` alone, in the spelling of the published models. Otherwise it is what
    # transformers saves.
    as_written: bool = False

    # Experts lie in one tensor for each layer, as in transformers' memory.
    stacked_experts: bool = False

    # Turns the tensors that transformers saves into those of the published models.
    layout: Callable | None = None

    # Centre and spread of the tensors whose names match, where the usual ones would hide a fault.
    draws: dict = dataclasses.field(default_factory=dict)

    # The quantization_config of a packed checkpoint.
    packing: dict | None = None

    # Changes to config.json without which llama.cpp's converter writes a wrong file.
    for_converter: dict = dataclasses.field(default_factory=dict)

    # Why llama.cpp does not give the reference's answer.
    llama_cpp_differs: str = ""

    @property
    def is_encoder(self):
        return "bert" in self.model_type

    @property
    def is_encoder_decoder(self):
        return self.model_type.endswith("t5")

    def but(self, settings=None, **fields):
        return dataclasses.replace(self, settings=self.settings | (settings or {}), **fields)

    def wrapped(self, model_type, class_name, settings, **fields):
        """As the text model of a multimodal one."""
        text = {"text_config": {"model_type": self.model_type} | self.settings}
        return dataclasses.replace(
            self, model_type=model_type, class_name=class_name, settings=text | settings, **fields
        )


TOKENS = {"vocab_size": VOCABULARY, "bos_token_id": 1, "eos_token_id": 2}
TIED = {"tie_word_embeddings": True}
UNTIED = {"tie_word_embeddings": False}
LAYERS = TOKENS | {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 512,
}
DECODER = LAYERS | {"num_key_value_heads": 2, "rms_norm_eps": 1e-3}
VISION = {"hidden_size": 16, "intermediate_size": 16, "patch_size": 2}
VISION_LAYER = VISION | {"num_hidden_layers": 1, "num_attention_heads": 2}
YARN = {
    "rope_type": "yarn",
    "rope_theta": 1000.0,
    "factor": 4.0,
    "original_max_position_embeddings": 128,
}
SLIDING, FULL = "sliding_attention", "full_attention"

# Some heads forget within a few tokens, and others remember the whole prompt.
SCAN_DRAWS = {r"A_log": (-2, 3), r"dt_bias|dt_proj\.bias": (-1, 1.5), r"\.D$": (1, 0.3)}
MXFP4 = {"quant_method": "mxfp4"}
FP8 = {"quant_method": "fp8", "fmt": "e4m3", "activation_scheme": "dynamic"}
FP8_BLOCKS = FP8 | {"weight_block_size": [24, 40]}  # which divide no matrix


def llama_family():
    llama3 = {
        "rope_type": "llama3",
        "rope_theta": 5000.0,
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    }
    linear = {"rope_type": "linear", "rope_theta": 10000.0, "factor": 2.5}
    biases = {"attention_bias": True, "mlp_bias": True}
    unwindowed = DECODER | {"sliding_window": None}
    experts = DECODER | {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 40}
    gpt2 = {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256, "n_ctx": 256}
    llama = Case("llama", "LlamaForCausalLM", DECODER)
    qwen2 = Case("qwen2", "Qwen2ForCausalLM", DECODER)
    return {
        "llama": llama,
        "llama3": llama.but(TIED | {"rope_parameters": llama3, "head_dim": 32}),
        "llama-biases": llama.but(biases | {"rope_parameters": linear}),
        "mistral": Case("mistral", "MistralForCausalLM", unwindowed),
        "qwen2": qwen2.but(TIED),
        "qwen2-yarn": qwen2.but({"rope_parameters": YARN}),
        "qwen3": Case("qwen3", "Qwen3ForCausalLM", DECODER | {"head_dim": 24}),
        "mixtral": Case("mixtral", "MixtralForCausalLM", unwindowed | {"num_local_experts": 4}),
        "qwen2moe": Case(
            "qwen2_moe", "Qwen2MoeForCausalLM", experts | {"shared_expert_intermediate_size": 80}
        ),
        "qwen3moe": Case(
            "qwen3_moe",
            "Qwen3MoeForCausalLM",
            experts | {"norm_topk_prob": True, "head_dim": 24},
            stacked_experts=True,
        ),
        "gpt2": Case("gpt2", "GPT2LMHeadModel", TOKENS | gpt2),
    }


def fp8_family():
    plain = llama_family()
    weights = {"num_bits": 8, "type": "float", "strategy": "channel", "symmetric": True}
    by_channel = {
        "quant_method": "compressed-tensors",
        "format": "float-quantized",
        "config_groups": {"group_0": {"targets": ["Linear"], "weights": weights}},
    }
    by_tensor = FP8 | {"activation_scheme": "static", "weight_block_size": None}
    return {
        "qwen3moe-fp8": plain["qwen3moe"].but(packing=FP8_BLOCKS, stacked_experts=False),
        "llama-fp8-channels": plain["llama"].but(packing=by_channel),
        "mistral-fp8-tensors": plain["mistral"].but(packing=by_tensor),
    }


GEMMA = DECODER | {"head_dim": 32, "sliding_window": 40}


def gemma3_family():
    # llama.cpp knows the scale of scores by the number of layers: this one, except in the 27B.
    text = Case(
        "gemma3_text",
        "Gemma3ForCausalLM",
        GEMMA | {"num_hidden_layers": 7, "query_pre_attn_scalar": 32},
        draws={r"norm\.weight": (0, 0.3)},
    )
    stretched = text.but({"rope_scaling": {"rope_type": "linear", "factor": 8.0}})
    vision = VISION_LAYER | {"image_size": 4, "vision_use_head": False}
    return {
        "gemma2": text.but(
            {"num_hidden_layers": 3, "attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0},
            model_type="gemma2",
            class_name="Gemma2ForCausalLM",
        ),
        "gemma3": text.but({"final_logit_softcapping": 4.0}),
        "gemma3-27b": text.but({"num_hidden_layers": 62, "query_pre_attn_scalar": 16}),
        "gemma3-multimodal": stretched.wrapped(
            "gemma3",
            "Gemma3ForConditionalGeneration",
            {"vision_config": vision, "mm_tokens_per_image": 1},
            as_written=True,
        ),
    }


def gemma4_family():
    rope = {
        SLIDING: {"rope_type": "default", "rope_theta": 500.0},
        FULL: {"rope_type": "proportional", "partial_rotary_factor": 0.25, "rope_theta": 8000.0},
    }
    settings = {
        "num_hidden_layers": 3,
        "layer_types": [SLIDING, SLIDING, FULL],
        "global_head_dim": 64,
        "rope_parameters": rope,
        "final_logit_softcapping": 4.0,
        "hidden_size_per_layer_input": 0,
    }
    # Scores are not scaled, and the router divides by the root of the width.
    draws = {"q_norm": (0.25, 0.1), r"router\.scale": (8, 3), "scalar|expert_scale": (1, 0.3)}
    base = Case("gemma4_text", "Gemma4ForCausalLM", GEMMA | TIED | settings, draws=draws)
    dense = base.but({"attention_k_eq_v": True, "num_global_key_value_heads": 1})
    experts = {"num_experts": 6, "top_k_experts": 2, "moe_intermediate_size": 32}
    small = base.but(
        {
            "num_hidden_layers": 6,
            "layer_types": [SLIDING, SLIDING, FULL] * 2,
            "num_kv_shared_layers": 3,
            "use_double_wide_mlp": True,
            "hidden_size_per_layer_input": 32,
            "vocab_size_per_layer_input": VOCABULARY,
        }
    )
    audio = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    towers = {
        "vision_config": VISION_LAYER
        | {"num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 4},
        "audio_config": audio | {"subsampling_conv_channels": [8, 4], "output_proj_dims": 16},
    }
    embedders = {
        "vision_config": {"patch_size": 2, "mm_embed_dim": 16, "output_proj_dims": 16},
        "audio_config": {"audio_embed_dim": 16},
    }
    return {
        "gemma4": dense,
        "gemma4-e2b": small,
        "gemma4-moe": dense.but(experts | {"enable_moe_block": True}),
        "gemma4-multimodal": small.wrapped(
            "gemma4",
            "Gemma4ForConditionalGeneration",
            TIED | towers,
            as_written=True,
            layout=tiny_layouts.with_idle_keys_and_values,
        ),
        "gemma4-unified": dense.but(model_type="gemma4_unified_text").wrapped(
            "gemma4_unified", "Gemma4UnifiedForConditionalGeneration", embedders
        ),
    }


def qwen35_family():
    rope = {
        "rope_type": "default",
        "rope_theta": 1000.0,
        "partial_rotary_factor": 0.25,
        "mrope_section": [2, 1, 1],
        "mrope_interleaved": True,
    }
    # With two V heads to each of two K heads, their reordering would be its own inverse.
    settings = DECODER | {
        "num_hidden_layers": 5,
        "head_dim": 32,
        "rope_parameters": rope,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 6,
        "linear_key_head_dim": 32,
        "linear_value_head_dim": 32,
    }
    experts = {
        "num_experts": 6,
        "num_experts_per_tok": 2,
        "moe_intermediate_size": 32,
        "shared_expert_intermediate_size": 96,
    }
    draws = SCAN_DRAWS | {r"(?<!linear_attn\.)norm\.weight": (0, 0.3)}
    dense = Case("qwen3_5_text", "Qwen3_5ForCausalLM", settings, draws=draws)
    routed = dense.but(experts, model_type="qwen3_5_moe_text", class_name="Qwen3_5MoeForCausalLM")
    del routed.settings["intermediate_size"]
    vision = {"depth": 1, "num_heads": 2, "out_hidden_size": 64, "num_position_embeddings": 4}
    tower = {"vision_config": VISION | vision}
    drafting = {"mtp_num_hidden_layers": 1}
    published = {"layout": tiny_layouts.with_qwen_draft_layer, "stacked_experts": True}
    return {
        "qwen35": dense,
        "qwen35moe": routed,
        "qwen35-multimodal": dense.but(drafting | TIED).wrapped(
            "qwen3_5", "Qwen3_5ForConditionalGeneration", tower | TIED, **published
        ),
        "qwen35moe-multimodal": routed.but(drafting).wrapped(
            "qwen3_5_moe", "Qwen3_5MoeForConditionalGeneration", tower, **published
        ),
    }


def gpt_oss_family():
    settings = {
        "num_hidden_layers": 3,
        "head_dim": 32,
        "sliding_window": 40,
        "num_local_experts": 6,
        "num_experts_per_tok": 2,
    }
    # Gates large enough to be clamped, and sinks that count beside many keys.
    draws = {"gate_up_proj$": (0, 0.8), "down_proj$": (0, 0.03), "sinks": (2, 2)}
    floats = Case("gpt_oss", "GptOssForCausalLM", DECODER | settings, draws=draws)
    rounded = floats.but({"rope_parameters": YARN | {"truncate": True}})
    return {
        "gpt-oss": floats.but(
            {"rope_parameters": YARN | {"truncate": False}},
            llama_cpp_differs="it rounds the range of YaRN",
        ),
        "gpt-oss-rounded": rounded,
        "gpt-oss-mxfp4": rounded.but(packing=MXFP4),
    }


def deepseek_family():
    # In transformers the latent norms always have this epsilon.
    latent = LAYERS | {
        "hidden_size": 96,
        "intermediate_size": 160,
        "num_hidden_layers": 3,
        "num_key_value_heads": 4,
        "rms_norm_eps": 1e-6,
        "q_lora_rank": 128,
        "kv_lora_rank": 64,
        "qk_nope_head_dim": 32,
        "qk_rope_head_dim": 16,
        "v_head_dim": 40,
    }
    experts = latent | {
        "n_routed_experts": 12,
        "num_experts_per_tok": 3,
        "n_shared_experts": 2,
        "moe_intermediate_size": 32,
        "routed_scaling_factor": 1.5,
        "n_group": 1,
        "topk_group": 1,
    }
    groups = {"n_group": 4, "topk_group": 2}
    one_dense = {"first_k_dense_replace": 1}
    sigmoid = {"scoring_func": "sigmoid", "topk_method": "noaux_tc", "norm_topk_prob": True}
    drafting = {"num_nextn_predict_layers": 1}
    draft_layer = tiny_layouts.with_deepseek_draft_layer
    draws = {"correction_bias": (0, 0.1)}
    v2_rope = {"rope_parameters": YARN | {"mscale": 0.707, "mscale_all_dim": 0.707}}
    v3_rope = {"rope_parameters": YARN | {"mscale": 1.0, "mscale_all_dim": 1.0}}
    v2 = Case("deepseek_v2", "DeepseekV2ForCausalLM", experts | one_dense)
    v3 = Case("deepseek_v3", "DeepseekV3ForCausalLM", v2.settings | sigmoid | v3_rope, draws=draws)
    glm = experts | one_dense | drafting
    return {
        "deepseek2": v2.but(
            groups | {"topk_method": "group_limited_greedy"},
            llama_cpp_differs="it ranks groups by their two best experts, as in version 3",
        ),
        "deepseek2-lite": v2.but(v2_rope | {"q_lora_rank": None}, for_converter={"q_lora_rank": 0}),
        "deepseek3": v3.but(groups | drafting, layout=draft_layer),
        "deepseek3-fp8": v3.but(groups, packing=FP8_BLOCKS),
        "glm4-moe-lite": Case(
            "glm4_moe_lite",
            "Glm4MoeLiteForCausalLM",
            glm,
            layout=draft_layer,
            draws=draws,
            for_converter=sigmoid,
        ),
        "kimi-k25": v3.but(UNTIED, model_type="kimi_k2").wrapped(
            "kimi_k25",
            "Kimi_K25ForConditionalGeneration",
            UNTIED | {"vision_config": VISION_LAYER, "projection_hidden_size": 16},
            as_written=True,
            layout=tiny_layouts.with_layers_for_blocks,
            for_converter={"architectures": ["KimiK25ForConditionalGeneration"]},
        ),
        "youtu": Case("youtu", "YoutuForCausalLM", latent),
    }


def lfm2_family():
    settings = LAYERS | {
        "num_hidden_layers": 4,
        "num_key_value_heads": 2,
        "norm_eps": 1e-3,
        "conv_L_cache": 3,
        "conv_bias": False,
        "block_multiple_of": 32,
        "block_ffn_dim_multiplier": 1.0,
    }
    base = Case("lfm2", "Lfm2ForCausalLM", settings)
    first = {"block_ff_dim": 200, "full_attn_idxs": [2], "rope_theta": 1000.0}
    adjusted = base.but(first | {"block_auto_adjust_ff_dim": True}, as_written=True)
    del adjusted.settings["intermediate_size"]
    kinds = ["conv", FULL, "conv", FULL]
    return {
        "lfm2": base.but({"layer_types": kinds, "block_auto_adjust_ff_dim": False}),
        "lfm2-adjusted": adjusted,
    }


def granite_family():
    mixer = DECODER | {
        "num_hidden_layers": 3,
        "mamba_n_heads": 8,
        "mamba_d_head": 16,
        "mamba_n_groups": 2,
        "mamba_d_state": 32,
        "mamba_d_conv": 4,
        "mamba_expand": 2,
        "mamba_chunk_size": 64,
    }
    kinds = {"layer_types": ["mamba", "attention", "mamba"]}
    settings = {
        "embedding_multiplier": 3.0,
        "attention_multiplier": 0.4,
        "residual_multiplier": 0.6,
        "logits_scaling": 1.5,
        "position_embedding_type": "nope",
        "shared_intermediate_size": 96,
    }
    granite = Case(
        "granitemoehybrid",
        "GraniteMoeHybridForCausalLM",
        mixer | kinds | settings,
        draws=SCAN_DRAWS,
    )
    no_experts = {"num_local_experts": 0, "num_experts_per_tok": 0}
    experts = {"num_local_experts": 6, "num_experts_per_tok": 2, "intermediate_size": 32}
    bamba = mixer | {"attn_layer_indices": [1], "attn_rotary_emb": 8}
    return {
        "granite-hybrid": granite.but(no_experts | TIED, as_written=True),
        "granite-hybrid-moe": granite.but(experts, for_converter=kinds),
        "bamba": Case(
            "bamba",
            "BambaForCausalLM",
            bamba,
            draws=SCAN_DRAWS,
            llama_cpp_differs="its converter reorders whole heads, of which only half is rotated",
        ),
    }


def recurrent_family():
    stack = TOKENS | {"hidden_size": 64, "num_hidden_layers": 2}
    heads = {"num_heads": 8, "head_dim": 16, "n_groups": 2, "state_size": 32, "chunk_size": 64}
    falcon = stack | UNTIED | {"time_step_rank": 32}
    rwkv = {
        "hidden_size": 128,
        "num_hidden_layers": 3,
        "intermediate_size": 192,
        "head_dim": 64,
        "num_heads": None,
        "decay_low_rank_dim": 64,
        "a_low_rank_dim": 96,
        "v_low_rank_dim": 32,
        "gate_low_rank_dim": 160,
        "hidden_act": "sqrelu",
        "norm_first": True,
        "norm_bias": True,
        "norm_eps": 1e-5,
        "max_position_embeddings": 2048,
    }
    return {
        "mamba": Case("mamba", "MambaForCausalLM", stack, draws=SCAN_DRAWS),
        "falcon-mamba": Case("falcon_mamba", "FalconMambaForCausalLM", falcon, draws=SCAN_DRAWS),
        "mamba2": Case("mamba2", "Mamba2ForCausalLM", stack | heads, draws=SCAN_DRAWS),
        "rwkv7": Case(
            "rwkv7",
            "RWKV7ForCausalLM",
            TOKENS | UNTIED | rwkv,
            as_written=True,
            layout=tiny_layouts.rwkv7,
            draws={r"\.x_.$": (0.5, 0.5), r"\.k_[ka]$": (0.8, 0.3), r"w_lora.*bias": (-2, 3)},
        ),
    }


def bert_family():
    settings = LAYERS | {"max_position_embeddings": 256, "layer_norm_eps": 1e-3}
    bert = Case("bert", "BertModel", settings)
    offset = {"max_position_embeddings": 258, "type_vocab_size": 1, "bos_token_id": 0}
    roberta = Case("roberta", "RobertaModel", settings | offset)
    xlm = roberta.but(model_type="xlm-roberta", class_name="XLMRobertaModel")
    distilled = TOKENS | {"dim": 64, "hidden_dim": 96, "n_layers": 2, "n_heads": 4}
    labels = {"id2label": {0: "no", 1: "maybe", 2: "yes"}}
    return {
        "bert": bert,
        "bert-masked": bert.but(
            class_name="BertForMaskedLM",
            layout=tiny_layouts.with_gamma_and_beta,
            draws={"gamma": (1, 0.3)},
        ),
        "bert-classifier": bert.but(labels, class_name="BertForSequenceClassification"),
        "roberta": roberta,
        "xlm-roberta": xlm,
        "xlm-roberta-classifier": xlm.but(
            {"id2label": {0: "LABEL_0"}}, class_name="XLMRobertaForSequenceClassification"
        ),
        # Under its own name, the converter would keep the rows before the first position.
        "camembert": roberta.but(
            model_type="camembert",
            class_name="CamembertModel",
            for_converter={"architectures": ["XLMRobertaModel"]},
        ),
        "distilbert": Case("distilbert", "DistilBertForMaskedLM", distilled),
    }


def t5_family():
    settings = {
        "vocab_size": VOCABULARY,
        "d_model": 64,
        "d_kv": 32,
        "d_ff": 160,
        "num_heads": 3,
        "num_layers": 2,
        "relative_attention_num_buckets": 32,
        "layer_norm_epsilon": 1e-3,
        "decoder_start_token_id": 0,
        "eos_token_id": 2,
    }
    # Scores are not scaled.
    draws = {r"\.q\.": (0, 0.06), "shared": (0, 2)}
    first = Case("t5", "T5ForConditionalGeneration", settings, as_written=True, draws=draws)
    gated = first.but(
        UNTIED | {"feed_forward_proj": "gated-gelu", "num_layers": 3, "num_decoder_layers": 2},
        layout=tiny_layouts.with_own_head,
    )
    return {
        "t5": first.but(
            layout=tiny_layouts.with_idle_cross_bias,
            llama_cpp_differs="it does not scale the input of a tied head",
        ),
        "t5-gated": gated,
        "mt5": gated.but(model_type="mt5", class_name="MT5ForConditionalGeneration"),
        "umt5": gated.but(
            model_type="umt5", class_name="UMT5ForConditionalGeneration", as_written=False
        ),
    }


CASES = (
    llama_family()
    | fp8_family()
    | gemma3_family()
    | gemma4_family()
    | qwen35_family()
    | gpt_oss_family()
    | deepseek_family()
    | lfm2_family()
    | granite_family()
    | recurrent_family()
    | bert_family()
    | t5_family()
)
