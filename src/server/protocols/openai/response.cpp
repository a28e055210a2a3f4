#include "server/protocols/openai/response.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/protocols/openai/figures.hpp"
#include "server/reasoning_counter.hpp"

namespace burro::server::openai {
namespace {

class Response {
 public:
  Response(Call& call, const ServedModel& model, int64_t choices_per_prompt, ChoiceWriter& writer)
      : call_(call),
        writer_(writer),
        choices_per_prompt_(choices_per_prompt),
        streams_(call.request()["stream"].flag_or(false)),
        streams_usage_(call.request()["stream_options"]["include_usage"].flag_or(false)),
        streams_progress_(call.request()["return_progress"].flag_or(false)) {
    const ChoiceWriter::Names names = writer.names();
    heading_ = {{"id", random_id(names.id_prefix)},
                {"object", streams_ ? names.chunk_object : names.whole_object},
                {"created", unix_seconds()},
                {"model", model.name()},
                {"choices", Json::array()}};
  }

  void send(Generation& generation) {
    choices_.resize(generation.choices());
    reasoning_.resize(generation.choices());
    if (streams_) {
      stream(generation);
      return;
    }
    call_.follow(
        generation, [&](const GenerationEvent& event) { note(event); }, [] {});
    Json json = with_totals(generation);
    for (int index = 0; index < generation.choices(); ++index) {
      json["choices"].push_back(writer_.whole(index, choices_[index]));
    }
    call_.reply(json);
  }

 private:
  void stream(Generation& generation) {
    meters_.resize(generation.choices());
    for (int index = 0; index < generation.choices(); ++index) {
      call_.send_event(chunk(index));
    }
    call_.follow(
        generation, [&](const GenerationEvent& event) { pass_on(event); },
        [&] { send_heartbeat(call_); });
    if (streams_usage_) {
      call_.send_event(with_totals(generation));
    }
    call_.send_event_text("data: [DONE]\n\n");
  }

  void note(const GenerationEvent& event) {
    event.tell(choices_[event.choice]);
    reasoning_[event.choice].note(event);
  }

  void pass_on(const GenerationEvent& event) {
    const int index = event.choice;
    note(event);
    if (const auto* reply = std::get_if<ReplyEvent>(&event.what)) {
      call_.send_event(chunk(index, reply));
    } else if (const auto* result = std::get_if<GenerationResult>(&event.what)) {
      Json json = chunk(index);
      json["choices"][0]["finish_reason"] = choices_[index].finish_reason();
      json["timings"] = timings_json(*result);
      call_.send_event(json);
    } else if (const auto* progress = std::get_if<PromptProgress>(&event.what);
               progress != nullptr && streams_progress_) {
      meters_[index].note(*progress);
      Json json = chunk(index);
      json["prompt_progress"] = meters_[index].to_json();
      call_.send_event(json);
    }
  }

  Json chunk(int index, const ReplyEvent* event = nullptr) {
    Choice& choice = choices_[index];
    Json json = heading_;
    json["choices"].emplace_back(writer_.piece(index, choice, event))["finish_reason"] = nullptr;
    if (streams_usage_) {
      json["usage"] = nullptr;
    }
    choice.prompt_tokens.clear();
    choice.tokens.clear();
    return json;
  }

  // A prompt counts once, however many choices it has.
  Json with_totals(const Generation& generation) const {
    int64_t prompt = 0;
    int64_t cached = 0;
    int64_t generated = 0;
    for (int64_t first = 0; first < generation.choices(); first += choices_per_prompt_) {
      int64_t least_reused = INT64_MAX;
      for (const Choice& choice : std::span(choices_).subspan(first, choices_per_prompt_)) {
        least_reused = std::min(least_reused, choice.result->reused_tokens);
        generated += choice.result->generated_tokens;
      }
      prompt += generation.prompt_tokens(static_cast<int>(first));
      cached += least_reused;
    }
    int64_t reasoning = 0;
    for (const ReasoningCounter& counter : reasoning_) {
      reasoning += counter.tokens();
    }
    Json json = heading_;
    json["usage"] = {{"prompt_tokens", prompt},
                     {"completion_tokens", generated},
                     {"total_tokens", prompt + generated},
                     {"prompt_tokens_details", {{"cached_tokens", cached}}},
                     {"completion_tokens_details", {{"reasoning_tokens", reasoning}}}};
    json["timings"] = timings_json(*choices_.front().result);
    return json;
  }

  Call& call_;
  ChoiceWriter& writer_;
  int64_t choices_per_prompt_;
  bool streams_;
  bool streams_usage_;
  bool streams_progress_;
  Json heading_;
  std::vector<Choice> choices_;
  std::vector<ReasoningCounter> reasoning_;
  std::vector<ProgressMeter> meters_;
};

}  // namespace

void respond(Call& call, const std::shared_ptr<ServedModel>& model, std::vector<Request> requests,
             int64_t choices_per_prompt, ChoiceWriter& writer) {
  Response response(call, *model, choices_per_prompt, writer);
  Generation generation = call.generate(model, std::move(requests));
  response.send(generation);
}

void send_heartbeat(Call& call) {
  call.send_event_text(":\n\n");
}

}  // namespace burro::server::openai
