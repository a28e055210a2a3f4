#include "api/service/recent_prompts.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "engine/state/sequence.hpp"

namespace burro {
namespace {

constexpr size_t kept_prompts = 8;
constexpr int64_t shown_tokens = 12;

std::string excerpt(std::span<const Token> tokens, int64_t begin, int64_t end,
                    const Tokenizer& tokenizer) {
  std::string text;
  for (int64_t index = std::max<int64_t>(begin, 0); index < std::min(end, std::ssize(tokens));
       ++index) {
    text += tokenizer.bytes(tokens[index]);
  }
  return text;
}

}  // namespace

void RecentPrompts::add(std::vector<Token> prompt, const Tokenizer& tokenizer) {
  const std::lock_guard lock(mutex_);
  const auto shared_with = [&](const auto& earlier) { return common_length(earlier, prompt); };
  const auto nearest = std::ranges::max_element(prompts_, {}, shared_with);
  if (nearest != prompts_.end()) {
    const int64_t shared = shared_with(*nearest);
    if (shared == std::ssize(*nearest)) {
      prompts_.erase(nearest);
    } else if (shared < std::ssize(prompt)) {
      log::debug(R"(the prompt leaves an earlier one at token {} of {}: after "{}" comes "{}", )"
                 R"(in place of "{}")",
                 shared, prompt.size(), excerpt(prompt, shared - shown_tokens, shared, tokenizer),
                 excerpt(prompt, shared, shared + shown_tokens, tokenizer),
                 excerpt(*nearest, shared, shared + shown_tokens, tokenizer));
    }
  }
  prompts_.push_front(std::move(prompt));
  prompts_.resize(std::min(prompts_.size(), kept_prompts));
}

}  // namespace burro
