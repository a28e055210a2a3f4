#include "hub/settings.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <utility>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text_file.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

// The length of the $NAME or ${NAME} that starts `text`, and the name.
std::pair<size_t, std::string> read_reference(const std::string& text) {
  if (const size_t end = text.find('}'); text.starts_with("${") && end != std::string::npos) {
    return {end + 1, text.substr(2, end - 2)};
  }
  const auto is_of_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  const std::string name(text.begin() + 1,
                         std::find_if_not(text.begin() + 1, text.end(), is_of_name));
  return {name.size() + 1, name};
}

// A Dockerfile or a service's unit leaves $HOME in a value, and huggingface_hub fills it in.
std::optional<fs::path> expanded_path(std::initializer_list<const char*> names) {
  const std::optional<fs::path> path = path_variable(names);
  if (!path) {
    return std::nullopt;
  }
  std::string text = path->string();
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const auto [length, name] = read_reference(text.substr(at));
    const char* value = std::getenv(name.c_str());
    const std::string replacement = value != nullptr ? value : text.substr(at, length);
    text.replace(at, length, replacement);
    at += replacement.size();
  }
  return text;
}

std::optional<fs::path> find_hub_home() {
  if (auto folder = expanded_path({"HF_HOME"})) {
    return folder;
  }
  if (const auto caches = expanded_path({"XDG_CACHE_HOME"})) {
    return *caches / "huggingface";
  }
  if (const auto home = path_variable({"HOME"})) {
    return *home / ".cache/huggingface";
  }
  return std::nullopt;
}

// The token goes into a header, where a line break would start another.
std::string clean_token(const std::string& text, const std::string& source) {
  constexpr const char* white_space = " \t\r\n";
  std::string token = text.substr(0, text.find_last_not_of(white_space) + 1);
  token.erase(0, token.find_first_not_of(white_space));
  const auto is_visible = [](unsigned char letter) { return std::isgraph(letter) != 0; };
  if (!std::all_of(token.begin(), token.end(), is_visible)) {
    fail("{} must hold one access token and nothing else", source);
  }
  return token;
}

std::string find_token() {
  const std::string given = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}).value_or("");
  if (std::string token = clean_token(given, "HF_TOKEN"); !token.empty()) {
    return token;
  }
  const std::optional<fs::path> home = find_hub_home();
  const fs::path file = expanded_path({"HF_TOKEN_PATH"}).value_or(home ? *home / "token" : "");
  // In a shared HF_HOME, the token may be another user's and not ours to read.
  const bool is_readable = ::access(file.c_str(), R_OK) == 0;
  return is_readable ? clean_token(read_text(file), file.string()) : "";
}

std::string clean_endpoint(const std::string& endpoint) {
  if (!endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
    fail("HF_ENDPOINT is {}, but must start with https:// or http://", endpoint);
  }
  return endpoint.substr(0, endpoint.find_last_not_of('/') + 1);
}

bool is_true(const std::string& value) {
  constexpr std::array spellings{"1", "on", "yes", "true"};
  return std::any_of(spellings.begin(), spellings.end(), [&](const char* spelling) {
    return ::strcasecmp(value.c_str(), spelling) == 0;
  });
}

std::chrono::seconds parse_timeout(const std::string& text) {
  int seconds = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || seconds <= 0) {
    fail("HF_HUB_DOWNLOAD_TIMEOUT is {}, but must be a whole number of seconds above 0", text);
  }
  return std::chrono::seconds(seconds);
}

}  // namespace

std::optional<fs::path> find_cache_folder() {
  if (auto folder = expanded_path({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})) {
    return folder;
  }
  const std::optional<fs::path> home = find_hub_home();
  return home ? std::optional(*home / "hub") : std::nullopt;
}

fs::path require_cache_folder() {
  const std::optional<fs::path> folder = find_cache_folder();
  if (!folder) {
    fail("there is no folder for downloaded models, since HOME is not set; set HF_HOME");
  }
  return *folder;
}

Settings Settings::from_environment() {
  Settings settings;
  settings.cache = require_cache_folder();
  settings.endpoint = clean_endpoint(variable({"HF_ENDPOINT"}).value_or(settings.endpoint));
  if (!is_true(variable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"}).value_or(""))) {
    settings.token = find_token();
  }
  settings.certificate_file = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"}).value_or("");
  settings.certificate_folder = variable({"SSL_CERT_DIR"}).value_or("");
  settings.offline = is_true(variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}).value_or(""));
  if (const auto timeout = variable({"HF_HUB_DOWNLOAD_TIMEOUT"}); timeout && *timeout != "0") {
    settings.stall_timeout = parse_timeout(*timeout);
  }
  return settings;
}

}  // namespace burro::hub
