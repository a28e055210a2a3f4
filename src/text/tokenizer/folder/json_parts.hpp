#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/folder/json_value.hpp"
#include "text/tokenizer/folder/settings.hpp"

// The parts of tokenizer.json.
namespace burro::tokenizer {

// A description with the vocabulary, the added tokens and the model.
Description read_json_model(const JsonValue& model, std::span<const ListedToken> listed,
                            const std::string& origin);

// Adds the normalizer, the pre_tokenizer and the decoder.
void read_json_steps(const JsonValue& root, Description& description);

Frames read_json_frames(const JsonValue& root, const Vocabulary& vocabulary);

// Opens every Sequence, whose steps are under `list_key`.
std::vector<JsonValue> steps_of(const JsonValue& step, std::string_view list_key);

}  // namespace burro::tokenizer
