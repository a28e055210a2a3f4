#include "text/reply/families.hpp"

namespace burro::reply {
namespace {

constexpr Piece::Kind name = Piece::Kind::name;
constexpr Piece::Kind parameter = Piece::Kind::key;
constexpr Piece::Kind id = Piece::Kind::id;
constexpr Piece::Kind is_string = Piece::Kind::is_string;

template <class... Parts>
Piece maybe(Parts... parts) {
  return {Piece::Kind::maybe, Pattern{Piece(parts)...}};
}

Piece usually(const char* text) {
  return {Piece::Kind::usually, Pattern{Piece(text)}};
}

Pattern name_and_arguments() {
  return {R"({"name": ")", name, R"(", "arguments": )"};
}

// JSON objects in a list.
CallSyntax listed(std::string_view family, const char* begin, const char* end) {
  return {.family = family,
          .notation = Notation::envelope,
          .section_begin = {begin},
          .call_begins = {Pattern()},
          .envelope_begin = name_and_arguments(),
          .envelope_end = {"}"},
          .separator = {", "},
          .section_end = {end}};
}

CallSyntax hermes(std::string_view family, const Piece& begin) {
  return {.family = family,
          .clue = "<tool_call>",
          .notation = Notation::envelope,
          .call_begins = {Pattern{begin}},
          .envelope_begin = name_and_arguments(),
          .envelope_end = {"}"},
          .call_end = {"\n</tool_call>"}};
}

CallSyntax old_mistral() {
  CallSyntax syntax = listed("Mistral Nemo", "[TOOL_CALLS] [", "]");
  syntax.envelope_end = {maybe(R"(, "id": ")", id, "\""), "}"};
  return syntax;
}

CallSyntax granite() {
  CallSyntax syntax = listed("Granite 3", "<|tool_call|>[", "]");
  syntax.clue = "<|tool_call|>";
  syntax.result_role = "tool_response";
  return syntax;
}

CallSyntax phi() {
  CallSyntax syntax = listed("Phi-4-mini", "<|tool_call|>[", "]<|/tool_call|>");
  syntax.clue = "<|/tool|>";
  syntax.tools_member = "tools";
  return syntax;
}

CallSyntax nemotron_mini() {
  CallSyntax syntax = hermes("Nemotron Mini", " <toolcall> ");
  syntax.clue = "<extra_id_1>Tool";
  syntax.call_end = {" </toolcall>"};
  return syntax;
}

CallSyntax minimax_m1() {
  CallSyntax syntax = listed("MiniMax M1", "<tool_calls>\n", "\n</tool_calls>");
  syntax.separator = {"\n"};
  return syntax;
}

CallSyntax command_r() {
  CallSyntax syntax = listed("Command R", "<|START_ACTION|>[\n", "\n]<|END_ACTION|>");
  syntax.clue = "<|START_ACTION|>";
  syntax.envelope_begin = {R"({"tool_call_id": ")", id, R"(", "tool_name": ")", name,
                           R"(", "parameters": )"};
  return syntax;
}

CallSyntax llama() {
  return {.family = "Llama 3",
          .notation = Notation::envelope,
          .call_begins = {Pattern{maybe("<|python_tag|> ")}},
          .envelope_begin = {R"({"name": ")", name, R"(", "parameters": )"},
          .envelope_end = {"}"},
          .separator = {"; "},
          .parallel = false};
}

// Its template puts the content between the two markers, and the model often a call.
CallSyntax llama4() {
  CallSyntax syntax = llama();
  syntax.family = "Llama 4";
  syntax.aside_begin = {"<|python_start|>"};
  syntax.section_begin = {maybe("<|python_start|>")};
  syntax.call_begins = {Pattern{maybe("<|python_end|>")}};
  syntax.call_end = {maybe("<|python_end|>")};
  syntax.separator = {maybe(";"), " "};
  syntax.parallel = true;
  return syntax;
}

CallSyntax mistral() {
  return {.family = "Mistral",
          .notation = Notation::json,
          .call_begins = {{"[TOOL_CALLS]", name, maybe("[CALL_ID]", id), "[ARGS]"}},
          .separator = {}};
}

