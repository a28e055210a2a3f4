#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "api/service/infill.hpp"
#include "server/protocols/llama_server/handlers.hpp"
#include "server/protocols/llama_server/line_limits.hpp"
#include "server/protocols/openai/figures.hpp"
#include "server/protocols/openai/prompts.hpp"
#include "server/protocols/openai/response.hpp"

namespace burro::server::llama_server {
namespace {

using openai::Prompt;

// llama.cpp's -1, which its /props shows without a sign.
constexpr int64_t random_seed = UINT32_MAX;

const char* stop_type(StopReason reason) {
  if (reason == StopReason::end_token) {
    return "eos";
  }
  return reason == StopReason::stop_string ? "word" : "limit";
}

LineLimits read_line_limits(const JsonField& request) {
  const JsonField indentation = request["n_indent"];
  const JsonField milliseconds = request["t_max_predict_ms"];
  return {indentation ? indentation.integer(0, INT32_MAX) : 0,
          milliseconds ? milliseconds.number(-1, INT32_MAX) / 1000.0 : 0};
}

// Each path is keys with slashes between them.
Json only_fields(const Json& json, std::span<const std::string> paths) {
  Json chosen = Json::object();
  for (const std::string& path : paths) {
    const Json* value = &json;
    for (size_t begin = 0; begin <= path.size();) {
      const size_t end = std::min(path.find('/', begin), path.size());
      value = &JsonField{"", *value}[path.substr(begin, end - begin)].value;
      begin = end + 1;
    }
    if (!value->is_null()) {
      chosen[path] = *value;
    }
  }
  return chosen;
}

// What has come of one choice. In a stream, `content` and `tokens` hold what is not yet sent.
struct Answer {
  LineLimits limits;
  std::string content;
  std::vector<TokenReport> tokens;
  int64_t generated = 0;
  bool has_new_line = false;
  openai::ProgressMeter meter;
  Stopwatch since_first_token;
  std::optional<GenerationResult> result;
};

class Response {
 public:
  Response(Call& call, std::shared_ptr<ServedModel> model, Completion completion,
           std::vector<Prompt> prompts)
      : call_(call),
        model_(std::move(model)),
        completion_(std::move(completion)),
        prompts_(std::move(prompts)),
        streams_(call.request()["stream"].flag_or(false)),
        streams_progress_(streams_ && call.request()["return_progress"].flag_or(false)),
        returns_tokens_(streams_ || call.request()["return_tokens"].flag_or(false)) {
    for (const JsonField& field : call.request()["response_fields"].items()) {
      wanted_fields_.push_back(field.text());
    }
  }

  void send() {
    std::vector<Request> requests = openai::requests_for(*model_, completion_, prompts_);
    answers_.assign(requests.size(), {read_line_limits(call_.request())});
    follow(call_.generate(model_, std::move(requests)));
    if (!streams_) {
      Json list = Json::array();
      for (int index = 0; index < std::ssize(answers_); ++index) {
        list.push_back(last_piece(index));
      }
      call_.reply(list.size() == 1 ? list.front() : list);
    }
  }

 private:
  struct AllEnded {};

  // Leaving early cancels the choices that a line limit has ended.
  void follow(Generation generation) {
    const auto heartbeat = [&] {
      if (streams_) {
        openai::send_heartbeat(call_);
      }
    };
    heartbeat();  // so that the headers go at once
    try {
      call_.follow(
          generation, [&](const GenerationEvent& event) { take(event); }, heartbeat);
    } catch (const AllEnded&) {
      return;
    }
  }

  void take(const GenerationEvent& event) {
    if (!answers_[event.choice].result) {
      std::visit([&](const auto& what) { take(event.choice, what); }, event.what);
    }
  }

  void take(int index, const PromptProgress& progress) {
    answers_[index].meter.note(progress);
    if (streams_progress_) {
      Json json = piece(index);
      json["prompt_progress"] = answers_[index].meter.to_json();
      call_.send_event(json);
    }
  }

  void take(int index, const TokenReport& report) {
    Answer& answer = answers_[index];
    if (!report.is_prompt) {
      answer.since_first_token = answer.generated++ == 0 ? Stopwatch() : answer.since_first_token;
      answer.tokens.push_back(report);
    }
  }

