#include "formats/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/arithmetic.hpp"
#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "formats/json.hpp"
#include "formats/tensor_table.hpp"
#include "tensor/unaligned.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr uint64_t max_header_bytes = 100'000'000;  // the format's own limit
constexpr size_t max_dimensions = 32;
constexpr const char* notes_key = "__metadata__";

// The JSON that follows its own length at the start of the file.
std::string_view header_of(const MappedFile& file) {
  const std::string_view content = text_of(file);
  reject_lfs_pointer(file.path(), content);
  if (content.size() >= sizeof(uint64_t)) {
    const auto length = load_unaligned<uint64_t>(file.bytes().data());
    if (length > max_header_bytes) {
      fail("{} is not a safetensors file, whose header has at most {} MB; download it again",
           file.path().string(), max_header_bytes / 1'000'000);
    }
    if (length <= content.size() - sizeof(length)) {
      return content.substr(sizeof(length), length);
    }
  }
  fail("{} is truncated: it ends inside its header; download it again", file.path().string());
}

// Null unless `object` is one and has the member.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

bool is_list_of_sizes(const Json& list, size_t fewest, size_t most) {
  return list.is_array() && list.size() >= fewest && list.size() <= most &&
         std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_number_unsigned));
}

TensorClaim read_claim(const fs::path& path, const std::string& name, const Json& entry) {
  check_name(name, path);
  const Json& dtype = member(entry, "dtype");
  const Json& shape = member(entry, "shape");
  const Json& range = member(entry, "data_offsets");
  if (!dtype.is_string() || !is_list_of_sizes(shape, 0, max_dimensions) ||
      !is_list_of_sizes(range, 2, 2)) {
    fail(
        "{} is corrupt: tensor {} lacks a valid dtype, shape or data_offsets; a shape has up to {} "
        "dimensions",
        path.string(), name, max_dimensions);
  }
  const auto type_name = dtype.get<std::string>();
  check_name(type_name, path);
  const std::optional<ElementType> type = find_element_type(type_name);
  if (!type || traits(*type).name != type_name || traits(*type).block_elements > 1) {
    fail(
        "{}: tensor {} has the unsupported type {}; use the F32, F16 or BF16 model, or a GGUF file",
        path.string(), name, type_name);
  }
  TensorClaim claim{name, *type, shape.get<Shape>(), range[0].get<uint64_t>()};
  // A product that wraps around passes here, and is caught with the other impossible shapes.
  uint64_t bytes = traits(*type).block_bytes;
  for (const int64_t size : claim.shape) {
    bytes *= size;
  }
  if (range[1].get<uint64_t>() - claim.offset != bytes) {
    fail("{} is corrupt: the data_offsets of tensor {} do not match {} {}", path.string(), name,
         type_name, to_string(claim.shape));
  }
  return claim;
}

bool is_map_of_strings(const Json& value) {
  return value.is_object() &&
         std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string));
}

// The format allows no padding. `claims` are known to fit and not to overlap.
void check_no_gaps(const fs::path& path, const std::vector<TensorClaim>& claims,
                   int64_t data_bytes) {
  for (const TensorClaim& claim : claims) {
    data_bytes -= byte_size(claim.type, element_count(claim.shape));
  }
  if (data_bytes != 0) {
    fail("{} is corrupt: no tensor accounts for {} of it; download it again", path.string(),
         format_bytes(data_bytes));
  }
}

// With the widest elements first, every tensor is aligned although nothing is padded.
std::vector<std::pair<std::string, Weight>> in_aligned_order(
    const std::map<std::string, Weight, std::less<>>& tensors) {
  std::vector<std::pair<std::string, Weight>> ordered(tensors.begin(), tensors.end());
  std::stable_sort(ordered.begin(), ordered.end(), [](const auto& one, const auto& other) {
    return traits(one.second.type()).block_bytes > traits(other.second.type()).block_bytes;
  });
  return ordered;
}

// Judged by the name alone, since a Hugging Face cache links every file to another folder.
bool stays_inside(const fs::path& name) {
  return !name.empty() && name.is_relative() &&
         std::find(name.begin(), name.end(), "..") == name.end();
}

