#include <algorithm>
#include <optional>

#include "text/tokenizer/folder/json_parts.hpp"

namespace burro::tokenizer {
namespace {

// Published models have at most three token types.
constexpr int64_t max_type = 255;

// Published frames have at most about ten parts, but a part can name a long list many times.
constexpr size_t max_frame_parts = 4096;

Token read_token(const JsonValue& id, const Vocabulary& vocabulary) {
  if (!vocabulary.contains(id.integer())) {
    id.reject(fmt::format("of the post_processor holds {}, which is no token", id.integer()));
  }
  return static_cast<Token>(id.integer());
}

int32_t read_type(const JsonValue& item) {
  const JsonValue type = item["type_id"];
  if (!type.is_null() && (type.integer() < 0 || type.integer() > max_type)) {
    type.reject(fmt::format("of the post_processor must be 0 to {}", max_type));
  }
  return type.is_null() ? 0 : static_cast<int32_t>(type.integer());
}

Frame read_frame(const JsonValue& step, bool is_pair, const Vocabulary& vocabulary) {
  const JsonValue items = step[is_pair ? "pair" : "single"];
  Frame frame;
  items.for_each_element([&](const JsonValue& item) {
    if (const JsonValue text = item["Sequence"]; !text.is_null()) {
      const bool is_first = text["id"].string() == "A";
      frame.push_back({is_first ? FramePart::first_text : FramePart::second_text, read_type(text)});
      return;
    }
    const JsonValue special = item["SpecialToken"];
    step["special_tokens"][special["id"].string()]["ids"].for_each_element(
        [&](const JsonValue& id) {
          frame.push_back({read_token(id, vocabulary), read_type(special)});
        });
    if (frame.size() > max_frame_parts) {
      items.reject(fmt::format("has more than the limit of {} tokens", max_frame_parts));
    }
  });
  const auto count = [&](Token text) {
    return std::count_if(frame.begin(), frame.end(),
                         [text](FramePart part) { return part.token == text; });
  };
  if (count(FramePart::first_text) != 1 || count(FramePart::second_text) != (is_pair ? 1 : 0)) {
    items.reject("of the post_processor must hold each text once");
  }
  return frame;
}

Frames read_template(const JsonValue& step, const Vocabulary& vocabulary) {
  Frames frames{.single = read_frame(step, false, vocabulary)};
  if (!step["pair"].is_null()) {
    frames.pair = read_frame(step, true, vocabulary);
  }
  return frames;
}

Frames read_processor(const JsonValue& step, const Vocabulary& vocabulary) {
  const std::string_view type = step["type"].string();
  if (type == "TemplateProcessing") {
    return read_template(step, vocabulary);
  }
  if (type != "BertProcessing" && type != "RobertaProcessing") {
    step["type"].refuse("post_processor");
  }
  UsualFrame frame{.opening = read_token(step["cls"].pair()[1], vocabulary),
                   .closing = read_token(step["sep"].pair()[1], vocabulary)};
  if (type == "BertProcessing") {
    frame.second_type = 1;
  } else {
    frame.separator = frame.closing;
  }
  return frame.frames();
}

}  // namespace

Frames read_json_frames(const JsonValue& root, const Vocabulary& vocabulary) {
  std::optional<Frames> found;
  for (const JsonValue& step : steps_of(root["post_processor"], "processors")) {
    if (step["type"].string() == "ByteLevel") {
      continue;  // it changes only offsets
    }
    if (found) {
      root["post_processor"].reject("adds tokens in more than one step, which is not supported");
    }
    found = read_processor(step, vocabulary);
  }
  Frames frames = found.value_or(Frames());
  if (const JsonValue truncation = root["truncation"]; !truncation.is_null()) {
    frames.truncates_left = truncation["direction"].string_or("Right") == "Left";
  }
  return frames;
}

}  // namespace burro::tokenizer
