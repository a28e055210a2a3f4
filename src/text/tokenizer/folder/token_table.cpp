#include "text/tokenizer/folder/token_table.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"

namespace burro::tokenizer {
namespace {

// Some vocabularies leave ids unused, but a small file must not ask for a large table.
constexpr int64_t max_unused_ids = int64_t{1} << 18;

}  // namespace

TokenTable::TokenTable(int64_t count, std::string origin)
    : id_limit_(std::min(count + max_unused_ids, max_tokens)), origin_(std::move(origin)) {
  spellings_.reserve(std::min(count, max_tokens));
}

void TokenTable::put(int64_t id, std::string_view spelling, TokenKind kind) {
  if (id < 0 || id >= id_limit_) {
    fail("{}: the id {} of the token {} is out of range; the limits are {} ids, and {} unused",
         origin_, id, excerpt(spelling), max_tokens, max_unused_ids);
  }
  if (id >= std::ssize(spellings_)) {
    spellings_.resize(id + 1);
    kinds_.resize(id + 1, TokenKind::unused);
  }
  if (kinds_[id] != TokenKind::unused && spellings_[id] != spelling) {
    fail("{}: the tokens {} and {} both have the id {}", origin_, excerpt(spellings_[id]),
         excerpt(spelling), id);
  }
  spellings_[id] = spelling;
  kinds_[id] = kind;
}

Description TokenTable::finish(std::span<const ListedToken> listed) {
  std::map<int64_t, AddedToken> last_by_id;
  for (const ListedToken& token : listed) {
    put(token.id, token.content, token.is_special ? TokenKind::control : TokenKind::user_defined);
    last_by_id.insert_or_assign(token.id, token.options);
  }
  Description description{.origin = origin_,
                          .vocabulary = {std::move(spellings_), std::move(kinds_), origin_}};
  for (const auto& [id, options] : last_by_id) {
    description.added.push_back(options);
  }
  return description;
}

}  // namespace burro::tokenizer
