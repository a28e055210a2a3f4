#include "formats/npy_reader.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "formats/npy.hpp"
#include "formats/tensor_table.hpp"
#include "formats/zip.hpp"
#include "tensor/unaligned.hpp"

namespace burro {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t version_bytes = 2;

// The header is a Python dictionary with three keys.
class HeaderReader {
 public:
  HeaderReader(std::string_view text, std::string_view origin) : text_(text), origin_(origin) {}

  std::string_view type() const {
    const std::string_view value = after("descr");
    if (value.starts_with('[')) {
      fail("{} holds records, but an array of numbers is needed", origin_);
    }
    return value.substr(1, value.find(value.front(), 1) - 1);
  }

  bool is_column_major() const { return after("fortran_order").starts_with("True"); }

  Shape shape() const {
    std::string_view list = after("shape");
    list = list.substr(0, list.find(')'));
    Shape shape;
    // Python 2 wrote an L after each number.
    for (size_t start = 0; (start = list.find_first_not_of("(, L", start)) != list.npos;) {
      const auto [end, error] = std::from_chars(&list[start], list.end(), shape.emplace_back());
      if (error != std::errc()) {
        fail("{} is damaged: its shape is not a list of numbers", origin_);
      }
      start = end - list.data();
    }
    return shape;
  }

 private:
  std::string_view after(std::string_view key) const {
    const size_t colon = text_.find(':', text_.find(key));
    const size_t start = colon == text_.npos ? colon : text_.find_first_not_of(' ', colon + 1);
    if (start == text_.npos) {
      fail("{} is damaged: its header has no {}", origin_, key);
    }
    return text_.substr(start);
  }

  std::string_view text_;
  std::string_view origin_;
};

struct StoredType {
  ElementType type;
  bool is_big_endian;
  bool is_unsigned;  // but read as the signed type of its size
};

StoredType parse_type(std::string_view text, std::string_view origin) {
  const bool is_big_endian = text.starts_with('>');
  std::string code(text.substr(std::min(text.find_first_not_of("<>|="), text.size())));
  if (code.starts_with('O')) {
    fail("{} holds pickled Python objects, which are never read; save an array of numbers", origin);
  }
  const bool is_unsigned = code.starts_with('u') && code != "u1";
  if (is_unsigned) {
    code.front() = 'i';
  }
  for (const auto& [type, known] : npy_types) {
    if (code == known) {
      return {type, is_big_endian, is_unsigned};
    }
  }
  fail("{} holds neither floats, integers nor booleans", origin);
}

// Leaves `content` at the values.
std::string_view take_header(std::string_view& content, std::string_view origin) {
  const size_t start = magic.size() + version_bytes;
  if (!content.starts_with(magic) || content.size() < start + sizeof(uint32_t)) {
    fail("{} is not a NumPy file{}", origin,
         content.starts_with('\x80') ? ", but a pickle, which is never read" : "");
  }
  const bool is_first_version = content[magic.size()] == 1;
  const auto* field = reinterpret_cast<const std::byte*>(&content[start]);
  const size_t length =
      is_first_version ? load_unaligned<uint16_t>(field) : load_unaligned<uint32_t>(field);
  content.remove_prefix(start + (is_first_version ? sizeof(uint16_t) : sizeof(uint32_t)));
  if (content.size() < length) {
    fail("{} is truncated: it ends inside its header", origin);
  }
  const std::string_view header = content.substr(0, length);
  content.remove_prefix(length);
  return header;
}

Array widened(const Array& array, std::string_view origin) {
  const int bits = 8 * traits(array.type).block_bytes;
  Shape values = array.view().values<int64_t>();
  for (int64_t& value : values) {
    if (value < 0 && array.type == ElementType::i64) {
      fail("{} has a value that does not fit int64", origin);
    }
    value += value < 0 ? int64_t{1} << bits : 0;
  }
  return Array::of(ElementType::i64, array.shape, values);
}

}  // namespace

Array parse_npy(std::string_view content, std::string_view origin) {
  const HeaderReader header(take_header(content, origin), origin);
  const auto [type, is_big_endian, is_unsigned] = parse_type(header.type(), origin);
  const Shape shape = header.shape();
  const int64_t count = checked_element_count(shape);
  if (std::ssize(content) < byte_size(type, count)) {
    fail("{} is truncated: it is too short for {} {}", origin, array_type_name(type),
         to_string(shape));
  }
  std::string swapped;
  if (is_big_endian) {
    swapped = content;
    for (int64_t index = 0; index < count; ++index) {
      std::reverse(&swapped[byte_size(type, index)], &swapped[byte_size(type, index + 1)]);
    }
    content = swapped;
  }
  Layout layout = Layout::dense(shape);
  if (header.is_column_major()) {
    const Shape strides = Layout::dense({shape.rbegin(), shape.rend()}).strides;
    layout.strides.assign(strides.rbegin(), strides.rend());
  }
  Array array(type, shape);
  copy_elements({type, reinterpret_cast<const std::byte*>(content.data()), layout},
                array.view().elements(), 0, count);
  return is_unsigned ? widened(array, origin) : array;
}

Array read_npy(const std::filesystem::path& path) {
  const MappedFile file(path);
  reject_lfs_pointer(path, text_of(file));
  return parse_npy(text_of(file), path.native());
}

std::map<std::string, Array> read_npz(const std::filesystem::path& path) {
  constexpr std::string_view suffix = ".npy";
  std::map<std::string, Array> arrays;
  for_each_zip_entry(path, [&](std::string_view name, std::string_view content) {
    Array array = parse_npy(content, fmt::format("{} in {}", name, path.string()));
    name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
    arrays.insert_or_assign(std::string(name), std::move(array));
  });
  return arrays;
}

}  // namespace burro