CallSyntax deepseek() {
  return {.family = "DeepSeek V3.1",
          .notation = Notation::json,
          .section_begin = {"<｜tool▁calls▁begin｜>"},
          .call_begins = {{"<｜tool▁call▁begin｜>", name, "<｜tool▁sep｜>"}},
          .call_end = {"<｜tool▁call▁end｜>"},
          .separator = {},
          .section_end = {"<｜tool▁calls▁end｜>"}};
}

CallSyntax deepseek_r1() {
  CallSyntax syntax = deepseek();
  syntax.family = "DeepSeek R1";
  syntax.call_begins = {{"<｜tool▁call▁begin｜>function<｜tool▁sep｜>", name, "\n```json\n"}};
  syntax.call_end = {"\n```<｜tool▁call▁end｜>"};
  syntax.separator = {"\n"};
  return syntax;
}

CallSyntax hunyuan() {
  return {.family = "Hunyuan",
          .notation = Notation::json,
          .section_begin = {"<tool_calls>"},
          .call_begins = {{"<tool_call>", name, "\n```", usually("json"), "\n"}},
          .call_end = {"\n```</tool_call>"},
          .section_end = {"</tool_calls>"}};
}

CallSyntax solar() {
  return {.family = "Solar Open",
          .notation = Notation::json,
          .section_begin = {"<|tool_calls|>"},
          .call_begins = {{"<|tool_call:begin|>", id, "<|tool_call:name|>", name,
                           "<|tool_call:args|>"}},
          .call_end = {"<|tool_call:end|>"},
          .separator = {}};
}

// Each call is a message of its own, whose first line is the name.
CallSyntax glm4() {
  return {.family = "GLM-4",
          .clue = "# 可用工具",
          .notation = Notation::json,
          .section_begin = {maybe("<|assistant|>")},
          .call_begins = {{name, "\n"}},
          .separator = {"<|assistant|>"},
          .starts_with_name = true,
          .result_role = "observation"};
}

CallSyntax kimi() {
  return {.family = "Kimi K2",
          .clue = "<|tool_calls_section_begin|>",
          .notation = Notation::json,
          .section_begin = {"<|tool_calls_section_begin|>"},
          .call_begins = {{"<|tool_call_begin|>", usually("functions."), name, ":", id,
                           "<|tool_call_argument_begin|>"}},
          .call_end = {"<|tool_call_end|>"},
          .separator = {},
          .section_end = {"<|tool_calls_section_end|>"}};
}

// The recipient stands before or after the channel.
CallSyntax harmony() {
  const Piece type = maybe(" ", maybe("<|constrain|> "), "json");
  return {.family = "gpt-oss",
          .notation = Notation::json,
          .call_begins = {{"<|channel|>commentary to=functions.", name, type, "<|message|>"},
                          {"<|channel|>analysis to=functions.", name, type, "<|message|>"},
                          {" to=functions.", name, "<|channel|>commentary", type, "<|message|>"}},
          .separator = {"<|end|><|start|>assistant"}};
}

CallSyntax pythonic(std::string_view family, Pattern begin, Pattern end) {
  return {.family = family,
          .notation = Notation::python,
          .section_begin = std::move(begin),
          .call_begins = {Pattern{name}},
          .separator = {", "},
          .section_end = std::move(end)};
}

CallSyntax lfm2() {
  CallSyntax syntax = pythonic("LFM2", {"<|tool_call_start|>["}, {"]<|tool_call_end|>"});
  syntax.clue = "List of tools: ";
  return syntax;
}

CallSyntax olmo() {
  CallSyntax syntax =
      pythonic("OLMo 3", {"<function_calls>", maybe("\n")}, {maybe("\n"), "</function_calls>"});
  syntax.clue = "<function_calls>";
  syntax.separator = {"\n"};
  syntax.tools_member = "functions";
  syntax.result_role = "environment";
  return syntax;
}

CallSyntax gemma() {
  return {.family = "Gemma 4",
          .notation = Notation::gemma,
          .call_begins = {{"<|tool_call>call:", name}},
          .call_end = {"<tool_call|>"},
          .separator = {}};
}

CallSyntax qwen_coder() {
  return {.family = "Qwen3-Coder",
          .notation = Notation::padded_tagged,
          .call_begins = {{usually("<tool_call>\n"), "<function=", name, ">"}},
          .value_begin = {"\n<parameter=", parameter, ">"},
          .value_end = {"</parameter>"},
          .call_end = {"\n</function>", usually("\n</tool_call>")}};
}

