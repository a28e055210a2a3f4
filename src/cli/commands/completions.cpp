#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {
namespace {

// What may follow a command's name.
struct Syntax {
  Command command;
  std::vector<Option> options;  // those with names; they must not be set
  bool takes_model = false;

  // The names of the options with this placeholder, or of all.
  std::vector<std::string> names(std::optional<std::string_view> placeholder = {}) const {
    std::vector<std::string> all;
    for (const Option& option : options) {
      if (placeholder.value_or(option.placeholder) == option.placeholder) {
        std::ranges::copy(split_names(option.names), std::back_inserter(all));
      }
    }
    return all;
  }

  // A shell command that prints what its first argument may be.
  std::string_view arguments() const {
    if (command.execute == completions_command) {
      return "printf \"%s\\n\" bash zsh fish";
    }
    return !takes_model ? "true" : command.execute == rm_command ? stored_names : all_names;
  }

  static constexpr std::string_view stored_names = "burro list --names";
  static constexpr std::string_view all_names = "burro list --names --available";
};

// Runs the command as far as its parsing.
Syntax syntax_of(const Command& command) {
  struct Declared {};
  Syntax syntax{command, {{"-h,--help", "", "Print this help"}}};
  Options options(command.name, command.summary, {});
  options.rewrite_with([&](const auto&, const auto& declared) -> std::vector<std::string> {
    for (const Option& option : declared) {
      if (option.names.starts_with('-')) {
        syntax.options.push_back(option);
      } else {
        syntax.takes_model |= option.placeholder.starts_with("MODEL");
      }
    }
    throw Declared();
  });
  try {
    command.execute(options);
  } catch (const Declared&) {
    return syntax;
  }
  fail("{} declares no options", command.name);
}

// Both shells read the same `case`, which sets `choices` for `word`, the one after `previous`.
std::string choose_words(const std::vector<Syntax>& syntaxes) {
  std::string script = "  case $command in\n";
  std::string commands;
  for (const Syntax& syntax : syntaxes) {
    commands += fmt::format("{} ", syntax.command.name);
    script += fmt::format(
        "    {})\n      flags='{}'\n      switches=' {} '\n      models=' {} '\n      "
        "lister='{}';;\n",
        syntax.command.name, fmt::join(syntax.names(), " "), fmt::join(syntax.names(""), " "),
        fmt::join(syntax.names("MODEL"), " "), syntax.arguments());
  }
  return fmt::format(R"sh(  local flags switches models lister=true choices
{}  esac
  if [[ -z $command ]]; then
    choices='{}'
  elif [[ $previous == -* && $models == *" $previous "* ]]; then
    choices=$({} 2>/dev/null)
  elif [[ " $flags " == *" $previous "* && $switches != *" $previous "* ]]; then
    choices=
  elif [[ $word == -* ]]; then
    choices=$flags
  else
    choices=$(eval "$lister" 2>/dev/null)
  fi
)sh",
                     script, commands, Syntax::all_names);
}

// Bash cuts words at colons, which model names hold.
std::string bash_script(const std::vector<Syntax>& syntaxes) {
  return R"sh(_burro() {
  local line=${COMP_LINE:0:COMP_POINT} command=
  local word=${line##* } previous=$3
  (( COMP_CWORD > 1 )) && command=${COMP_WORDS[1]}
)sh" + choose_words(syntaxes) +
         R"sh(  local choice known=
  [[ $word == *:* && $COMP_WORDBREAKS == *:* ]] && known=${word%:*}:
  COMPREPLY=()
  while read -r choice; do
    [[ -n $choice && $choice == "$word"* ]] && COMPREPLY+=("${choice#"$known"}")
  done <<< "${choices// /$'\n'}"
}
complete -o default -F _burro burro
)sh";
}

std::string zsh_script(const std::vector<Syntax>& syntaxes) {
  return R"sh(#compdef burro
_burro() {
  local word=$words[CURRENT] previous=$words[CURRENT-1] command=
  (( CURRENT > 2 )) && command=$words[2]
)sh" + choose_words(syntaxes) +
         R"sh(  compadd -- ${=choices} || _files
}
if [[ $funcstack[1] == _burro ]]; then _burro; else compdef _burro burro; fi
)sh";
}

std::string for_fish(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' || letter == '\\' ? "\\" : "";
    quoted += letter;
  }
  return quoted + "'";
}

std::string fish_option(const Option& option) {
  std::string line;
  for (const std::string& name : split_names(option.names)) {
    line += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
  }
  line += option.placeholder.empty() ? "" : " -r";
  line += option.placeholder == "MODEL" ? fmt::format(" -a '({})'", Syntax::all_names) : "";
  return line + " -d " + for_fish(option.help);
}

std::string fish_script(const std::vector<Syntax>& syntaxes) {
  std::string script;
  for (const Syntax& syntax : syntaxes) {
    const Command& command = syntax.command;
    const std::string within =
        fmt::format("complete -c burro -n '__fish_seen_subcommand_from {}'", command.name);
    script += fmt::format("complete -c burro -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, for_fish(command.summary));
    script += fmt::format("{} -a {}\n", within, for_fish(fmt::format("({})", syntax.arguments())));
    for (const Option& option : syntax.options) {
      script += within + fish_option(option) + "\n";
    }
  }
  return script;
}

}  // namespace

void completions_command(Options& options) {
  std::string shell;
  options.text("SHELL", "SHELL", shell, "bash, zsh or fish").required = true;
  options.parse();
  if (shell != "bash" && shell != "zsh" && shell != "fish") {
    throw UsageError(fmt::format("'{}' is not bash, zsh or fish", shell));
  }

  std::vector<Syntax> syntaxes;
  std::ranges::transform(all_commands(), std::back_inserter(syntaxes), syntax_of);
  print(shell == "bash"  ? bash_script(syntaxes)
        : shell == "zsh" ? zsh_script(syntaxes)
                         : fish_script(syntaxes));
}

}  // namespace burro::cli
