#include "cli/arguments/server_address.hpp"

#include "base/environment.hpp"
#include "cli/arguments/options.hpp"

namespace burro::cli {
namespace {

constexpr int64_t ollama_port = 11434;
constexpr std::string_view scheme_end = "://";

ServerAddress parse_address(std::string text) {
  ServerAddress address{.port = ollama_port};
  if (const size_t end = text.find(scheme_end); end != std::string::npos) {
    address.scheme = text.substr(0, end);
    text.erase(0, end + scheme_end.size());
  }
  if (address.scheme != "http" && address.scheme != "https") {
    throw UsageError(fmt::format("'{}' is not http or https", address.scheme));
  }
  text = text.substr(0, text.find('/'));
  const size_t colon = text.rfind(':');
  if (colon != std::string::npos && (colon == text.find(':') || text[colon - 1] == ']')) {
    address.port = parse_integer(text.substr(colon + 1), 0, max_port);
    text.resize(colon);
  }
  std::erase_if(text, [](char character) { return character == '[' || character == ']'; });
  address.host = text.empty() ? address.host : text;
  return address;
}

}  // namespace

std::string ServerAddress::url() const {
  const std::string named = host == "0.0.0.0" || host.empty() ? "127.0.0.1"
                            : host == "::" || host == "[::]"  ? "::1"
                                                              : host;
  const bool needs_brackets = named.find(':') != std::string::npos && !named.starts_with('[');
  return fmt::format("{}://{}:{}", scheme, needs_brackets ? "[" + named + "]" : named, port);
}

ServerAddress default_server_address() {
  const std::optional<std::string> text = variable({"OLLAMA_HOST"});
  try {
    return text ? parse_address(*text) : ServerAddress();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("OLLAMA_HOST: {}", error.what()));
  }
}

}  // namespace burro::cli
