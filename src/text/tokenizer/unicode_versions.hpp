#pragma once

// Token ids must not depend on the Unicode version of the system's libraries. Hugging Face's
// tokenizers match patterns by Unicode 16 and normalize by Unicode 9, so burro does the same.
namespace burro::tokenizer {

// The character that PCRE2 is shown in place of `code`. It is `code` itself, unless a PCRE2 that
// knows only Unicode 14 puts that in the wrong class; then it is one of the same UTF-8 length.
char32_t stand_in_for_matching(char32_t code);

// The same for BERT's steps, which know control characters, accents and punctuation by Unicode 8.
char32_t stand_in_for_bert(char32_t code);

// The lower case of a capital, or else `code`. Hugging Face's tokenizers take it from Unicode 17.
char32_t lower_case_of(char32_t code);

// The character to show utf8proc when it looks for the ends of graphemes, which follow Unicode 17.
char32_t stand_in_for_graphemes(char32_t code);

// Whether normalization leaves `code` alone, whatever utf8proc would do with it.
bool is_exempt_from_normalization(char32_t code);

}  // namespace burro::tokenizer
