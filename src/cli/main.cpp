#include "cli/commands.h"
#include "cli/test_options.h"
#include "report/json.h"
#include "support/interrupt.h"
#include "support/text.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fmt/core.h>
#include <span>

namespace baton {
namespace {

ExitStatus parse_and_run(std::span<char*> arguments) {
    CLI::App app("Baton finds race conditions, forces them, and saves them as schedules that "
                 "replay.",
                 "baton");
    app.set_version_flag("--version", "baton " BATON_VERSION);
    app.footer("Exit status: 0 no failure, 1 a failure, 2 wrong call or bad input, 3 Baton or its "
               "environment broke, 4 inconclusive.");
    app.require_subcommand(0, 1);

    CommandBody chosen;
    add_explore_command(app, chosen);
    add_replay_command(app, chosen);
    add_test_command(app, chosen);
    add_trace_command(app, chosen);
    add_show_command(app, chosen);
    add_ui_commands(app, chosen);
    add_fuzz_command(app, chosen);
    add_merge_command(app, chosen);
    add_minimise_command(app, chosen);
    add_export_command(app, chosen);
    add_kernel_command(app, chosen);
    add_compiler_commands(app);
    add_doctor_command(app, chosen);
    add_manual_command(app, chosen);

    try {
        // CLI11 takes them last first, and without the program's name.
        std::vector<std::string> words = with_test_arguments(arguments.subspan(1));
        std::ranges::reverse(words);
        app.parse(std::move(words));
    } catch (const CLI::Success& request) {
        app.exit(request);
        return ExitStatus::Pass;
    } catch (const CLI::ParseError& problem) {
        const auto commands = app.get_subcommands();
        const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
        throw Error(status_of_wrong_call(arguments), problem.what(),
                    fmt::format("See `baton {}--help`.", command));
    } catch (const Error& error) {
        const bool is_wrong_call = error.status() == ExitStatus::BadInput;
        throw Error(is_wrong_call ? status_of_wrong_call(arguments) : error.status(), error.what(),
                    error.remedy());
    }

    if (!chosen) {
        throw bad_input("no command was given", "See `baton --help`.");
    }
    return chosen();
}

ExitStatus complain(const Error& error, bool as_json) {
    std::string text = fmt::format("baton: {}\n", trim(error.what()));
    if (!error.remedy().empty()) {
        text += error.remedy() + "\n";
    }

    std::fputs(printable(text).c_str(), stderr);
    if (as_json) {
        std::fputs(error_json(error).c_str(), stdout);
    }
    return error.status();
}

ExitStatus run(int count, char** arguments) {
    const std::span words(arguments, static_cast<size_t>(count));
    bool as_json = false;

    try {
        run_if_compiler_command(words);

        as_json = std::ranges::count(with_test_arguments(words), "--json") > 0;
        catch_interrupts();
        const ExitStatus status = parse_and_run(words);
        if (std::fflush(stdout) != 0) {
            throw system_failure("write the result");
        }

        check_interrupt();
        return status;
    } catch (const Interrupted&) {
        exit_by_interrupt();
    } catch (const Error& error) {
        return complain(error, as_json);
    } catch (const std::exception& problem) {
        return complain(broken(problem.what()), as_json);
    }
}

} // namespace
} // namespace baton

int main(int count, char** arguments) {
    try {
        return static_cast<int>(baton::run(count, arguments));
    } catch (...) {
        return static_cast<int>(baton::ExitStatus::Broken);
    }
}
