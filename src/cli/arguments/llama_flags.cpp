#include "cli/arguments/llama_flags.hpp"

#include <array>

#include "base/prose.hpp"
#include "base/text_file.hpp"

namespace burro::cli {
namespace llama_table {  // keeps its short names from the files that are compiled with it
namespace {

using enum LlamaFlag::Treatment;
using enum LlamaFlag::Takes;
using Converted = std::optional<std::string>;

Converted unless_automatic(const std::string& count) {
  return count == "-1" ? Converted() : count;
}

// -2 is "until the context is full", which is where every answer ends.
Converted token_limit(const std::string& count) {
  return count == "-2" ? "-1" : count;
}

Converted top_k(const std::string& count) {
  return count == "-1" ? "0" : count;
}

Converted mebibytes(const std::string& count) {
  return count == "0" ? count : unless_automatic(count) ? count + "M" : Converted();
}

Converted zero(const std::string& /*flag*/) {
  return "0";
}

Converted file_text(const std::string& path) {
  std::string text = as_prose(read_text(path), path);
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

// In older versions, --draft was a number of tokens.
Converted unless_count(const std::string& text) {
  return text.find_first_not_of("0123456789") == std::string::npos ? Converted() : text;
}

// clang-format off
constexpr auto flags = std::to_array<LlamaFlag>({
    {kept, value, "-m,--model", "LLAMA_ARG_MODEL", "model"},
    {kept, value, "-hf,-hfr,--hf-repo", "LLAMA_ARG_HF_REPO", "repository"},
    {kept, value, "-hff,--hf-file", "LLAMA_ARG_HF_FILE", "file"},
    {kept, value, "-p,--prompt", nullptr, "prompt"},
    {kept, value, "-r,--reverse-prompt", nullptr, "stop"},
    {kept, nothing, "--no-escape", nullptr, "verbatim"},
    {kept, value, "-ctk,--cache-type-k", "LLAMA_ARG_CACHE_TYPE_K", "keys"},
    {kept, value, "-ctv,--cache-type-v", "LLAMA_ARG_CACHE_TYPE_V", "values"},

    {variable, nothing, "--offline", "LLAMA_ARG_OFFLINE", "HF_HUB_OFFLINE"},
    {variable, value, "-hft,--hf-token", nullptr, "HF_TOKEN"},

    {option, value, "-sys,--system-prompt", nullptr, "--system"},
    {option, value, "-sysf,--system-prompt-file", nullptr, "--system", file_text},
    {option, nothing, "-no-cnv,--no-conversation", nullptr, "--raw"},
    {option, value, "--ctx-size", "LLAMA_ARG_CTX_SIZE", "--context"},
    {option, value, "--kv-unified-per-slot", "LLAMA_ARG_KV_UNIFIED_PER_SLOT", "--context"},
    {option, value, "-n,--predict,--n-predict", "LLAMA_ARG_N_PREDICT", "--max-tokens", token_limit},
    {option, value, "-t,--threads", "LLAMA_ARG_THREADS", "--threads", unless_automatic},
    {fallback, value, "-tb,--threads-batch", nullptr, "--threads", unless_automatic},
    {option, value, "-np,--parallel", "LLAMA_ARG_N_PARALLEL", "--parallel", unless_automatic},
    {option, value, "-md,--model-draft,--spec-draft-model", "LLAMA_ARG_SPEC_DRAFT_MODEL", "--draft"},
    {option, value, "-hfd,-hfrd,--hf-repo-draft,--spec-draft-hf", "LLAMA_ARG_SPEC_DRAFT_HF_REPO", "--draft"},
    {option, value, "--lora,--lora-scaled", nullptr, "--lora"},
    {option, value, "--draft", "LLAMA_ARG_MODEL_DRAFT", "--draft", unless_count},
    {option, value, "-cram,--cache-ram", "LLAMA_ARG_CACHE_RAM", "--cache-memory", mebibytes},
    {option, nothing, "--no-cache-prompt", nullptr, "--cache-memory", zero},
    {option, value, "--slot-save-path", "LLAMA_ARG_SLOT_SAVE_PATH", "--cache-dir"},
    {option, value, "--temperature", "LLAMA_ARG_TEMPERATURE", "--temp"},
    {option, value, "--top-k", "LLAMA_ARG_TOP_K", "--top-k", top_k},
    {option, value, "--top-p", "LLAMA_ARG_TOP_P", "--top-p"},
    {option, value, "--min-p", "LLAMA_ARG_MIN_P", "--min-p"},
    {option, value, "--repeat-penalty", "LLAMA_ARG_REPEAT_PENALTY", "--repeat-penalty"},
    {option, value, "--presence-penalty", "LLAMA_ARG_PRESENCE_PENALTY", "--presence-penalty"},
    {option, value, "--frequency-penalty", "LLAMA_ARG_FREQUENCY_PENALTY", "--frequency-penalty"},
    {option, value, "-l", nullptr, "--logit-bias"},
    {option, value, "-jf", nullptr, "--json-schema-file"},
    {option, value, "--chat-template-file", "LLAMA_ARG_CHAT_TEMPLATE_FILE", "--chat-template-file"},
    {option, value, "--chat-template-kwargs", "LLAMA_ARG_CHAT_TEMPLATE_KWARGS", "--chat-template-kwargs"},
    {option, value, "-rea,--reasoning", "LLAMA_ARG_REASONING", "--reasoning"},
    {option, value, "--reasoning-effort", "LLAMA_ARG_REASONING_EFFORT", "--reasoning-effort"},
    {option, value, "--reasoning-budget", "LLAMA_ARG_THINK_BUDGET", "--reasoning-budget"},
    {option, nothing, "--log-verbose", nullptr, "--verbose"},
    {option, value, "--host", "LLAMA_ARG_HOST", "--host"},
    {option, value, "--port", "LLAMA_ARG_PORT", "--port"},
    {option, value, "--api-key", "LLAMA_API_KEY", "--api-key"},
    {option, value, "--api-key-file", "LLAMA_ARG_API_KEY_FILE", "--api-key-file"},
    {option, value, "-a,--alias", "LLAMA_ARG_ALIAS", "--alias"},
    {option, value, "--cors-origins", "LLAMA_ARG_CORS_ORIGINS", "--allow-origin"},
    {option, value, "--pooling", "LLAMA_ARG_POOLING", "--pooling"},
    {option, value, "--sleep-idle-seconds", nullptr, "--keep-alive"},

    // Graphics cards
    {option, value, "-ngl,--gpu-layers,--n-gpu-layers", "LLAMA_ARG_N_GPU_LAYERS", "--gpu-layers"},
    {option, value, "-dev,--device", "LLAMA_ARG_DEVICE", "--device"},
    {option, nothing, "-cmoe,--cpu-moe", nullptr, "--cpu-moe"},
    {ignored, value, "-ngld,--gpu-layers-draft,--n-gpu-layers-draft,"
                     "--spec-draft-ngl,-devd,--device-draft,-sm,--split-mode,-ts,"
                     "--tensor-split,-mg,--main-gpu,-ot,--override-tensor,-ncmoe,--n-cpu-moe,-ncffn,"
                     "--n-cpu-ffn,-fitt,--fit-target,-fitc,--fit-ctx,--moe-cache-mib"},
    {ignored, nothing, "-kvo,--kv-offload,-nkvo,--no-kv-offload,--op-offload,"
                       "--no-op-offload,--no-host,-bs,--backend-sampling,--no-mmproj-offload"},
    {ignored, maybe_switch, "-fa,--flash-attn,-fit,--fit,-co,--color,--log-colors"},

    // Speed and memory, which burro sees to itself
    {ignored, value, "-b,--batch-size,-ub,--ubatch-size,-C,--cpu-mask,-Cr,--cpu-range,-Cb,"
                     "--cpu-mask-batch,-Crb,--cpu-range-batch,--cpu-strict,--cpu-strict-batch,--prio,"
                     "--prio-batch,--poll,--poll-batch,--numa,-lm,--load-mode,-lzm,--lazy-mode,-dt,"
                     "--defrag-thold,--cache-reuse,-ctxcp,--ctx-checkpoints,--swa-checkpoints,-cms,"
                     "--checkpoint-min-step,-sps,--slot-prompt-similarity,--prompt-cache,--keep,"
                     "--threads-http,-to,--timeout,--sse-ping-interval,--models-max,-mla,-amb"},
    {ignored, nothing, "--mlock,--mmap,--no-mmap,-dio,--direct-io,--repack,-nr,--no-repack,-cb,"
                       "--cont-batching,-nocb,--no-cont-batching,-kvu,--kv-unified,-no-kvu,"
                       "--no-kv-unified,--swa-full,--warmup,--no-warmup,--cache-prompt,"
                       "--prompt-cache-all,--prompt-cache-ro,--cache-idle-slots,--no-cache-idle-slots,"
                       "--check-tensors,-fmoe,-no-fmoe,-rtr,--run-time-repack,--spec-default"},
    {ignored, value, "--draft-n,--draft-max,--draft-min,--draft-n-min,--draft-p-min,--spec-type,"
                     "--spec-draft-n-max,--spec-draft-n-min,--spec-draft-p-min,-td,--threads-draft,-cd,"
                     "--ctx-size-draft,-ctkd,--cache-type-k-draft,-ctvd,--cache-type-v-draft,"
                     "--spec-ngram-mod-n-min,--spec-ngram-mod-n-max,--spec-ngram-mod-n-match"},

    // What burro always does, and what is only shown
    {ignored, nothing, "--jinja,-e,--escape,-cnv,--conversation,-st,--single-turn,-i,--interactive,-if,"
                       "--interactive-first,-mli,--multiline-input,--simple-io,--no-context-shift,"
                       "--no-prefill-assistant,--no-skip-chat-parsing,"
                       "--no-mmproj,--no-mmproj-auto,--embedding,--embeddings,--rerank,--reranking,"
                       "--metrics,--props,--slots,--no-slots,--ui,--webui,--no-ui,--no-webui,"
                       "--models-autoload,--display-prompt,--no-display-prompt,--verbose-prompt,--perf,"
                       "--no-perf,--show-timings,--no-show-timings,--log-disable,--log-prefix,"
                       "--no-log-prefix,--log-timestamps,--no-log-timestamps"},
    {ignored, value, "--log-file,-lv,--verbosity,--log-verbosity,--tags"},

    // The details of samplers that are refused when they are turned on
    {ignored, value, "--xtc-threshold,--dry-base,--dry-allowed-length,--dry-penalty-last-n,"
                     "--dry-sequence-breaker,--dynatemp-exp,--mirostat-lr,--mirostat-ent,"
                     "--adaptive-decay"},

    {refused, value, "--xtc-probability,--dry-multiplier,--dynatemp-range,--mirostat", nullptr, "0"},
    {refused, value, "--typical,--typical-p,--tfs", nullptr, "1"},
    {refused, value, "--top-nsigma,--top-n-sigma,--adaptive-target", nullptr, "-1"},
    {refused, value, "--samplers,--sampler-seq,--sampling-seq,--control-vector,"
                     "--control-vector-scaled,--control-vector-layer-range,--override-kv,--image,"
                     "--audio,--video,--in-prefix,--in-suffix,-bf,--binary-file,-ser"},
    {refused, nothing, "--in-prefix-bos,-sp,--special,--spm-infill,--no-jinja"},
    {refused, value, "", "LLAMA_ARG_JINJA", llama_true_values},
    {refused, nothing, "--prefill-assistant", "LLAMA_ARG_PREFILL_ASSISTANT"},
    {refused, nothing, "--reasoning-preserve", "LLAMA_ARG_REASONING_PRESERVE"},
    {refused, nothing, "--context-shift", "LLAMA_ARG_CONTEXT_SHIFT"},
    {refused, nothing, "--skip-chat-parsing", "LLAMA_ARG_SKIP_CHAT_PARSING"},
    {refused, value, "-mm,--mmproj", "LLAMA_ARG_MMPROJ"},
    {refused, value, "-mmu,--mmproj-url", "LLAMA_ARG_MMPROJ_URL"},
    {refused, value, "--chat-template", "LLAMA_ARG_CHAT_TEMPLATE"},
    {refused, value, "--reasoning-format", "LLAMA_ARG_THINK", "auto,deepseek"},
    {refused, value, "--reasoning-budget-message", "LLAMA_ARG_THINK_BUDGET_MESSAGE"},
    {refused, value, "--embd-normalize", nullptr, "2"},
    {refused, value, "--rope-scaling", "LLAMA_ARG_ROPE_SCALING_TYPE"},
    {refused, value, "--rope-scale", "LLAMA_ARG_ROPE_SCALE"},
    {refused, value, "--rope-freq-base", "LLAMA_ARG_ROPE_FREQ_BASE", "0"},
    {refused, value, "--rope-freq-scale", "LLAMA_ARG_ROPE_FREQ_SCALE", "0"},
    {refused, value, "--yarn-orig-ctx", "LLAMA_ARG_YARN_ORIG_CTX", "0"},
    {refused, value, "--yarn-ext-factor", "LLAMA_ARG_YARN_EXT_FACTOR", "-1"},
    {refused, value, "--yarn-attn-factor", "LLAMA_ARG_YARN_ATTN_FACTOR", "-1"},
    {refused, value, "--yarn-beta-slow", "LLAMA_ARG_YARN_BETA_SLOW", "-1"},
    {refused, value, "--yarn-beta-fast", "LLAMA_ARG_YARN_BETA_FAST", "-1"},
    {refused, value, "-gan,--grp-attn-n", "LLAMA_ARG_GRP_ATTN_N", "1"},
    {refused, value, "-mu,--model-url", "LLAMA_ARG_MODEL_URL"},
    {refused, value, "-dr,--docker-repo", "LLAMA_ARG_DOCKER_REPO"},
    {refused, value, "--models-dir", "LLAMA_ARG_MODELS_DIR"},
    {refused, value, "--models-preset", "LLAMA_ARG_MODELS_PRESET"},
    {refused, value, "--rpc", "LLAMA_ARG_RPC"},
    {refused, value, "--api-prefix", "LLAMA_ARG_API_PREFIX"},
    {refused, value, "--path", "LLAMA_ARG_STATIC_PATH"},
    {refused, value, "--ssl-key-file", "LLAMA_ARG_SSL_KEY_FILE"},
    {refused, value, "--ssl-cert-file", "LLAMA_ARG_SSL_CERT_FILE"},
});
// clang-format on

}  // namespace
}  // namespace llama_table

std::span<const LlamaFlag> llama_flags() {
  return llama_table::flags;
}

}  // namespace burro::cli