  void take(int index, const ReplyEvent& event) {
    Answer& answer = answers_[index];
    const double seconds = answer.since_first_token.seconds();
    answer.content += answer.limits.push(event.text, seconds);
    answer.has_new_line = answer.has_new_line || event.text.find('\n') != std::string::npos;
    if (streams_) {
      call_.send_event(piece(index));
    }
    if (answer.limits.is_reached()) {
      const int64_t cached = answer.meter.cached();
      take(index, GenerationResult{.reason = StopReason::token_limit,
                                   .reused_tokens = cached,
                                   .computed_tokens = std::ssize(prompt(index)) - cached,
                                   .generated_tokens = answer.generated,
                                   .prompt_seconds = answer.meter.seconds(),
                                   .decode_seconds = seconds});
    }
  }

  void take(int index, const GenerationResult& result) {
    answers_[index].result = result;
    if (streams_) {
      call_.send_event(last_piece(index));
    }
    if (++ended_ == answers_.size()) {
      throw AllEnded();
    }
  }

  const std::vector<Token>& prompt(int index) const {
    return prompts_[index / completion_.choices].tokens;
  }

  Json piece(int index) {
    Answer& answer = answers_[index];
    const std::vector<TokenReport> reports = std::exchange(answer.tokens, {});
    Json json{{"index", index},
              {"content", std::exchange(answer.content, {})},
              {"tokens", Json::array()},
              {"id_slot", -1},
              {"stop", answer.result.has_value()},
              {"tokens_predicted", answer.generated},
              {"tokens_evaluated", prompt(index).size()}};
    if (returns_tokens_) {
      for (const TokenReport& report : reports) {
        json["tokens"].push_back(report.token);
      }
    }
    if (completion_.settings.answer_alternatives) {
      json["completion_probabilities"] = logprobs_json(reports, model_->tokenizer());
    }
    return json;
  }

  Json last_piece(int index) {
    const GenerationResult& result = *answers_[index].result;
    Json json = piece(index);
    json["model"] = model_->name();
    json["prompt"] = openai::text_of(prompt(index), model_->tokenizer());
    json["generation_settings"] = settings_json(completion_.settings);
    json["has_new_line"] = answers_[index].has_new_line;
    json["stop_type"] = stop_type(result.reason);
    json["stopping_word"] = result.stop_string;
    json["truncated"] = result.reason == StopReason::context_full;
    json["tokens_cached"] = result.reused_tokens;
    json["timings"] = openai::timings_json(result);
    return wanted_fields_.empty() ? json : only_fields(json, wanted_fields_);
  }

  Call& call_;
  std::shared_ptr<ServedModel> model_;
  Completion completion_;
  std::vector<Prompt> prompts_;
  bool streams_;
  bool streams_progress_;
  bool returns_tokens_;
  std::vector<std::string> wanted_fields_;
  std::vector<Answer> answers_;
  size_t ended_ = 0;
};

Completion read_settings(const JsonField& request, ServedModel& model) {
  Completion completion = model.default_completion();
  const auto usual_seed = completion.settings.sampling.seed;
  shorten_penalty_window(request, completion);
  read_completion_settings(request.value, completion, {"n_indent", "t_max_predict_ms"});
  if (request["seed"].value == random_seed) {
    completion.settings.sampling.seed = usual_seed;
  }
  return completion;
}

}  // namespace

void complete(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  Completion completion = read_settings(request, *model);
  std::vector<Prompt> prompts = openai::read_prompts(request["prompt"], model->tokenizer());
  Response(call, model, std::move(completion), std::move(prompts)).send();
}

void infill(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  Completion completion = read_settings(request, *model);
  std::vector<InfillFile> others;
  for (const JsonField& extra : request["input_extra"].items()) {
    others.push_back({extra["filename"].text_or("other"), extra["text"].text()});
  }
  // The "prompt" is the start of the cursor's line.
  const std::string prefix = request["input_prefix"].text() + request["prompt"].text_or("");
  const Prompt prompt{infill_prompt(*model, prefix, request["input_suffix"].text(), others)};
  openai::add_infill_stops(*model, completion);
  Response(call, model, std::move(completion), {prompt}).send();
}

}  // namespace burro::server::llama_server
