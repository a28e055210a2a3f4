#include "formats/gguf_reader.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/text_file.hpp"
#include "tensor/unaligned.hpp"

namespace burro::gguf {
namespace {

constexpr int64_t max_alignment = int64_t{1} << 30;
constexpr int64_t alignment_step = 8;
constexpr size_t max_key_bytes = 65535;  // the format's own limit

// Says what a file that lacks the magic is instead.
[[noreturn]] void reject_other_file(const MappedFile& file) {
  const std::string_view content = text_of(file);
  const std::string path = file.path().string();
  reject_lfs_pointer(file.path(), content);
  if (content.empty()) {
    fail("{} is empty; download it again", path);
  }
  if (content.starts_with("lmgg") || content.starts_with("fmgg") || content.starts_with("tjgg")) {
    fail("{} is in the GGML format that GGUF replaced; get a GGUF file of this model", path);
  }
  if (content.starts_with('<')) {
    fail("{} is a web page, not a GGUF file; download the file itself", path);
  }
  fail("{} is not a GGUF file; a model is a GGUF file or a Hugging Face folder", path);
}

MetadataValue from_unsigned(uint64_t value) {
  if (value > std::numeric_limits<int64_t>::max()) {
    return static_cast<double>(value);
  }
  return static_cast<int64_t>(value);
}

}  // namespace

Reader::Reader(const std::filesystem::path& path)
    : file_(std::make_shared<MappedFile>(path)), settings_(path.string()) {
  read_magic_and_version();
  tensor_count_ = read<uint64_t>();
  const auto setting_count = read<uint64_t>();
  for (uint64_t index = 0; index < setting_count; ++index) {
    read_setting();
  }
  read_alignment();
  file_->release(file_->bytes().first(position_));
}

void Reader::read_tensors(Checkpoint& checkpoint) {
  if (tensor_count_ > max_tensors) {
    reject(fmt::format("it claims {} tensors, and the limit is {}", tensor_count_, max_tensors));
  }
  std::vector<TensorClaim> claims;
  while (claims.size() < tensor_count_) {
    claims.push_back(read_tensor_claim());
  }
  add_tensors(file_, round_up(position_, alignment_), claims, checkpoint);
}

void Reader::read_magic_and_version() {
  if (!text_of(*file_).starts_with(magic)) {
    reject_other_file(*file_);
  }
  take(magic.size());
  const auto version = read<uint32_t>();
  const bool is_in_last_byte = version != 0 && version << 8 == 0;
  if (is_in_last_byte) {
    fail("{} is a big-endian GGUF file; get the little-endian one", file_->path().string());
  }
  if (version < oldest_version || version > newest_version) {
    fail("{} is GGUF v{}, but only v{} and v{} can be read; convert the model again",
         file_->path().string(), version, oldest_version, newest_version);
  }
}

void Reader::read_setting() {
  std::string key = read_name(max_key_bytes);
  if (key.empty()) {
    reject("a setting has no name");
  }
  if (settings_.lookup(key) != nullptr) {
    reject(fmt::format("it sets \"{}\" twice", key));
  }
  const auto type = read<ValueType>();
  if (type == ValueType::array) {
    read_list(key, 1);
  } else {
    settings_.set(std::move(key), read_scalar(type));
  }
}

void Reader::read_alignment() {
  alignment_ = settings_.find<int64_t>(alignment_key).value_or(default_alignment);
  // The specification allows the first, and ggml the second.
  const bool is_allowed =
      alignment_ % alignment_step == 0 || std::has_single_bit<uint64_t>(alignment_);
  if (alignment_ > max_alignment || alignment_ < 1 || !is_allowed) {
    reject(fmt::format("{} is {}, not a multiple of {} or a power of two, up to {}", alignment_key,
                       alignment_, alignment_step, max_alignment));
  }
}

MetadataValue Reader::read_scalar(ValueType type) {
  switch (type) {
    case ValueType::u8:
      return int64_t{read<uint8_t>()};
    case ValueType::i8:
      return int64_t{read<int8_t>()};
    case ValueType::u16:
      return int64_t{read<uint16_t>()};
    case ValueType::i16:
      return int64_t{read<int16_t>()};
    case ValueType::u32:
      return int64_t{read<uint32_t>()};
    case ValueType::i32:
      return int64_t{read<int32_t>()};
    case ValueType::u64:
      return from_unsigned(read<uint64_t>());
    case ValueType::i64:
      return read<int64_t>();
    case ValueType::f32:
      return double{read<float>()};
    case ValueType::f64:
      return read<double>();
    case ValueType::boolean:
      return read<uint8_t>() != 0;
    case ValueType::string:
      return std::string(read_string());
    default:
      reject(fmt::format("a setting has the unknown type {}", static_cast<uint32_t>(type)));
  }
}

void Reader::read_list(const std::string& key, int depth) {
  const auto type = read<ValueType>();
  const auto count = read<uint64_t>();
  if (count > max_list_elements - list_elements_ || depth > max_list_depth) {
    reject(fmt::format("{} exceeds the limit for lists, {} elements in {} levels", key,
                       max_list_elements, max_list_depth));
  }
  list_elements_ += count;
  if (type == ValueType::array) {
    for (uint64_t index = 0; index < count; ++index) {
      read_list(fmt::format("{}.{}", key, index), depth + 1);
    }
  } else if (type == ValueType::string) {
    settings_.set(key, read_elements<std::string>(type, count));
  } else if (type == ValueType::f32 || type == ValueType::f64) {
    settings_.set(key, read_elements<double>(type, count));
  } else {
    // A list of U64 keeps its bits, so hashes and seeds survive.
    settings_.set(key,
                  read_elements<int64_t>(type == ValueType::u64 ? ValueType::i64 : type, count));
  }
}

// The list grows as it is read, so a false count allocates nothing.
template <class Element>
std::vector<Element> Reader::read_elements(ValueType type, uint64_t count) {
  std::vector<Element> list;
  while (list.size() < count) {
    MetadataValue value = read_scalar(type);
    if (const bool* flag = std::get_if<bool>(&value)) {
      value = int64_t{*flag};
    }
    list.push_back(std::get<Element>(std::move(value)));
  }
  return list;
}

TensorClaim Reader::read_tensor_claim() {
  std::string name = read_name(max_name_bytes);
  const auto dimensions = read<uint32_t>();
  if (dimensions > max_dimensions) {
    reject(fmt::format("tensor {} has {} dimensions, and the limit is {}", name, dimensions,
                       max_dimensions));
  }
  Shape shape(dimensions);
  std::generate(shape.rbegin(), shape.rend(), [this] { return read<int64_t>(); });
  const auto type_id = read<uint32_t>();
  const std::optional<ElementType> type = element_type_of(type_id);
  if (!type) {
    fail("{}: tensor {} has the unsupported type {}; use a Q4_K_M, Q6_K or Q8_0 file of this model",
         file_->path().string(), name, describe_foreign_type(type_id));
  }
  const auto offset = read<uint64_t>();
  if (offset % alignment_ != 0) {
    reject(fmt::format("tensor {} is not aligned to {} bytes", name, alignment_));
  }
  return {std::move(name), *type, std::move(shape), offset};
}

std::string Reader::read_name(size_t most_bytes) {
  const std::string_view name = read_string();
  check_name(name, file_->path(), most_bytes);
  return std::string(name);
}

std::string_view Reader::read_string() {
  return take(read<uint64_t>());
}

std::string_view Reader::take(uint64_t bytes) {
  if (bytes > max_header_bytes - position_) {
    reject(fmt::format("its header runs past the limit of {} MiB", max_header_bytes >> 20));
  }
  if (bytes > file_->bytes().size() - position_) {
    fail("{} is truncated: it ends inside its header; download it again", file_->path().string());
  }
  position_ += bytes;
  return text_of(*file_).substr(position_ - bytes, bytes);
}

template <class T>
T Reader::read() {
  return load_unaligned<T>(reinterpret_cast<const std::byte*>(take(sizeof(T)).data()));
}

void Reader::reject(std::string_view problem) const {
  fail("{} is corrupt: {}", file_->path().string(), problem);
}

}  // namespace burro::gguf