CallSyntax mimo() {
  CallSyntax syntax = qwen_coder();
  syntax.family = "MiMo V2";
  syntax.notation = Notation::tagged;
  return syntax;
}

CallSyntax seed() {
  CallSyntax syntax = mimo();
  syntax.family = "Seed-OSS";
  syntax.call_begins = {{"<seed:tool_call>\n<function=", name, ">"}};
  syntax.call_end = {"\n</function>", usually("\n</seed:tool_call>")};
  return syntax;
}

CallSyntax glm() {
  return {.family = "GLM",
          .notation = Notation::tagged,
          .call_begins = {{"<tool_call> ", name}},
          .value_begin = {"\n<arg_key>", parameter, "</arg_key>\n<arg_value>"},
          .value_end = {"</arg_value>"},
          .call_end = {"\n</tool_call>"}};
}

CallSyntax hy3() {
  return {.family = "Hy3",
          .notation = Notation::tagged,
          .section_begin = {"<tool_calls:opensource>\n"},
          .call_begins = {{"<tool_call:opensource>", name, "<tool_sep:opensource>"}},
          .value_begin = {"\n<arg_key:opensource>", parameter,
                          "</arg_key:opensource>\n<arg_value:opensource>"},
          .value_end = {"</arg_value:opensource>"},
          .call_end = {"\n</tool_call:opensource>"},
          .section_end = {"\n</tool_calls:opensource>"}};
}

// Each call is a message to the tool.
CallSyntax muse() {
  return {.family = "Muse Glimmer",
          .notation = Notation::tagged,
          .call_begins = {{" to=", name, "<|message|><atem:function_calls>\n<atem:invoke name=\"",
                           name, "\">"}},
          .value_begin = {"\n<atem:parameter name=\"", parameter, "\">"},
          .value_end = {"</atem:parameter>"},
          .call_end = {"\n</atem:invoke>", usually("\n</atem:function_calls>")},
          .separator = {"<|eom|><|start|>assistant"}};
}

CallSyntax dsml(std::string_view family, const char* begin, const char* end) {
  return {
      .family = family,
      .notation = Notation::tagged,
      .section_begin = {begin},
      .call_begins = {{"<｜DSML｜invoke name=\"", name, "\">"}},
      .value_begin = {"\n<｜DSML｜parameter name=\"", parameter, "\" string=\"", is_string, "\">"},
      .value_end = {"</｜DSML｜parameter>"},
      .call_end = {"\n</｜DSML｜invoke>"},
      .section_end = {end}};
}

CallSyntax minimax_m2() {
  return {.family = "MiniMax M2",
          .notation = Notation::tagged,
          .section_begin = {"<minimax:tool_call>\n"},
          .call_begins = {{"<invoke name=\"", name, "\">"}},
          .value_begin = {"\n<parameter name=\"", parameter, "\">"},
          .value_end = {"</parameter>"},
          .call_end = {"\n</invoke>"},
          .section_end = {"\n</minimax:tool_call>"}};
}

CallSyntax minimax_m3() {
  return {.family = "MiniMax M3",
          .notation = Notation::nested_tagged,
          .section_begin = {"]<]minimax[>[<tool_call>\n"},
          .call_begins = {{"]<]minimax[>[<invoke name=\"", name, "\">"}},
          .value_begin = {"]<]minimax[>[<", parameter, ">"},
          .value_end = {"]<]minimax[>[</", parameter, ">"},
          .call_end = {"]<]minimax[>[</invoke>"},
          .section_end = {"\n]<]minimax[>[</tool_call>"}};
}

Channels think(std::string_view clue, std::string_view wrapper_begin = "",
               std::string_view wrapper_end = "") {
  return {.clue = clue,
          .reasoning_begin = "<think>",
          .reasoning_end = "</think>",
          .reasoning_cut = "\n</think>\n\n",
          .wrapper_begin = wrapper_begin,
          .wrapper_end = wrapper_end};
}

}  // namespace

