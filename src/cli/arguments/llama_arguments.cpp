#include "cli/arguments/llama_arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <map>

#include "base/environment.hpp"
#include "base/log.hpp"
#include "cli/arguments/llama_flags.hpp"

namespace burro::cli {
namespace {

using Treatment = LlamaFlag::Treatment;
using Takes = LlamaFlag::Takes;

constexpr std::string_view switch_values = "on,off,auto,1,0,true,false,enabled,disabled";

bool is_among(std::string_view list, const std::string& name) {
  return std::ranges::count(split_names(list), name) > 0;
}

const LlamaFlag* find_flag(const std::string& name) {
  const auto flags = llama_flags();
  const auto found = std::ranges::find_if(
      flags, [&](const LlamaFlag& flag) { return is_among(flag.names, name); });
  return found == flags.end() ? nullptr : &*found;
}

// "0.0" is as neutral as "0".
bool is_neutral(const LlamaFlag& flag, const std::string& value) {
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  const bool is_number = !value.empty() && *end == '\0';
  return is_among(flag.detail, is_number ? fmt::format("{:g}", number) : value);
}

// llama.cpp reads these in a prompt, so that it may say \n.
std::string with_escapes_read(const std::string& text) {
  constexpr std::string_view letters = "nrt'\"\\";
  constexpr std::string_view meanings = "\n\r\t'\"\\";
  std::string read;
  for (size_t place = 0; place < text.size(); ++place) {
    const size_t kind = text[place] == '\\' ? letters.find(text[place + 1]) : std::string::npos;
    read += kind == std::string::npos ? text[place] : meanings[kind];
    place += kind == std::string::npos ? 0 : 1;
  }
  return read;
}

// A flag or a variable, as the user has spelled it.
struct Given {
  std::string source;
  std::string value;

  bool is_variable() const { return !source.starts_with('-'); }
};

class Translation {
 public:
  Translation(const std::vector<std::string>& typed, const std::deque<Option>& declared)
      : unread_(typed.begin(), typed.end()), declared_(declared) {}

  std::vector<std::string> run() {
    read_variables();
    while (!unread_.empty() && unread_.front() != "--") {
      read_argument();
    }
    add_cache_type();
    for (const Given& stop : kept_["stop"]) {
      add_option("--stop", {stop.source, as_text(stop)});
    }
    add_positionals();
    if (!ignored_.empty()) {
      log::info("ignoring what burro has no use for: {}", fmt::join(ignored_, ", "));
    }
    return result_;
  }

 private:
  const Option* find_option(std::string_view name) const {
    const auto found = std::ranges::find_if(
        declared_, [&](const Option& option) { return is_among(option.names, std::string(name)); });
    return found == declared_.end() ? nullptr : &*found;
  }

  std::string take() {
    std::string first = std::move(unread_.front());
    unread_.pop_front();
    return first;
  }

  std::string take_value(const std::string& name, Takes takes) {
    if (takes == Takes::value && unread_.empty()) {
      throw UsageError(fmt::format("{} needs a value", name));
    }
    const bool has_switch = takes == Takes::maybe_switch && !unread_.empty() &&
                            is_among(switch_values, unread_.front());
    return takes == Takes::value || has_switch ? take() : "1";
  }

  void read_variables() {
    for (const LlamaFlag& flag : llama_flags()) {
      const auto value = flag.variable != nullptr ? variable({flag.variable}) : std::nullopt;
      if (value && (flag.takes != Takes::nothing || is_among(llama_true_values, *value))) {
        apply(flag, {flag.variable, flag.takes == Takes::nothing ? "1" : *value});
      }
    }
  }

  void read_argument() {
    const std::string word = take();
    const bool is_long = word.starts_with("--");
    const size_t equals = is_long ? word.find('=') : std::string::npos;
    std::string name = word.substr(0, equals);
    std::ranges::replace(name, '_', '-');  // as llama.cpp allows
    const bool is_flag = word.starts_with('-');
    const Option* own = is_flag ? find_option(name) : nullptr;
    if (const LlamaFlag* flag = is_flag ? find_flag(name) : nullptr; flag != nullptr) {
      apply(*flag, {name, equals == std::string::npos ? take_value(name, flag->takes)
                                                      : word.substr(equals + 1)});
    } else if (own == nullptr) {
      has_positional_ |= !is_flag;
      result_.push_back(word);
    } else if (equals != std::string::npos) {
      result_.push_back(name + word.substr(equals));
    } else {
      add_option(
          name, {name, take_value(name, own->placeholder.empty() ? Takes::nothing : Takes::value)});
    }
  }

