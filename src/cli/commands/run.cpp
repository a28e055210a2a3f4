#include "api/model/pipeline.hpp"
#include "cli/answering/batch.hpp"
#include "cli/answering/chat.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/input.hpp"

namespace burro::cli {
namespace {

struct RunArguments {
  std::string name;
  std::optional<std::string> prompt;
  std::optional<std::string> file;
  std::optional<std::string> batch;
  std::optional<std::filesystem::path> output;
  Framing framing;

  void add_to(Options& options) {
    add_model_name(options, name);
    options.text("PROMPT", "PROMPT", prompt,
                 "Follows any piped input; with neither, a chat begins");
    options.text("-f,--file", "FILE", file, "Put this file before the prompt; - is standard input");
    options.text("--system", "TEXT", framing.system, "The system message");
    options.flag("--raw", framing.raw, "Continue the text, with no chat template");
    options.text("--chat-template-file", "FILE", framing.template_file,
                 "A Jinja template in place of the model's");
    framing.variables.add_to(options);
    options.text("--batch", "FILE", batch, "Answer a JSON request on each line, many at once");
    options.text("-o,--output", "FILE", output,
                 "The results of --batch; a stopped run then resumes");
  }

  void check() const {
    if (framing.raw && (framing.system || framing.template_file)) {
      throw UsageError("--raw cannot be combined with --system or --chat-template-file");
    }
    if (batch && (prompt || file)) {
      throw UsageError("--batch cannot be combined with a prompt or --file");
    }
    if (output && !batch) {
      throw UsageError("--output is for the results of --batch");
    }
  }
};

void answer_or_chat(Model& model, const hub::StoredModel& stored, const RunArguments& arguments,
                    const GenerationOptions& generation) {
  const std::optional<std::string> text = gather_prompt(arguments.prompt, arguments.file);
  if (text && text->empty() && !arguments.framing.raw) {
    fail("the prompt is empty; give one as an argument or on standard input");
  }
  Answerer answerer(model, stored, arguments.framing, generation);
  Conversation conversation(answerer);
  if (text) {
    conversation.answer(*text, conversation.request_for(*text));
  } else {
    chat(conversation);
  }
}

}  // namespace

void run_command(Options& options) {
  RunArguments arguments;
  GenerationOptions generation;
  ModelOptions model_options;
  arguments.add_to(options);
  generation.add_to(options);
  add_scheduling_options(options, model_options);
  add_engine_options(options, model_options);
  add_pipeline_option(options, model_options);
  options.parse();
  arguments.check();
  generation.load_grammar();
  if (arguments.batch) {
    // Nobody is watching the streams.
    model_options.scheduling.streaming_step_seconds = model_options.scheduling.quiet_step_seconds;
  }

  // First, so that a mistyped name is not reported only once a slow pipeline has ended.
  const hub::StoredModel stored = hub::obtain_model(arguments.name);
  if (model_options.is_pipelined && !lead_pipeline(stored.path.string(), model_options)) {
    return;
  }
  Model model(stored.path.string(), model_options);
  if (model.description().kind == ModelKind::encoder) {
    fail("{} is an encoder, which generates no text; try `burro embed`", arguments.name);
  }
  if (arguments.batch) {
    Answerer answerer(model, stored, arguments.framing, generation);
    run_batch(answerer, *arguments.batch, arguments.output);
  } else {
    answer_or_chat(model, stored, arguments, generation);
  }
}

}  // namespace burro::cli
