#include "formats/gguf_writer.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "formats/gguf_format.hpp"

namespace burro {
namespace {

using gguf::ValueType;
using Tensors = std::vector<std::pair<std::string, Weight>>;

constexpr int64_t bytes_per_step = int64_t{4} << 20;

// The specification says 64, but ggml keeps one of them for a closing zero.
constexpr size_t max_tensor_name_bytes = 63;

// A file with quantized tensors must state which version of the block formats they have.
constexpr const char* quantization_version_key = "general.quantization_version";
constexpr int64_t quantization_version = 2;

// Metadata holds lists of booleans and of bytes as integers, so the key decides.
std::optional<ValueType> narrow_element_type(std::string_view key) {
  if (key.ends_with(".attention.sliding_window_pattern") ||
      key.ends_with(".attention.recurrent_layers")) {
    return ValueType::boolean;
  }
  if (key == "tokenizer.ggml.precompiled_charsmap") {
    return ValueType::u8;
  }
  return std::nullopt;
}

class HeaderWriter {
 public:
  const std::string& bytes() const { return bytes_; }

  template <class Stored>
  void put(const Stored& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void put(const std::string& text) {
    put<uint64_t>(text.size());
    bytes_ += text;
  }

  void put_setting(const Metadata::Entry& entry) {
    put(entry.first);
    const auto* list = std::get_if<std::vector<int64_t>>(&entry.second);
    const std::optional<ValueType> narrow = narrow_element_type(entry.first);
    if (list != nullptr && narrow) {
      put_list<uint8_t>(*narrow, *list);
    } else {
      std::visit([this](const auto& value) { put_value(value); }, entry.second);
    }
  }

  void put_tensor(const std::string& name, const Weight& weight, int64_t offset) {
    const Shape& shape = weight.shape();
    const std::optional<uint32_t> type_id = gguf::type_id_of(weight.type());
    if (!type_id || shape.size() > gguf::max_dimensions) {
      fail("tensor {} is {} {}, which GGUF cannot hold", name, traits(weight.type()).name,
           to_string(shape));
    }
    if (name.size() > max_tensor_name_bytes) {
      fail("the name of tensor {} is longer than GGUF's {} bytes", name, max_tensor_name_bytes);
    }
    put(name);
    put<uint32_t>(shape.size());
    std::for_each(shape.rbegin(), shape.rend(), [this](int64_t size) { put(size); });
    put(*type_id);
    put(offset);
  }

 private:
  template <class Stored>
  void put_scalar(ValueType type, const Stored& value) {
    put(type);
    put(value);
  }

  template <class Stored, class Element>
  void put_list(ValueType type, const std::vector<Element>& list) {
    put(ValueType::array);
    put(type);
    put<uint64_t>(list.size());
    for (const Element& element : list) {
      put(static_cast<Stored>(element));
    }
  }

  void put_value(bool value) { put_scalar<uint8_t>(ValueType::boolean, value); }
  void put_value(double value) { put_scalar(ValueType::f32, static_cast<float>(value)); }
  void put_value(const std::string& value) { put_scalar(ValueType::string, value); }
  void put_value(const std::vector<double>& list) { put_list<float>(ValueType::f32, list); }

  void put_value(const std::vector<std::string>& list) {
    put_list<std::string>(ValueType::string, list);
  }

  void put_value(int64_t value) {
    if (std::in_range<uint32_t>(value)) {
      put_scalar<uint32_t>(ValueType::u32, value);
    } else if (std::in_range<int32_t>(value)) {
      put_scalar<int32_t>(ValueType::i32, value);
    } else {
      put_scalar(value < 0 ? ValueType::i64 : ValueType::u64, value);
    }
  }

  void put_value(const std::vector<int64_t>& list) {
    const auto fits = [](int64_t value) { return std::in_range<int32_t>(value); };
    if (std::all_of(list.begin(), list.end(), fits)) {
      put_list<int32_t>(ValueType::i32, list);
    } else {
      put_list<int64_t>(std::ranges::min(list) < 0 ? ValueType::i64 : ValueType::u64, list);
    }
  }

  std::string bytes_{gguf::magic};
};

bool is_portable(const Metadata::Entry& entry) {
  return entry.first != gguf::alignment_key && !entry.first.starts_with("split.");
}

bool has_blocks(const Tensors& tensors) {
  return std::ranges::any_of(
      tensors, [](const auto& tensor) { return traits(tensor.second.type()).block_elements > 1; });
}

void put_tensors(const Tensors& tensors, HeaderWriter& header) {
  std::set<std::string_view> names;
  int64_t offset = 0;
  for (const auto& [name, weight] : tensors) {
    if (!names.insert(name).second) {
      fail("a GGUF file cannot hold two tensors named {}", name);
    }
    header.put_tensor(name, weight, offset);
    offset += round_up(weight.bytes(), gguf::default_alignment);
  }
}

HeaderWriter make_header(const Metadata& settings, const Tensors& tensors) {
  const std::vector<Metadata::Entry>& entries = settings.entries();
  const bool adds_version =
      settings.lookup(quantization_version_key) == nullptr && has_blocks(tensors);
  HeaderWriter header;
  header.put(gguf::newest_version);
  header.put<uint64_t>(tensors.size());
  header.put<uint64_t>(std::count_if(entries.begin(), entries.end(), is_portable) +
                       (adds_version ? 1 : 0));
  for (const Metadata::Entry& entry : entries) {
    if (is_portable(entry)) {
      header.put_setting(entry);
    }
  }
  if (adds_version) {
    header.put_setting({quantization_version_key, quantization_version});
  }
  put_tensors(tensors, header);
  return header;
}

void pad(AtomicFile& file) {
  const int64_t size = file.bytes_written();
  file.write(std::string(round_up(size, gguf::default_alignment) - size, '\0'));
}

void write_rows(const Weight& weight, AtomicFile& file, FunctionRef<void(int64_t)> count_bytes) {
  if (weight.bytes() == 0) {
    return;
  }
  const int64_t rows_per_step = divide_rounding_up(bytes_per_step, weight.row_bytes());
  std::vector<std::byte> scratch;
  for (int64_t first = 0; first < weight.rows(); first += rows_per_step) {
    const int64_t count = std::min(rows_per_step, weight.rows() - first);
    file.write(weight.read_rows(first, count, scratch));
    weight.release_rows(first, count);
    count_bytes(count * weight.row_bytes());
  }
}

}  // namespace

int64_t gguf_file_bytes(const Metadata& settings, const Tensors& tensors) {
  int64_t bytes =
      round_up(std::ssize(make_header(settings, tensors).bytes()), gguf::default_alignment);
  for (const auto& [name, weight] : tensors) {
    bytes += round_up(weight.bytes(), gguf::default_alignment);
  }
  return bytes;
}

void write_gguf(const std::filesystem::path& path, const Metadata& settings, const Tensors& tensors,
                FunctionRef<void(int64_t bytes)> progress) {
  AtomicFile file(path);
  file.write(make_header(settings, tensors).bytes());
  pad(file);
  for (const auto& [name, weight] : tensors) {
    write_rows(weight, file, progress);
    pad(file);
  }
  file.commit();
}

}  // namespace burro
