#include "server/protocols/anthropic/thinking.hpp"

#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "server/base64.hpp"

namespace burro::server::anthropic {
namespace {

// Tells a signature with text in it from a hash, and from one of Anthropic's.
constexpr std::string_view text_mark = "burro:";

}  // namespace

Thinking read_thinking(const JsonField& request) {
  const JsonField thinking = request["thinking"];
  const std::string type = thinking ? thinking["type"].text() : "disabled";
  if (type == "disabled" || type == "between_tools") {
    return Thinking::off;
  }
  if (type != "enabled" && type != "adaptive") {
    thinking["type"].refuse(R"("enabled", "adaptive", "between_tools" or "disabled")");
  }
  return thinking["display"].value == "omitted" ? Thinking::omitted : Thinking::shown;
}

std::string signature_for(const std::string& reasoning, Thinking thinking) {
  if (thinking == Thinking::omitted) {
    return std::string(text_mark) + to_base64(std::as_bytes(std::span(reasoning)));
  }
  return Hash().then(reasoning).hex();
}

std::string reasoning_in(const JsonField& block) {
  const std::string signature = block["signature"].text_or("");
  if (!signature.starts_with(text_mark)) {
    return block["thinking"].text();
  }
  const std::optional<std::string> text = from_base64(signature.substr(text_mark.size()));
  if (!text) {
    block["signature"].refuse("sent back unchanged");
  }
  return *text;
}

}  // namespace burro::server::anthropic
