// The man page and the shells' completions, made from the same options as --help.

#include "cli/commands.h"
#include "support/text.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <ranges>

namespace baton {
namespace {

struct Flag {
    /// With their dashes. An argument has one, without.
    std::vector<std::string> names;
    /// What stands for its value. Empty if it takes none.
    std::string value;
    std::string description;

    bool is_argument() const { return !names.front().starts_with('-'); }
};

struct Topic {
    /// As in "baton kernel build".
    std::string words;
    std::string description;
    std::string footer;
    std::vector<Flag> flags;
    /// Their names and descriptions.
    std::map<std::string, std::string> commands;
};

Flag flag_of(const CLI::Option& option) {
    Flag flag = {.description = option.get_description()};
    for (const std::string& name : option.get_snames()) {
        flag.names.push_back("-" + name);
    }
    for (const std::string& name : option.get_lnames()) {
        flag.names.push_back("--" + name);
    }

    if (flag.names.empty()) {
        flag.names.push_back(option.get_name());
    } else if (option.get_expected_min() > 0) {
        const std::string type = option.get_type_name();
        flag.value = split(type, ':').front();
    }
    return flag;
}

void add_topics(const CLI::App& app, const std::string& words, std::vector<Topic>& topics) {
    const auto is_shown = [](const auto* part) {
        return !part->get_group().empty();
    };

    Topic topic = {words, app.get_description(), app.get_footer()};
    for (const CLI::Option* option : app.get_options(is_shown)) {
        topic.flags.push_back(flag_of(*option));
    }
    for (const CLI::App* command : app.get_subcommands(is_shown)) {
        topic.commands[command->get_name()] = command->get_description();
    }
    topics.push_back(std::move(topic));

    for (const CLI::App* command : app.get_subcommands(is_shown)) {
        add_topics(*command, words + " " + command->get_name(), topics);
    }
}

std::string escaped(std::string_view text, const std::map<char, std::string_view>& escapes) {
    std::string result;
    for (const char letter : text) {
        const auto escape = escapes.find(letter);
        result += escape == escapes.end() ? std::string_view(&letter, 1) : escape->second;
    }
    return result;
}

std::string for_roff(std::string_view text) {
    return "\\&" + escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}});
}

constexpr std::string_view man_page_end = R"(.SH ENVIRONMENT
.TP
.BR BATON_CC ", " BATON_CXX
The compilers behind the wrappers, and for tests that are given as source.
.TP
.B XDG_CACHE_HOME
Kernels and their snapshots are kept in its folder \fIbaton\fR. The default is \fI~/.cache\fR.
.SH SEE ALSO
The manual and the examples, in \fIshare/doc/baton\fR where Baton is installed.
)";

std::string man_page(const std::vector<Topic>& topics) {
    std::string page = fmt::format(".TH BATON 1 \"\" \"baton {}\"\n.SH NAME\n"
                                   "baton \\- turn race conditions into schedules\n"
                                   ".SH SYNOPSIS\n.B baton\n.I COMMAND\n.RI [ OPTION ]...\n",
                                   BATON_VERSION);

    for (const Topic& topic : topics) {
        const bool is_top = &topic == topics.data();
        page += is_top ? ".SH DESCRIPTION\n" : ".SS " + topic.words + "\n";
        page += for_roff(topic.description) + (topic.description.ends_with('.') ? "\n" : ".\n");

        for (const Flag& flag : topic.flags) {
            if (is_top || flag.names.back() != "--help") {
                page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                                    for_roff(fmt::format("{}", fmt::join(flag.names, ", "))),
                                    for_roff(flag.value), for_roff(flag.description));
            }
        }
        page += topic.footer.empty() ? "" : ".PP\n" + for_roff(topic.footer) + "\n";
        page += is_top ? ".SH COMMANDS\n" : "";
    }
    return page + std::string(man_page_end);
}

