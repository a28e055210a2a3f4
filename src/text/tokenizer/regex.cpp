#include "text/tokenizer/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <new>
#include <optional>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/patterns.hpp"
#include "text/tokenizer/unicode_versions.hpp"
#include "text/tokenizer/vocabulary.hpp"

namespace burro::tokenizer {
namespace {

// Published patterns pass over a text a few times and need next to no stack. These limits stop a
// pattern that backtracks without end.
constexpr size_t steps_per_search = size_t{1} << 20;
constexpr size_t steps_per_byte = 64;
constexpr size_t first_stack_bytes = size_t{32} << 10;
constexpr size_t max_stack_bytes = size_t{64} << 20;

constexpr char stand_in_for_invalid_byte = '\x1A';

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// What a search writes to. Each thread has its own.
struct Scratch {
  Owned<pcre2_match_data> match{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  Owned<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owned<pcre2_jit_stack> stack{pcre2_jit_stack_create(first_stack_bytes, max_stack_bytes, nullptr),
                               pcre2_jit_stack_free};

  Scratch() {
    if (!match || !context) {
      throw std::bad_alloc();
    }
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }
};

struct Match {
  size_t begin;
  size_t end;
};

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

std::string describe_error(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// Valid UTF-8 with the same offsets as `text`, so PCRE2 need not check it on every search.
std::string matchable(std::string_view text) {
  std::string subject;
  subject.reserve(text.size());
  while (!text.empty()) {
    const utf8::Character character = utf8::first_character(text);
    if (character.status == utf8::Status::valid) {
      utf8::append(subject, stand_in_for_matching(character.code));
    } else {
      subject.append(character.length, stand_in_for_invalid_byte);
    }
    text.remove_prefix(character.length);
  }
  return subject;
}

Owned<pcre2_code> compile(std::string_view pattern) {
  const std::string translated = to_pcre2_dialect(pattern);
  const Owned<pcre2_compile_context> context(pcre2_compile_context_create(nullptr),
                                             pcre2_compile_context_free);
  if (!context) {
    throw std::bad_alloc();
  }
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_LF);
  int error = 0;
  PCRE2_SIZE offset = 0;
  Owned<pcre2_code> code(
      pcre2_compile(code_units(translated), translated.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &offset, context.get()),
      pcre2_code_free);
  if (!code) {
    fail("the pattern {} is not valid: {}", excerpt(pattern), describe_error(error));
  }
  // Where there is no JIT, PCRE2 interprets the pattern instead.
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  return code;
}

}  // namespace

struct Regex::Program {
  explicit Program(std::string_view source) : pattern(source), code(compile(source)) {}

  std::optional<Match> search(std::string_view subject, size_t from, uint32_t options) const {
    thread_local const Scratch scratch;
    const size_t steps = steps_per_search + steps_per_byte * subject.size();
    pcre2_set_match_limit(scratch.context.get(),
                          std::min<size_t>(steps, std::numeric_limits<uint32_t>::max()));
    const int result =
        pcre2_match(code.get(), code_units(subject), subject.size(), from,
                    options | PCRE2_NO_UTF_CHECK, scratch.match.get(), scratch.context.get());
    if (result == PCRE2_ERROR_NOMATCH) {
      return std::nullopt;
    }
    if (result < 0) {
      fail("the tokenizer's pattern {} cannot handle this text: {}", excerpt(pattern),
           describe_error(result));
    }
    const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(scratch.match.get());
    return Match{offsets[0], offsets[1]};
  }

  std::string pattern;
  Owned<pcre2_code> code;
};

Regex::Regex(std::string_view pattern) : program_(std::make_shared<Program>(pattern)) {}

void Regex::partition(std::string_view text,
                      FunctionRef<void(std::string_view, bool)> visit) const {
  const std::string copy = is_ascii(text) ? std::string() : matchable(text);
  const std::string_view subject = copy.empty() ? text : copy;
  size_t done = 0;
  uint32_t options = 0;
  while (done < text.size()) {
    const std::optional<Match> match = program_->search(subject, done, options);
    if (!match) {
      visit(text.substr(done), false);
      return;
    }
    if (match->begin > done) {
      visit(text.substr(done, match->begin - done), false);
    }
    visit(text.substr(match->begin, match->end - match->begin), true);
    done = match->end;
    options = PCRE2_NOTEMPTY_ATSTART;
  }
}

}  // namespace burro::tokenizer
