#pragma once

#include <filesystem>

#include "text/tokenizer/description.hpp"
#include "text/tokenizer/folder/settings.hpp"

// The files that hold a vocabulary. The settings' listed tokens extend and override their own.
namespace burro::tokenizer {

Description read_tokenizer_json(const std::filesystem::path& path, const FolderSettings& settings);

// BERT's vocab.txt: a token on each line. `model` is config.json.
Description read_bert_vocabulary(const std::filesystem::path& path, const FolderSettings& settings,
                                 const Metadata& model);

// RWKV's: on each line an id, a Python literal and the number of its bytes.
Description read_rwkv_vocabulary(const std::filesystem::path& path, const FolderSettings& settings);

}  // namespace burro::tokenizer
