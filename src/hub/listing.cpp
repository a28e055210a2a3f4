#include "hub/listing.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "formats/json.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr size_t sha1_digits = 40;
constexpr size_t sha256_digits = 64;
constexpr int64_t max_file_bytes = int64_t{1} << 44;
constexpr int listing_format = 1;

bool is_hash(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// In quotes and with control characters escaped, so that an error stays one line.
std::string printable(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void check_path(const std::string& text, const std::string& source) {
  const fs::path path = text;
  const auto is_name = [](const fs::path& step) {
    return !step.empty() && step != "/" && step != "." && step != "..";
  };
  if (text.empty() || text.find('\0') != std::string::npos ||
      !std::all_of(path.begin(), path.end(), is_name)) {
    fail("{} names a file outside the repository: {}", source, printable(text));
  }
}

void add_checked(Listing& listing, const std::string& path, const RemoteFile& file,
                 const std::string& source) {
  check_path(path, source);
  // The hub lists a gated repository to anyone, but with stars in place of these hashes.
  if (file.lfs_hash.starts_with('*')) {
    fail("{} is gated; ask for access on the model's page and set HF_TOKEN to a token that has it",
         source);
  }
  const bool has_hashes = is_hash(file.git_hash, sha1_digits) &&
                          (!file.is_large() || is_hash(file.lfs_hash, sha256_digits));
  if (!has_hashes || file.size < 0 || file.size > max_file_bytes) {
    fail("{} has no valid hash and size for {}", source, printable(path));
  }
  listing[path] = file;
}

// Turns a missing key or a wrong type into an error that names `source`.
template <class Reader>
auto read_fields(const std::string& source, const Reader& reader) {
  try {
    return reader();
  } catch (const Json::exception& error) {
    fail("{} does not have the expected form: {}", source, error.what());
  }
}

std::string optional_text(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<std::string>() : "";
}

RemoteFile from_tree_entry(const Json& entry) {
  return {.size = entry.at("size").get<int64_t>(),
          .git_hash = entry.at("oid").get<std::string>(),
          .lfs_hash = entry.contains("lfs") ? optional_text(entry.at("lfs"), "oid") : "",
          .xet_hash = optional_text(entry, "xetHash")};
}

RemoteFile from_stored_entry(const Json& entry) {
  return {.size = entry.at("size").get<int64_t>(),
          .git_hash = entry.at("blob_id").get<std::string>(),
          .lfs_hash = optional_text(entry, "lfs_sha256"),
          .xet_hash = optional_text(entry, "xet_hash")};
}

Json to_stored_entry(const RemoteFile& file) {
  Json entry{{"size", file.size}, {"blob_id", file.git_hash}};
  if (file.is_large()) {
    entry["lfs_sha256"] = file.lfs_hash;
    entry["lfs_size"] = file.size;
  }
  if (!file.xet_hash.empty()) {
    entry["xet_hash"] = file.xet_hash;
  }
  return entry;
}

}  // namespace

bool is_commit(std::string_view text) {
  return is_hash(text, sha1_digits);
}

std::string parse_commit(std::string_view json, const std::string& source) {
  std::string commit =
      read_fields(source, [&] { return parse_json(json, source).at("sha").get<std::string>(); });
  if (!is_commit(commit)) {
    fail("{} gives {} as its commit, which is no Git hash", source, printable(commit));
  }
  return commit;
}

Listing parse_tree_page(std::string_view json, const std::string& source) {
  return read_fields(source, [&] {
    const Json page = parse_json(json, source);
    Listing listing;
    for (const Json& entry : page.get_ref<const Json::array_t&>()) {
      if (entry.at("type") == "file") {
        add_checked(listing, entry.at("path").get<std::string>(), from_tree_entry(entry), source);
      }
    }
    return listing;
  });
}

Listing read_listing(const fs::path& file) {
  return read_fields(file, [&] {
    const Json document = read_json(file);
    if (document.at("format_version") != listing_format) {
      fail("{} has a newer format", file.string());
    }
    Listing listing;
    for (const auto& [path, entry] : document.at("files").get_ref<const Json::object_t&>()) {
      add_checked(listing, path, from_stored_entry(entry), file);
    }
    return listing;
  });
}

void write_listing(const fs::path& file, const Listing& listing) {
  Json::object_t files;
  for (const auto& [path, entry] : listing) {
    files.emplace_back(path, to_stored_entry(entry));
  }
  AtomicFile output(file);
  output.write(Json{{"format_version", listing_format}, {"files", files}}.dump(1));
  output.commit();
}

std::set<std::string> read_shard_names(const fs::path& index) {
  return read_fields(index, [&] {
    const Json document = read_json(index);
    std::set<std::string> shards;
    for (const Json& shard : document.at("weight_map")) {
      shards.insert(shard.get<std::string>());
    }
    for (const std::string& shard : shards) {
      check_path(shard, index);
    }
    return shards;
  });
}

}  // namespace burro::hub
