#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "server/call.hpp"
#include "server/protocols/anthropic/thinking.hpp"
#include "server/reasoning_counter.hpp"

namespace burro::server::anthropic {

// Builds the message that answers a request. If that streams, each step is sent as an event, so the
// events add up to the same message.
class MessageWriter {
 public:
  MessageWriter(Call& call, const std::string& model, int64_t prompt_tokens);

  // The result ends the stream, or sends the whole message.
  void add(const GenerationEvent& event);

  void ping();

 private:
  using Kind = ReplyEvent::Kind;

  void add_reply(const ReplyEvent& event);
  void add_reasoning(const std::string& text);
  void finish(const GenerationResult& result);
  void begin_block(Kind kind, const Json& block);
  void extend_block(const char* delta_type, const char* field, const std::string& text);
  void end_block(bool is_cut_off);
  Json describe_stop(const GenerationResult& result) const;
  Json usage(const GenerationResult& result) const;
  void send(const char* type, const Json& fields);

  Call& call_;
  bool streams_;
  Thinking thinking_;
  int64_t prompt_tokens_;
  ReasoningCounter reasoning_;
  Json message_;
  bool has_calls_ = false;

  // Of the last block, until it ends.
  std::optional<Kind> open_kind_;
  std::string open_text_;
};

}  // namespace burro::server::anthropic
