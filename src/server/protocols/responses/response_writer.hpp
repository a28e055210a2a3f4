#pragma once

#include <optional>
#include <string>

#include "server/call.hpp"
#include "server/protocols/responses/tools.hpp"
#include "server/reasoning_counter.hpp"

namespace burro::server::responses {

// Builds the response to a request. If that streams, each step is sent as an event, so the events
// add up to the same response.
class ResponseWriter {
 public:
  ResponseWriter(Call& call, const std::string& model, const Tools& tools);

  void begin();
  void add(const GenerationEvent& event);

  // A real event, since Codex does not count a comment as a sign of life.
  void heartbeat();

  // Ends the stream, or sends the whole response.
  void finish(int64_t prompt_tokens);

  // Ends the stream, if there is one.
  void report(const Failure& failure);

 private:
  enum class Item { reasoning, message, function_call, custom_call };

  void add_reply(const ReplyEvent& event);
  void add_text(Item kind, const std::string& text);
  void begin_call(const std::string& function);
  void begin_item(Item kind, const Json& item);
  void end_item(bool is_cut_off);
  void fill_item();
  void announce_end_of_item();
  Json text_part() const;
  Json& item() { return response_["output"].back(); }
  void send_about_item(const std::string& type, const Json& fields);
  void send(const std::string& type, const Json& fields);

  Call& call_;
  const Tools& tools_;
  bool streams_;
  Json response_;
  int64_t events_sent_ = 0;
  GenerationResult result_;
  ReasoningCounter reasoning_;

  // Of the last item, until it ends.
  std::optional<Item> open_kind_;
  std::string open_text_;
};

}  // namespace burro::server::responses