std::span<const Channels> known_channels() {
  static const Channels table[] = {
      {.clue = "<|channel|>analysis",
       .reasoning_begin = "<|channel|>analysis<|message|>",
       .reasoning_end = "<|end|>",
       .reasoning_cut = "<|end|><|start|>assistant",
       .resume = {"<|start|>assistant"},
       .answer_begin = {"<|channel|>final", maybe(" <|constrain|> ", id), "<|message|>"},
       .aside_begin = {"<|channel|>commentary<|message|>"}},
      {.clue = "assistant to=self",
       .reasoning_begin = "to=self<|message|>",
       .reasoning_end = "<|eom|>",
       .reasoning_cut = "<|eom|><|start|>assistant",
       .resume = {"<|start|>assistant"},
       .answer_begin = {usually(" to=user"), "<|message|>"},
       .aside_begin = {" to=commentary<|message|>"}},
      {.clue = "<|begin|>assistant<|think|>",
       .reasoning_begin = "<|think|>",
       .reasoning_end = "<|end|>",
       .reasoning_cut = "<|end|><|begin|>assistant",
       .resume = {"<|begin|>assistant"},
       .answer_begin = {"<|content|>"},
       .answer_end = {"<|end|>"}},
      {.clue = "<|START_RESPONSE|>",
       .reasoning_begin = "<|START_THINKING|>",
       .reasoning_end = "<|END_THINKING|>",
       .reasoning_cut = "<|END_THINKING|>",
       .answer_begin = {"<|START_RESPONSE|>"},
       .answer_end = {"<|END_RESPONSE|>"}},
      {.clue = "<|START_THINKING|>",
       .reasoning_begin = "<|START_THINKING|>",
       .reasoning_end = "<|END_THINKING|>",
       .reasoning_cut = "<|END_THINKING|>",
       .answer_begin = {"<|START_TEXT|>"},
       .answer_end = {"<|END_TEXT|>"}},
      {.clue = "[BEGIN FINAL RESPONSE]",
       .reasoning_begin = "Here are my reasoning steps:",
       .reasoning_end = "[BEGIN FINAL RESPONSE]",
       .reasoning_cut = "\n[BEGIN FINAL RESPONSE]\n",
       .answer_end = {"[END FINAL RESPONSE]"}},
      {"<channel|>", "<|channel>thought", "<channel|>", "\n<channel|>"},
      {"[THINK]", "[THINK]", "[/THINK]", "[/THINK]"},
      {"seed:think>", "<seed:think>", "</seed:think>", "</seed:think>"},
      {"mm:think>", "<mm:think>", "</mm:think>", "</mm:think>"},
      {"'<think{}>'", "<think:opensource>", "</think:opensource>", "</think:opensource>"},
      {"Here is my thought process:", "Here is my thought process:", "Here is my response:",
       "\n\nHere is my response:"},
      think("</response>", "<response>", "</response>"),
      think("</answer>", "<answer>", "</answer>"),
      // The templates of Hunyuan A13B, Phi-4-mini-reasoning and MiMo leave out what the model
      // writes.
      think("<|extra_4|>", "<answer>", "</answer>"),
      think("an AI math expert"),
      think("You are MiMo"),
      think("think>")};
  return table;
}

std::span<const CallSyntax> known_call_syntaxes() {
  static const CallSyntax table[] = {
      hermes("Hermes", "<tool_call>\n"),
      seed(),
      mimo(),
      qwen_coder(),
      glm(),
      gemma(),
      harmony(),
      mistral(),
      old_mistral(),
      deepseek(),
      deepseek_r1(),
      dsml("DeepSeek V3.2", "<｜DSML｜function_calls>\n", "\n</｜DSML｜function_calls>"),
      dsml("DeepSeek V4", "<｜DSML｜tool_calls>\n", "\n</｜DSML｜tool_calls>"),
      kimi(),
      solar(),
      muse(),
      hy3(),
      hunyuan(),
      listed("Jamba", " <tool_calls>[\n", "\n]</tool_calls>"),
      listed("Nemotron Nano 2", "<TOOLCALL>[", "]</TOOLCALL>"),
      nemotron_mini(),
      minimax_m1(),
      minimax_m2(),
      minimax_m3(),
      lfm2(),
      command_r(),
      phi(),
      granite(),
      olmo(),
      glm4(),
      llama(),
      llama4(),
      pythonic("Llama pythonic", {maybe("<|python_start|>"), "["}, {"]", maybe("<|python_end|>")})};
  return table;
}

const CallSyntax& generic_call_syntax() {
  static const CallSyntax syntax = hermes("generic", usually("<tool_call>\n"));
  return syntax;
}

}  // namespace burro::reply
