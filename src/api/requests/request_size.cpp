#include "api/requests/request_size.hpp"

#include "base/error.hpp"
#include "base/units.hpp"

namespace burro {
namespace {

// Most of it is the JSON of the response.
constexpr int64_t bytes_per_log_probability = 512;

constexpr int64_t max_request_bytes = max_log_probabilities * bytes_per_log_probability;

int64_t bytes_of(const GenerationSettings& settings) {
  size_t bytes = std::span(settings.sampling.logit_biases).size_bytes();
  for (const std::string& stop : settings.stop_strings) {
    bytes += sizeof(std::string) + stop.size();
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

void check_request_size(const Completion& completion, int64_t prompts, int64_t prompt_tokens) {
  const GenerationSettings& settings = completion.settings;
  const int64_t scores = settings.prompt_alternatives ? *settings.prompt_alternatives + 1 : 0;
  const int64_t per_token = int64_t{sizeof(Token)} + scores * bytes_per_log_probability;
  const int64_t bytes =
      completion.choices * (prompts * bytes_of(settings) + prompt_tokens * per_token);
  if (bytes > max_request_bytes) {
    fail(
        "the request needs {} of memory, and the limit is {}; ask for fewer choices, prompts or "
        "log-probabilities at once",
        format_bytes(bytes), format_bytes(max_request_bytes));
  }
}

}  // namespace burro
