#pragma once

// Shorthands for the flags of a single command. Those that say how to run a test are in the table
// of config/options.h.

#include "cli/commands.h"
#include "config/options.h"

#include <CLI/CLI.hpp>

namespace baton {

/// `placeholder` stands for the value in the help.
template <typename Value>
CLI::Option* add_value(CLI::App& command, const char* flag, const char* placeholder,
                       Value& variable, const std::string& help) {
    return command.add_option(flag, variable, help)->type_name(placeholder);
}

/// CLI11 alone would take -1 for a very large count.
template <typename Number>
CLI::Option* add_number(CLI::App& command, const char* flag, Number& variable, const char* help,
                        uint64_t least = 1, uint64_t most = UINT64_MAX) {
    return add_value(command, flag, "N", variable, help)->check([=](const std::string& word) {
        return check_whole_number(word, least, most);
    });
}

template <typename Seconds>
void add_seconds(CLI::App& command, const char* flag, Seconds& variable, const char* help) {
    add_value(command, flag, "SECONDS", variable, help)->check(check_seconds);
}

/// If the arguments name this command, `chosen` becomes the call of `run` with its options.
template <typename Options, typename Work>
void run_if_named(CLI::App& command, CommandBody& chosen, const std::shared_ptr<Options>& options,
                  Work run) {
    command.callback([&chosen, options, run] {
        chosen = [options, run] {
            return run(*options);
        };
    });
}

} // namespace baton
