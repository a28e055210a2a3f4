#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "engine/perplexity.hpp"
#include "toolchain/gguf_model.hpp"

// The texts that tools calibrate, train and measure on.
namespace burro {

using ScoredTexts = std::vector<ScoredText>;
using Windows = std::vector<std::vector<Token>>;

constexpr int64_t usual_window = 512;

// A file whose name ends in .jsonl, .ndjson or .json has an object on each line, with "messages",
// with "prompt" and "completion", or with "text". The targets are the assistant's turns, the
// completion, or all of the text. Any other file is one plain text.
//
// Plain text is cut into windows of `context` tokens, or the usual size. The other kinds are never
// cut: one that is longer than `context`, or than the model's own, is an error with its line.
ScoredTexts read_texts(const std::filesystem::path& path, const GgufModel& model,
                       std::optional<int64_t> context = std::nullopt);

// Takes `count` texts, evenly spread, out of `texts`.
ScoredTexts take_spread(ScoredTexts& texts, int64_t count);

// The same for as many as have about `tokens` in all.
ScoredTexts take_tokens(ScoredTexts& texts, int64_t tokens);

int64_t token_count(const ScoredTexts& texts);
int64_t longest_of(const ScoredTexts& texts);

// Their tokens, in pieces no longer than `window`.
Windows windows_of(const ScoredTexts& texts, int64_t window);

}  // namespace burro
