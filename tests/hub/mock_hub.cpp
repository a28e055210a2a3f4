#include "mock_hub.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <cstring>

#include "base/text_file.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;

constexpr size_t entries_per_page = 3;
constexpr std::string_view former_name = "org/former";

bool is_weights(const std::string& path) {
  return path.ends_with(".safetensors") || path.ends_with(".gguf");
}

std::string hex_digest(const EVP_MD* algorithm, const std::string& bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), &length, algorithm, nullptr);
  return fmt::format("{:02x}", fmt::join(digest.data(), digest.data() + length, ""));
}

std::string tree_entry(const std::string& path, const std::string& content) {
  const std::string lfs = fmt::format(R"(,"lfs":{{"oid":"{}"}})", blob_name(path, content));
  return fmt::format(R"({{"type":"file","path":"{}","size":{},"oid":"{}"{}}})", path,
                     content.size(), blob_name("", content), is_weights(path) ? lfs : "");
}

HttpReply send_range(const HttpRequest& request, const std::string& content) {
  if (!request.headers.contains("Range")) {
    return {200, content};
  }
  const std::string asked = request.headers.at("Range").substr(std::strlen("bytes="));
  const size_t first = std::stoul(asked);
  const size_t last =
      asked.ends_with('-') ? content.size() - 1 : std::stoul(asked.substr(asked.find('-') + 1));
  const std::string range = fmt::format("bytes {}-{}/{}", first, last, content.size());
  return {206, content.substr(first, last + 1 - first), {{"Content-Range", range}}};
}

std::string with_escaped_spaces(const std::string& path) {
  std::string escaped;
  for (const char letter : path) {
    escaped += letter == ' ' ? "%20" : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

std::string blob_name(const std::string& path, const std::string& content) {
  if (is_weights(path)) {
    return hex_digest(EVP_sha256(), content);
  }
  return hex_digest(EVP_sha1(), fmt::format("blob {}{}{}", content.size(), '\0', content));
}

MockHub::MockHub() {
  settings.cache = cache.path();
  settings.endpoint = hub_.url();
  settings.first_retry_delay = std::chrono::milliseconds(1);
}

void MockHub::publish(const Files& files, char digit) {
  const std::lock_guard lock(mutex_);
  files_ = files;
  commit_ = std::string(40, digit);
}

void MockHub::spoil(const std::string& part, int times, const Fault& fault) {
  const std::lock_guard lock(mutex_);
  for (int time = 0; time < times; ++time) {
    faults_.emplace(part, fault);
  }
}

std::vector<HttpRequest> MockHub::requests(const std::string& part) {
  const std::lock_guard lock(mutex_);
  std::vector<HttpRequest> found = requests_;
  std::erase_if(found, [&](const HttpRequest& request) {
    return request.target.find(part) == std::string::npos;
  });
  return found;
}

fs::path MockHub::locate(const std::string& quant, const hub::LocateOptions& options) const {
  return hub::locate_in_hub({"org/model", quant}, options, settings);
}

Files MockHub::files_in(const fs::path& snapshot) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(snapshot)) {
    if (!entry.is_directory()) {
      files[entry.path().lexically_relative(snapshot)] = read_bytes(entry.path());
    }
  }
  return files;
}

HttpReply MockHub::handle(const HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  requests_.push_back(request);
  HttpReply reply = route(request);
  for (auto fault = faults_.begin(); fault != faults_.end(); ++fault) {
    if (request.target.find(fault->first) != std::string::npos) {
      fault->second(reply);
      faults_.erase(fault);
      break;
    }
  }
  return reply;
}

HttpReply MockHub::route(const HttpRequest& request) const {
  const std::string& target = request.target;
  if (const size_t place = target.find(former_name); place != std::string::npos) {
    const std::string moved = std::string(target).replace(place, former_name.size(), "org/model");
    return {307, "Temporary Redirect", {{"Location", moved}}};
  }
  if (target == "/api/models/org/model/revision/main") {
    return {200, fmt::format(R"({{"id":"org/model","sha":"{}"}})", commit_)};
  }
  if (target.starts_with("/api/models/org/model/tree/" + commit_ + "?recursive=true")) {
    const bool has_cursor = target.find("&cursor=") != std::string::npos;
    return list(has_cursor ? std::stoul(target.substr(target.rfind('=') + 1)) : 0);
  }
  for (const auto& [path, content] : files_) {
    const std::string name = with_escaped_spaces(path);
    const bool is_asked = target == fmt::format("/org/model/resolve/{}/{}", commit_, name);
    if (is_asked && is_weights(path)) {
      return {302,
              "Found. Redirecting",
              {{"Location", storage_.url() + "/storage/" + name},
               {"X-Linked-Etag", fmt::format("\"{}\"", blob_name(path, content))},
               {"X-Linked-Size", std::to_string(content.size())}}};
    }
    if (is_asked || target == "/storage/" + name) {
      return send_range(request, content);
    }
  }
  return {404, "Not found"};
}

HttpReply MockHub::list(size_t first) const {
  std::vector<std::string> entries{R"({"type":"directory","path":"onnx","size":0,"oid":""})"};
  for (const auto& [path, content] : files_) {
    entries.push_back(tree_entry(path, content));
  }
  const size_t end = std::min(first + entries_per_page, entries.size());
  HttpReply reply{
      200, fmt::format("[{}]", fmt::join(entries.data() + first, entries.data() + end, ","))};
  if (end < entries.size()) {
    // As from a mirror, the link names a server other than the one that was asked.
    reply.headers["Link"] = fmt::format("<{}/storage/tree?recursive=true&cursor={}>; rel=\"next\"",
                                        storage_.url(), end);
  }
  return reply;
}

}  // namespace burro::testing
