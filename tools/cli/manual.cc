// The man page and the shells' completion, both made from the flags' own definitions.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

std::vector<const CLI::App*> parts_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App*) { return true; });
}

// With those of its groups.
std::vector<const CLI::Option*> options_of(const CLI::App& command) {
  std::vector<const CLI::Option*> all = command.get_options();
  for (const CLI::App* group : parts_of(command))
    std::ranges::copy(options_of(*group), std::back_inserter(all));
  std::erase_if(all, [](const CLI::Option* option) { return option->check_lname("help"); });
  return all;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() != 0; }

// CLI11 shows them as in TEXT:{in,out}.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t brace = type.find('{');
  if (brace == std::string::npos) return {};
  return split_at_commas(type.substr(brace + 1, type.find('}') - brace - 1));
}

std::string value_name(const CLI::Option& option) {
  if (const auto choices = choices_of(option); !choices.empty())
    return fmt::format("{}", fmt::join(choices, "|"));
  const std::string type = option.get_type_name();
  return type.starts_with("TEXT") ? "TEXT" : type;
}

// The mark that has no width keeps a line that starts with a dot from being a request.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\n' ? "\n\\&"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string man_page(const CLI::App& program) {
  std::string page = fmt::format(
      ".TH EDGELOAM 1 \"\" \"Edgeloam {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nedgeloam \\- an embedded graph storage engine\n"
      ".SH SYNOPSIS\n\\fBedgeloam\\fR COMMAND [ARGUMENTS] [FLAGS]\n"
      ".SH DESCRIPTION\n{}\n.PP\n.nf\n{}\n.fi\n.SH COMMANDS\n",
      version(), roff(program.get_description()), roff(program.get_footer()));
  for (const CLI::App* command : parts_of(program)) {
    std::string usage = command->get_name();
    std::string items;
    for (const CLI::Option* option : options_of(*command)) {
      const std::string name = option->get_name();
      const bool is_flag = option->nonpositional();
      if (!is_flag) usage += option->get_required() ? " " + name : " [" + name + "]";
      items +=
          fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(name),
                      is_flag && takes_value(*option)
                          ? " " + boost::replace_all_copy(roff(value_name(*option)), "|", "|\\:")
                          : "",
                      roff(option->get_description()));
    }
    page += fmt::format(".SS edgeloam {}\n{}.\n{}.PP\n.nf\n{}\n.fi\n", roff(usage),
                        roff(command->get_description()), items, roff(command->get_footer()));
  }
  return page;
}

// Where it offers nothing, the shell completes a file's name.
std::string bash_completion(const CLI::App& program) {
  std::string names;
  std::string flags;
  std::string values;
  for (const CLI::App* command : parts_of(program)) {
    names += command->get_name() + " ";
    flags += fmt::format("      {}) offers='--help", command->get_name());
    for (const CLI::Option* option : options_of(*command)) {
      if (option->nonpositional()) flags += " " + option->get_name();
      if (const auto choices = choices_of(*option); !choices.empty()) {
        values += fmt::format("      '{} {}') offers='{}' ;;\n", command->get_name(),
                              option->nonpositional() ? option->get_name() : command->get_name(),
                              fmt::join(choices, " "));
      }
    }
    flags += "' ;;\n";
  }
  return fmt::format(R"sh(_edgeloam() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} offers=
  if ((COMP_CWORD == 1)); then
    offers='{}--help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}}
complete -o default -F _edgeloam edgeloam
)sh",
                     names, flags, values);
}

std::string fish_completion(const CLI::App& program) {
  const auto quoted = [](std::string_view text) {
    std::string escaped = "'";
    for (const char letter : text)
      escaped.append(letter == '\\' || letter == '\'' ? "\\" : "").push_back(letter);
    return escaped + "'";
  };
  std::string script;
  for (const CLI::App* command : parts_of(program)) {
    script += fmt::format("complete -c edgeloam -f -n __fish_use_subcommand -a {} -d {}\n",
                          command->get_name(), quoted(command->get_description()));
    for (const CLI::Option* option : options_of(*command)) {
      if (!option->nonpositional()) continue;
      const std::vector<std::string> choices = choices_of(*option);
      script +=
          fmt::format("complete -c edgeloam -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                      command->get_name(), option->get_lnames()[0],
                      !choices.empty()       ? fmt::format(" -x -a '{}'", fmt::join(choices, " "))
                      : takes_value(*option) ? " -r"
                                             : "",
                      quoted(option->get_description()));
    }
  }
  return script;
}

}  // namespace

void add_manual(CLI::App& program) {
  add_command(program, "manual", "Print the man page", "| man -l -").callback([&program] {
    print(man_page(program));
  });
}

void add_completion(CLI::App& program) {
  CLI::App& command = add_command(program, "completion",
                                  "Print a script with which a shell completes commands and flags",
                                  "bash >>~/.bash_completion");
  const auto shell = std::make_shared<std::string>();
  command.add_option("SHELL", *shell, "bash, zsh or fish")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command.callback([&program, shell] {
    if (*shell == "zsh") print("autoload -U +X bashcompinit && bashcompinit\n");
    print(*shell == "fish" ? fish_completion(program) : bash_completion(program));
  });
}

}  // namespace edgeloam::cli