/// For a value that is written as in "spin|sched-ext", those words.
std::string choices_of(const Flag& flag) {
    const bool has_choices = contains(flag.value, "|") && std::islower(flag.value.front()) != 0;
    return has_choices ? escaped(flag.value, {{'|', " "}}) : "";
}

std::string bash_case(const Topic& topic) {
    std::string text = fmt::format("    '{} '*)\n        case $previous in\n", topic.words);
    std::string options;
    for (const Flag& flag : topic.flags) {
        options += flag.is_argument() ? "" : " " + flag.names.back();
        if (!flag.value.empty()) {
            text += fmt::format("        {}) words='{}' ;;\n", fmt::join(flag.names, " | "),
                                choices_of(flag));
        }
    }

    std::string commands;
    for (const auto& [name, description] : topic.commands) {
        commands += " " + name;
    }
    return text + fmt::format("        *) if [[ $2 == -* ]]; then words='{}'; else words='{}'; fi "
                              ";;\n        esac\n        ;;\n",
                              trim(options), trim(commands));
}

std::string bash_completion(const std::vector<Topic>& topics) {
    std::string script = R"(_baton() {
    local previous=$3 words=''
    case "baton ${COMP_WORDS[*]:1:COMP_CWORD-1} " in
    *' -- '*) ;;
)";
    // The longest command first.
    for (const Topic& topic : std::views::reverse(topics)) {
        script += bash_case(topic);
    }
    return script + R"(    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _baton baton
)";
}

std::string for_zsh(std::string_view text) {
    return escaped(text, {{'\'', "'\\''"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
}

std::string zsh_case(const Topic& topic) {
    const auto depth = std::ranges::count(topic.words, ' ');
    std::string text = fmt::format("'{} '*)\n    shift {} words\n    (( CURRENT -= {} ))\n"
                                   "    _arguments -S",
                                   topic.words, depth, depth);

    for (const Flag& flag : topic.flags) {
        if (flag.is_argument()) {
            continue;
        }
        const std::string choices = choices_of(flag);
        const std::string value = fmt::format(":{}:{}", for_zsh(flag.value),
                                              choices.empty() ? "_files" : "(" + choices + ")");
        text += fmt::format(" \\\n        '*{}[{}]{}'", flag.names.back(),
                            for_zsh(flag.description), flag.value.empty() ? "" : value);
    }

    std::string commands;
    for (const auto& [name, description] : topic.commands) {
        commands += fmt::format("{}\\:\"{}\" ", name, for_zsh(description));
    }
    return text + fmt::format(" \\\n        '{}'\n    ;;\n",
                              commands.empty() ? "*:file:_files" : ":command:((" + commands + "))");
}

std::string zsh_completion(const std::vector<Topic>& topics) {
    std::string script = "#compdef baton\ncase \"baton ${words[2,CURRENT-1]} \" in\n";
    for (const Topic& topic : std::views::reverse(topics)) {
        script += zsh_case(topic);
    }
    return script + "esac\n";
}

} // namespace

void add_manual_command(CLI::App& app, CommandBody& chosen) {
    using Writer = std::string (*)(const std::vector<Topic>&);
    const std::map<std::string, Writer> writers = {
        {"man", man_page}, {"bash", bash_completion}, {"zsh", zsh_completion}};

    CLI::App* command =
        app.add_subcommand("manual", "Print the man page, or the completions for a shell");
    command->footer("Example: source <(baton manual bash)");
    const CLI::Option* format = command->add_option("FORMAT")
                                    ->description("man, bash or zsh")
                                    ->required()
                                    ->check(CLI::IsMember(writers).description(""));

    command->callback([&app, &chosen, format, writers] {
        chosen = [&app, write = writers.at(format->results().front())] {
            std::vector<Topic> topics;
            add_topics(app, "baton", topics);
            fmt::print("{}", write(topics));
            return ExitStatus::Pass;
        };
    });
}

} // namespace baton
