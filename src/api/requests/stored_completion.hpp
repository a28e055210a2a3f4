#pragma once

#include "api/requests/prompter.hpp"
#include "formats/checkpoint.hpp"
#include "hub/store.hpp"

namespace burro {

// The model's sampling defaults, with what Ollama stores for it laid over them: parameters and a
// system prompt. The seed is random unless one is stored. Like any recommendation of a model's, a
// parameter that cannot be followed gets a warning.
Completion stored_completion(const Checkpoint& checkpoint, const hub::StoredModel& stored);

// The same for a further answer, with no file read and no warning repeated.
Completion with_fresh_seed(Completion completion, const hub::StoredModel& stored);

}  // namespace burro