  void apply(const LlamaFlag& flag, Given given) {
    if (flag.convert != nullptr) {
      const std::optional<std::string> converted = flag.convert(given.value);
      if (!converted) {
        return;
      }
      given.value = *converted;
    }
    switch (flag.treatment) {
      case Treatment::option:
      case Treatment::fallback:
        add_option(flag.detail, given, flag.treatment == Treatment::fallback);
        break;
      case Treatment::variable:
        ::setenv(std::string(flag.detail).c_str(), given.value.c_str(), 1);
        break;
      case Treatment::kept:
        kept_[flag.detail].push_back(given);
        break;
      case Treatment::ignored:
        ignored_.push_back(given.source);
        break;
      case Treatment::refused:
        if (!is_neutral(flag, given.value)) {
          throw UsageError(fmt::format(
              "{} is not implemented, and ignoring it would change the result; leave it out",
              given.source));
        }
    }
  }

  // One environment may serve both commands, so a variable for the other is passed over.
  void add_option(std::string_view name, const Given& given, bool is_fallback = false) {
    const Option* option = find_option(name);
    if (given.is_variable() || is_fallback) {
      if (option != nullptr && option->variable != given.source) {
        set_option(*option, given.source, given.value);
      }
    } else if (option == nullptr) {
      throw UsageError(fmt::format("'{}' is not an option", given.source));
    } else {
      result_.emplace_back(name);
      if (!option->placeholder.empty()) {
        result_.push_back(given.value);
      }
    }
  }

  // Keys and values share one type here.
  void add_cache_type() {
    const std::vector<Given>& keys = kept_["keys"];
    const std::vector<Given>& values = kept_["values"];
    if (keys.empty() && values.empty()) {
      return;
    }
    const Given& type = keys.empty() ? values.back() : keys.back();
    if (keys.empty() || values.empty()) {
      log::info("{} sets the type of both keys and values", type.source);
    } else if (values.back().value != type.value) {
      throw UsageError(
          fmt::format("{} and {} must be the same", type.source, values.back().source));
    }
    if (const Option* option = find_option("--cache-type"); option != nullptr) {
      set_option(*option, type.source, type.value);  // so that an error names what was typed
    }
    add_option("--cache-type", type);
  }

  std::string as_text(const Given& given) {
    return kept_["verbatim"].empty() ? with_escapes_read(given.value) : given.value;
  }

  std::vector<Given> named_models() {
    std::vector<Given> models = kept_["model"];
    for (Given model : kept_["repository"]) {
      if (!kept_["file"].empty()) {
        model.value =
            fmt::format("{}:{}", model.value.substr(0, model.value.find(':')),
                        std::filesystem::path(kept_["file"].back().value).filename().string());
      }
      models.push_back(model);
    }
    if (kept_["repository"].empty() && !kept_["file"].empty()) {
      throw UsageError(fmt::format("{} needs -hf", kept_["file"].back().source));
    }
    if (has_positional_ || !std::ranges::all_of(models, &Given::is_variable)) {
      std::erase_if(models, [](const Given& model) { return model.is_variable(); });
    }
    return models;
  }

  // The models go first, and the prompt last, where it may begin with a dash.
  void add_positionals() {
    has_positional_ |= unread_.size() > 1;
    const std::vector<Given> models = named_models();
    const bool takes_prompt = find_option("PROMPT") != nullptr;
    if (takes_prompt && models.size() > 1) {
      throw UsageError(
          fmt::format("{} and {} both name a model", models[0].source, models[1].source));
    }
    std::ranges::transform(models, std::inserter(result_, result_.begin()), &Given::value);
    result_.insert(result_.end(), unread_.begin(), unread_.end());
    if (kept_["prompt"].empty() || (takes_prompt && models.empty() && !has_positional_)) {
      return;
    }
    if (!takes_prompt) {
      throw UsageError(fmt::format("'{}' is not an option", kept_["prompt"].back().source));
    }
    if (unread_.empty()) {
      result_.emplace_back("--");
    }
    result_.push_back(as_text(kept_["prompt"].back()));
  }

  std::deque<std::string> unread_;
  const std::deque<Option>& declared_;
  std::vector<std::string> result_;
  std::map<std::string_view, std::vector<Given>> kept_;
  std::vector<std::string> ignored_;
  bool has_positional_ = false;
};

}  // namespace

std::vector<std::string> translate_llama_arguments(const std::vector<std::string>& typed,
                                                   const std::deque<Option>& declared) {
  return Translation(typed, declared).run();
}

}  // namespace burro::cli
