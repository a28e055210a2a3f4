#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "blocks/settings.hpp"

namespace burro {

// What happens to a text before the model reads it.
struct SentenceInputs {
  std::optional<int64_t> max_tokens;
  bool lowers_case = false;
  bool pools_prompt = true;
  std::map<std::string, std::string> prompts;  // by name; one goes before the text
  std::string default_prompt;                  // a name, or empty
};

// A folder's config_sentence_transformers.json, or nothing.
Metadata read_sentence_settings(const Checkpoint& checkpoint);

// From either format; it keeps them for GGUF. `library` is from the function above.
SentenceInputs read_sentence_inputs(const Checkpoint& checkpoint, Settings& settings,
                                    const Metadata& library);

}  // namespace burro
