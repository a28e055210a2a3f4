#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "formats/json.hpp"
#include "text/template/chat_template.hpp"
#include "text/template/special_token_texts.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

using NamedTemplates = std::map<std::string, TemplateSource>;

constexpr const char* default_name = "default";
constexpr const char* tools_name = "tool_use";

constexpr std::string_view default_key = "tokenizer.chat_template";
constexpr std::string_view named_key_prefix = "tokenizer.chat_template.";

TemplateSource read_template(const fs::path& path) {
  return {read_text(path), path.string()};
}

// For a model without a template, llama.cpp's converter has written the name of a built-in one.
void reject_built_in_name(const Metadata& header) {
  const std::string text = header.find<std::string>(default_key).value_or("");
  if ((text == "rwkv-world" || text.starts_with("mistral-v")) &&
      text.find_first_of(" {") == std::string::npos) {
    fail("{} in {} is only the name of a template built into llama.cpp; give a template file",
         default_key, header.origin());
  }
}

NamedTemplates templates_in_header(const Metadata& header) {
  reject_built_in_name(header);
  NamedTemplates templates;
  for (const auto& [key, value] : header.entries()) {
    if (key == default_key || key.starts_with(named_key_prefix)) {
      templates[key == default_key ? default_name : key.substr(named_key_prefix.size())] = {
          header.get<std::string>(key), fmt::format("{} in {}", key, header.origin())};
    }
  }
  return templates;
}

NamedTemplates templates_in_jinja_files(const fs::path& folder) {
  NamedTemplates templates;
  std::error_code absent;
  if (const fs::path path = folder / "chat_template.jinja"; fs::exists(path, absent)) {
    templates[default_name] = read_template(path);
  }
  for (const auto& entry : fs::directory_iterator(folder / "additional_chat_templates", absent)) {
    if (entry.path().extension() == ".jinja") {
      templates[entry.path().stem().string()] = read_template(entry.path());
    }
  }
  return templates;
}

// Under the key "chat_template": a string, a list of {"name", "template"}, or an object by name.
NamedTemplates templates_in_json_file(const fs::path& path) {
  std::error_code absent;
  const auto file = fs::exists(path, absent) ? read_json(path) : nlohmann::ordered_json();
  const auto found = file.find("chat_template");
  if (found == file.end() || found->is_null()) {
    return {};
  }
  if (found->is_string()) {
    return {{default_name, {found->get<std::string>(), "chat_template in " + path.string()}}};
  }
  NamedTemplates templates;
  try {
    for (const auto& entry : found->items()) {
      const auto& value = entry.value();
      const auto name = found->is_object() ? entry.key() : value.at("name").get<std::string>();
      templates[name] = {(found->is_object() ? value : value.at("template")).get<std::string>(),
                         fmt::format("chat_template '{}' in {}", name, path.string())};
    }
  } catch (const nlohmann::json::exception&) {
    fail("{}: chat_template must be a string or a list of {{\"name\", \"template\"}}",
         path.string());
  }
  return templates;
}

NamedTemplates templates_of(const Checkpoint& checkpoint) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    return templates_in_header(checkpoint.settings);
  }
  NamedTemplates templates = templates_in_jinja_files(checkpoint.path);
  // Only transformers' processors read chat_template.json, so it comes last.
  for (const char* name : {"tokenizer_config.json", "chat_template.json"}) {
    if (templates.empty()) {
      templates = templates_in_json_file(checkpoint.path / name);
    }
  }
  return templates;
}

// The keys of GGUF hold only letters, digits and underscores between their dots.
std::string as_key_part(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
  return name;
}

}  // namespace

std::optional<ChatTemplate> load_chat_template(const Checkpoint& checkpoint,
                                               const std::optional<fs::path>& override_file) {
  if (override_file) {
    const TemplateSource source = read_template(*override_file);
    if (source.text.empty()) {
      fail("the chat template {} is empty", source.origin);
    }
    return ChatTemplate(source, read_special_token_texts(checkpoint));
  }
  const NamedTemplates templates = templates_of(checkpoint);
  if (templates.empty()) {
    return std::nullopt;
  }
  if (!templates.contains(default_name)) {
    fail("{} has named chat templates, such as '{}', but no default one; give a template file",
         checkpoint.path.string(), templates.begin()->first);
  }
  const auto for_tools = templates.find(tools_name);
  return ChatTemplate(
      templates.at(default_name), read_special_token_texts(checkpoint),
      for_tools != templates.end() ? std::optional(for_tools->second) : std::nullopt);
}

void write_chat_template_keys(const Checkpoint& checkpoint, Metadata& header) {
  std::vector<std::string> names;
  for (const auto& [name, source] : templates_of(checkpoint)) {
    if (name == default_name) {
      header.set(std::string(default_key), source.text);
    } else {
      names.push_back(as_key_part(name));
      header.set(std::string(named_key_prefix) + names.back(), source.text);
    }
  }
  if (!names.empty()) {
    header.set(template_names_key, names);
  }
}

}  // namespace burro
