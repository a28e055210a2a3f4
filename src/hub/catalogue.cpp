#include "hub/catalogue.hpp"

#include <array>

#include "base/letters.hpp"

namespace burro::hub {
namespace {

using enum Purpose;

constexpr std::string_view apache = "Apache-2.0";
constexpr bool latest = true;

// clang-format off
constexpr auto known_models = std::to_array<CatalogueEntry>({
    {"smollm2:135m", trial, "HuggingFaceTB/SmolLM2-135M-Instruct", "", 272, 1, apache},
    {"smollm2:360m", trial, "HuggingFaceTB/SmolLM2-360M-Instruct", "", 727, 1, apache, latest},

    {"qwen3:0.6b", chat, "Qwen/Qwen3-0.6B-GGUF", "Q8_0", 639, 1, apache},
    {"qwen3.5:2b", chat, "unsloth/Qwen3.5-2B-GGUF", "Q4_K_M", 1281, 1, apache},
    {"granite4:tiny-h", chat, "ibm-granite/granite-4.0-h-tiny-GGUF", "Q4_K_M", 4231, 0.22, apache, latest},
    {"gemma4:e2b", chat, "unsloth/gemma-4-E2B-it-GGUF", "Q4_K_M", 3107, 0.48, apache},
    {"qwen3:4b", chat, "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Q4_K_M", 2497, 1, apache, latest},
    {"gemma4:e4b", chat, "unsloth/gemma-4-E4B-it-GGUF", "Q4_K_M", 4977, 0.6, apache, latest},
    {"qwen3.5:4b", chat, "unsloth/Qwen3.5-4B-GGUF", "Q4_K_M", 2741, 1, apache, latest},
    {"qwen3.5:9b", chat, "unsloth/Qwen3.5-9B-GGUF", "Q4_K_M", 5681, 0.9, apache},
    {"gpt-oss:20b", chat, "ggml-org/gpt-oss-20b-GGUF", "MXFP4", 12110, 0.21, apache, latest},
    {"qwen3.5:35b", chat, "unsloth/Qwen3.5-35B-A3B-GGUF", "Q4_K_M", 22016, 0.12, apache},
    {"gpt-oss:120b", chat, "ggml-org/gpt-oss-120b-GGUF", "MXFP4", 63387, 0.06, apache},

    {"qwen2.5-coder:1.5b-base", code, "ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF", "Q8_0", 1647, 1, apache},
    {"qwen2.5-coder:7b", code, "bartowski/Qwen2.5-Coder-7B-Instruct-GGUF", "Q4_K_M", 4683, 0.93, apache, latest},
    {"qwen3-coder:30b", code, "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF", "Q4_K_M", 18557, 0.1, apache, latest},

    {"all-minilm:l6", embedding, "sentence-transformers/all-MiniLM-L6-v2", "", 92, 1, apache, latest},
    {"paraphrase-multilingual:l12", embedding, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "", 480, 1, apache, latest},
    {"qwen3-embedding:0.6b", embedding, "Qwen/Qwen3-Embedding-0.6B-GGUF", "Q8_0", 639, 1, apache, latest},

    {"ms-marco-minilm:l6", rerank, "cross-encoder/ms-marco-MiniLM-L6-v2", "", 92, 1, apache, latest},
    {"bge-reranker:v2-m3", rerank, "BAAI/bge-reranker-v2-m3", "", 2288, 1, apache, latest},
});
// clang-format on

}  // namespace

std::string_view to_string(Purpose purpose) {
  constexpr std::array names{"chat", "trial", "code", "embedding", "rerank"};
  return names.at(static_cast<size_t>(purpose));
}

std::span<const CatalogueEntry> catalogue() {
  return known_models;
}

const CatalogueEntry* find_in_catalogue(std::string_view name) {
  const std::string wanted = without_latest(in_lower_case(std::string(name)));
  for (const CatalogueEntry& entry : known_models) {
    const std::string_view family = entry.name.substr(0, entry.name.find(':'));
    if (entry.name == wanted || (entry.is_latest && family == wanted)) {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace burro::hub
