#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/metadata.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/gguf/keys.hpp"

// Keys that several kinds of tokenizer share.
namespace burro::tokenizer {

// For a tokenizer that cannot be written.
[[noreturn]] void refuse_export(const Description& description, std::string_view what);

// Fails if the flag is set, for one that this kind of tokenizer does not implement.
void refuse_flag(const Metadata& metadata, const char* key);

void check_one_per_token(const Metadata& metadata, const char* key, size_t entries, size_t tokens);

std::optional<Token> read_id(const Metadata& metadata, const char* key,
                             const Vocabulary& vocabulary);

// Fills in a token that the file has no id for.
void default_to_spelling(std::optional<Token>& token, std::string_view spelling,
                         const Vocabulary& vocabulary);

// The unknown token of a model that cannot do without one.
Token required_unknown(const Description& description);

std::vector<double> read_scores(const Metadata& metadata, const Vocabulary& vocabulary);

std::optional<PrefixScheme> read_prefix_scheme(const Metadata& metadata);
void write_prefix_scheme(PrefixScheme scheme, Metadata& metadata);

// Appends the normalizers NFC and Lowercase if the file asks for them.
void read_nfc_and_case(const Metadata& metadata, bool nfc_by_default, Description& description);

// Returns the normalizers that are left when NFC is taken out.
std::vector<NormalizerStep> write_nfc(const Description& description, bool by_default,
                                      Metadata& metadata);

}  // namespace burro::tokenizer
