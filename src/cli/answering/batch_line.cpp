#include "cli/answering/batch_line.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "formats/json_lines.hpp"

namespace burro::cli {
namespace {

using Json = nlohmann::ordered_json;

// OpenAI's batch files wrap each request. Returns whether its "prompt" is to be continued as it is.
bool unwrap(Json& request) {
  if (!request.contains("body")) {
    return false;
  }
  const Json url = request.value("url", Json("/v1/chat/completions"));
  if (url != "/v1/chat/completions" && url != "/v1/completions") {
    fail(R"("url" must be "/v1/chat/completions" or "/v1/completions")");
  }
  request = Json(request["body"]);
  return true;
}

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

BatchLine::BatchLine(Answerer& answerer, std::string_view text) : answerer_(answerer) {
  try {
    submit(text);
  } catch (const Error& error) {
    choices_.clear();
    refusal_ = error.what();
  }
}

void BatchLine::submit(std::string_view text) {
  Json request = parse_json_line(text, "the request");
  for (const char* field : {"id", "custom_id"}) {
    if (request.contains(field)) {
      id_field_ = field;
      id_ = request[field].dump();
      request.erase(field);
    }
  }
  const bool is_raw = unwrap(request);
  Completion completion = answerer_.default_completion();
  read_completion(request, completion);
  if (const auto* prompt = std::get_if<std::string>(&completion.input);
      prompt != nullptr && !is_raw) {
    completion.input = answerer_.input_for({}, *prompt);
  }
  is_chat_ = std::holds_alternative<ChatRequest>(completion.input);

  std::vector<Request> requests = answerer_.requests_for(completion);
  prompt_tokens_ = std::ssize(requests.front().prompt);
  for (Request& one : requests) {
    one.listener = choices_.emplace_back(std::make_shared<Choice>());
  }
  const int64_t context = context_needed_by(requests);
  if (answerer_.model().narrower_cache_for(context)) {
    answerer_.scheduler().finish_all();
    answerer_.model().fit_cache_to(context);
  }
  answerer_.scheduler().submit(std::move(requests));
}

bool BatchLine::is_finished() const {
  return std::ranges::all_of(choices_,
                             [](const auto& choice) { return choice->result.has_value(); });
}

std::string BatchLine::error() const {
  for (const auto& choice : choices_) {
    if (choice->result->failure) {
      return message_of(choice->result->failure);
    }
  }
  return refusal_;
}

std::string BatchLine::result() const {
  Json json;
  if (!id_.empty()) {
    json[id_field_] = Json::parse(id_);
  }
  if (const std::string message = error(); !message.empty()) {
    json["error"] = {{"message", message}};
  } else {
    int64_t generated = 0;
    for (int index = 0; index < std::ssize(choices_); ++index) {
      json["choices"].push_back(choices_[index]->to_json(index, is_chat_, answerer_.tokenizer()));
      generated += choices_[index]->result->generated_tokens;
    }
    json["usage"] = {{"prompt_tokens", prompt_tokens_},
                     {"cached_tokens", choices_.front()->result->reused_tokens},
                     {"completion_tokens", generated}};
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace burro::cli