// The shard of each tensor.
std::map<std::string, fs::path> read_homes(const fs::path& index_path) {
  const Json index = read_json(index_path);
  const Json& weight_map = member(index, "weight_map");
  if (!is_map_of_strings(weight_map)) {
    fail("{} lacks a weight_map from tensor names to file names", index_path.string());
  }
  std::map<std::string, fs::path> homes;
  for (const auto& entry : weight_map.items()) {
    const auto name = entry.value().get<std::string>();
    check_name(entry.key(), index_path);
    check_name(name, index_path);
    if (!stays_inside(name)) {
      fail("{} names the shard \"{}\", which is not inside its folder", index_path.string(), name);
    }
    homes.emplace(entry.key(), index_path.parent_path() / name);
  }
  return homes;
}

// Of a tensor that several shards hold, the index says which one counts.
void add_shard(const fs::path& shard, const std::map<std::string, fs::path>& homes,
               Checkpoint& checkpoint) {
  std::error_code ignored;
  if (!fs::exists(shard, ignored)) {
    fail("the shard {} is missing; download it into that folder", shard.string());
  }
  Checkpoint part{};
  read_safetensors(shard, part);
  for (auto& [name, weight] : part.tensors) {
    const auto home = homes.find(name);
    if (!checkpoint.tensors.contains(name) || (home != homes.end() && home->second == shard)) {
      checkpoint.tensors.insert_or_assign(name, std::move(weight));
    }
  }
}

}  // namespace

void read_safetensors(const fs::path& path, Checkpoint& checkpoint) {
  const auto file = std::make_shared<const MappedFile>(path);
  const std::string_view text = header_of(*file);
  const Json header = parse_json(text, fmt::format("the header of {}", path.string()));
  if (!header.is_object()) {
    fail("{} is corrupt: its header is not a JSON object", path.string());
  }
  if (const Json& notes = member(header, notes_key);
      !notes.is_null() && !is_map_of_strings(notes)) {
    fail("{} is corrupt: its {} holds something other than strings", path.string(), notes_key);
  }
  std::vector<TensorClaim> claims;
  for (const auto& entry : header.items()) {
    if (entry.key() != notes_key) {
      claims.push_back(read_claim(path, entry.key(), entry.value()));
    }
  }
  const auto data_start = static_cast<int64_t>(sizeof(uint64_t) + text.size());
  add_tensors(file, data_start, claims, checkpoint);
  check_no_gaps(path, claims, std::ssize(file->bytes()) - data_start);
}

void write_safetensors(const fs::path& path,
                       const std::map<std::string, Weight, std::less<>>& tensors) {
  const auto ordered = in_aligned_order(tensors);
  Json header{{notes_key, {{"format", "pt"}}}};
  int64_t offset = 0;
  for (const auto& [name, weight] : ordered) {
    header[name] = {{"dtype", traits(weight.type()).name},
                    {"shape", weight.shape()},
                    {"data_offsets", {offset, offset + weight.bytes()}}};
    offset += weight.bytes();
  }
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), sizeof(uint64_t)), ' ');
  AtomicFile file(path);
  file.write(bytes_of(uint64_t{text.size()}));
  file.write(text);
  std::vector<std::byte> scratch;
  for (const auto& [name, weight] : ordered) {
    file.write(weight.read_rows(0, weight.rows(), scratch));
  }
  file.commit();
}

void read_safetensors_shards(const fs::path& index_path, Checkpoint& checkpoint) {
  const std::map<std::string, fs::path> homes = read_homes(index_path);
  std::set<fs::path> shards;
  for (const auto& [name, shard] : homes) {
    if (shards.insert(shard).second) {
      add_shard(shard, homes, checkpoint);
    }
  }
  for (const auto& [name, shard] : homes) {
    if (!checkpoint.tensors.contains(name)) {
      fail("{} lists tensor {} in {}, but it is not there; download the model again",
           index_path.string(), name, shard.filename().string());
    }
  }
}

}  // namespace burro
