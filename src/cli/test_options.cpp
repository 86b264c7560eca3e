#include "cli/test_options.h"

#include "schedule/schedule_file.h"
#include "support/error.h"
#include "support/text.h"
#include "target/failing_allocations.h"
#include "target/output_check.h"
#include "target/process/process_target.h"

#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <fmt/core.h>
#include <unistd.h>

namespace baton {
namespace {

const std::map<std::string, Isolation>& isolation_names() {
    static const std::map<std::string, Isolation> names = {
        {"auto", Isolation::Auto}, {"fork", Isolation::Fork}, {"snapshot", Isolation::Snapshot}};
    return names;
}

template <typename Number>
std::optional<Number> parse_number(const std::string& text) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                    : std::nullopt;
}

/// The mark keeps CLI11 from taking an empty argument for none, or "[a,b]" for two.
constexpr std::string_view argument_option = "--test-argument";
constexpr char argument_mark = ':';

void add_program_options(CLI::App& command, TestOptions& options) {
    Settings& settings = options.settings;

    command.add_flag("--user", options.user, "Run a test case as a local process")
        ->excludes("--kernel");
    command.add_flag("--fail-on-race", settings.fail_on_race,
                     "Fail a program's run that has a data race");
    command
        .add_option_function<std::string>(
            "--timeouts",
            [&](const std::string& when) { settings.eager_time_outs = when == "eager"; },
            "Whether a time-out, or a far kernel timer, may beat a thread (default: idle)")
        ->check(CLI::IsMember({"idle", "eager"}).description(""))
        ->type_name("idle|eager");
    command.add_flag("--spurious-wakeups", settings.spurious_wake_ups,
                     "Let a program's waits on conditions return for no reason");

    const auto set_arguments = [&](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            settings.arguments.push_back(word.substr(1));
        }
    };
    command
        .add_option_function<std::vector<std::string>>(std::string(argument_option), set_arguments)
        ->allow_extra_args(false)
        ->group("");
}

std::string whole_path(const fs::path& path) {
    std::error_code problem;
    const fs::path real = fs::canonical(path, problem);
    return problem ? fs::absolute(path).lexically_normal() : real;
}

/// A bare word is a path if there is such a file, and else a module's name or a disk's size.
std::string path_or_word(const std::string& word) {
    std::error_code ignored;
    return is_path(word) || fs::exists(word, ignored) ? whole_path(word) : word;
}

void add_equipment_options(CLI::App& command, TestOptions& options) {
    Equipment& equipment = options.settings.equipment;
    const auto add = [&](const char* name, const char* type, const char* help,
                         const std::function<void(const std::string&)>& take) {
        const auto take_each = [take](const std::vector<std::string>& words) {
            std::ranges::for_each(words, take);
        };
        command.add_option_function<std::vector<std::string>>(name, take_each, help)
            ->check(not_empty())
            ->allow_extra_args(false)
            ->type_name(type);
    };

    add("--module", "DIR|NAME", "Build and load a module; parameters follow, as in 'DIR debug=1'",
        [&](const std::string& text) {
            const Module module = parse_module(text);
            equipment.modules.push_back({path_or_word(module.source), module.parameters});
        });
    add("--disk", "IMAGE|SIZE", "Add a disk: /dev/vda, then vdb. An image is never changed",
        [&](const std::string& text) { equipment.disks.push_back(path_or_word(text)); });
    add("--device", "SPEC", "Add an emulated device, as QEMU's -device does",
        [&](const std::string& text) { equipment.devices.push_back(text); });
    add("--append", "ARGS", "Add to the kernel's boot arguments", [&](const std::string& text) {
        equipment.boot_arguments += (equipment.boot_arguments.empty() ? "" : " ") + text;
    });

    command
        .add_option_function<std::string>(
            "--setup", [&](const std::string& path) { equipment.setup = whole_path(path); },
            "Run a shell script in the VM, once, before any test")
        ->check(not_empty())
        ->type_name("SCRIPT");
    command
        .add_option("--setup-timeout", options.target.setup_time_out,
                    "Give the modules and that script so long (default: 60)")
        ->check(positive_seconds())
        ->type_name("SECONDS");
}

std::unique_ptr<Target> open_on_kernel(const TestOptions& options, Progress& progress) {
    const Settings& settings = options.settings;
    if (settings.needs_process()) {
        throw bad_input("arguments, --fail-on-race and --spurious-wakeups are for "
                        "local processes, and a test case runs on a kernel",
                        "Leave them out, or add --user.");
    }
    check_allocation_names(settings.failing_allocations);

    KernelTargetOptions kernel = options.target;
    kernel.eager_timers = settings.eager_time_outs;
    std::unique_ptr<Target> target = make_kernel_target(
        load_test_case(options.test, options.compiler_flags), kernel, settings.equipment, progress);
    return settings.failing_allocations.empty()
               ? std::move(target)
               : fail_allocations(std::move(target), settings.failing_allocations);
}

std::unique_ptr<Target> open_locally(Program program, const TestOptions& options) {
    if (!options.settings.equipment.empty()) {
        throw bad_input(
            "--module, --setup, --disk, --device and --append are for a VM, and this "
            "test runs as a local process",
            "Leave them out of the command and the schedule, or run a test case on a kernel.");
    }

    if (!options.settings.failing_allocations.empty()) {
        throw bad_input("only a kernel's allocations can be made to fail",
                        "Leave --fail-allocation out, or run a test case on a kernel.");
    }

    ProcessTargetOptions process = {.settings = options.settings,
                                    .run_time_out = options.target.run_time_out};
    if (options.target.record_limit != KernelTargetOptions().record_limit) {
        process.record_limit = options.target.record_limit;
    }
    return make_process_target(std::move(program), std::move(process));
}

std::unique_ptr<Target> open_plain_target(const TestOptions& options, Progress& progress) {
    if (kind_of_test(options.test, options.compiler_flags) == TestKind::TestCase) {
        return options.user
                   ? open_locally(load_test_case_as_program(options.test, options.compiler_flags),
                                  options)
                   : open_on_kernel(options, progress);
    }

    if (options.names_kernel) {
        throw bad_input(
            options.test + " is a program, and a kernel runs only test cases",
            "Leave --kernel out, or turn its threads into test_thread1 and test_thread2.");
    }
    return open_locally(load_program(options.test, options.compiler_flags), options);
}

} // namespace

std::vector<std::string> with_test_arguments(std::span<char* const> words) {
    std::vector<std::string> result;
    bool is_argument = false;

    for (const std::string_view word : words) {
        if (is_argument) {
            result.push_back(fmt::format("{}={}{}", argument_option, argument_mark, word));
        } else if (word == "--") {
            is_argument = true;
        } else {
            result.emplace_back(word);
        }
    }
    return result;
}

CLI::Validator whole_number(uint64_t least, uint64_t most) {
    const auto check = [least, most](const std::string& text) {
        const std::optional<uint64_t> number = parse_number<uint64_t>(text);
        const bool octal_to_cli11 = text.size() > 1 && text.front() == '0';
        return number && *number >= least && *number <= most && !octal_to_cli11
                   ? ""
                   : fmt::format("{} is not a whole number from {}{}", text, least,
                                 most == UINT64_MAX ? "" : fmt::format(" to {}", most));
    };
    return {check, ""};
}

CLI::Validator not_empty() {
    return {[](const std::string& text) { return trim(text).empty() ? "it is empty" : ""; }, ""};
}

CLI::Validator positive_seconds() {
    const auto check = [](const std::string& text) {
        return parse_number<double>(text).value_or(0) > 0
                   ? ""
                   : text + " is not a number of seconds above 0";
    };
    return {check, ""};
}

void add_test_options(CLI::App& command, TestOptions& options) {
    KernelTargetOptions& target = options.target;

    command
        .add_option("TEST", options.test,
                    "A program or a test case, as source or built. A program's arguments follow --")
        ->required()
        ->type_name("");
    command.add_option("--kernel", target.kernel, "The kernel to run it on (default: default)")
        ->each([&](const std::string&) { options.names_kernel = true; })
        ->type_name("NAME");
    command
        .add_option("--fail-on-output", options.settings.fail_on_output,
                    "Fail a run that prints a line which matches")
        ->type_name("REGEX");
    command.add_option("--cflag", options.compiler_flags, "A flag for compiling the test")
        ->type_name("FLAG")
        ->allow_extra_args(false);

    const auto set_isolation = [&](const std::string& name) {
        target.isolation = isolation_names().at(name);
    };
    command
        .add_option_function<std::string>(
            "--isolation", set_isolation,
            "Between runs, reset the process where that is sound, fork anew, or restore the VM")
        ->check(CLI::IsMember(isolation_names()).description(""))
        ->type_name("auto|fork|snapshot");

    command
        .add_option_function<std::string>(
            "--executor", [](const std::string&) {}, "How stopped threads wait: on their CPUs")
        ->check(CLI::IsMember({"spin"}).description(""))
        ->type_name("spin");
    command
        .add_option("--run-timeout", target.run_time_out, "Call a longer run a hang (default: 10)")
        ->check(positive_seconds())
        ->type_name("SECONDS");
    command
        .add_option("--max-records", target.record_limit,
                    "Limit the trace of a run to this many records")
        ->check(whole_number(1))
        ->type_name("N");
    command.add_flag_callback("--no-kvm", [&] { target.allow_kvm = false; }, "Emulate the VM");
    command
        .add_option("--fail-allocation", options.settings.failing_allocations,
                    "Make this allocation of the kernel's fail: a function, FILE:LINE or a name")
        ->type_name("POINT")
        ->allow_extra_args(false);
    add_equipment_options(command, options);
    add_program_options(command, options);
    command.add_flag("--json", options.json, "Print one JSON object");
}

std::unique_ptr<Target> open_target(const TestOptions& options, Progress& progress) {
    const std::optional<std::string>& pattern = options.settings.fail_on_output;
    if (!pattern) {
        return open_plain_target(options, progress);
    }

    check_output_pattern(*pattern);
    return fail_on_output(open_plain_target(options, progress), *pattern);
}

Schedule open_schedule(const fs::path& path, TestOptions& options, Progress& progress) {
    Schedule schedule = read_schedule(path, options.any_test ? "" : options.test);
    const Equipment given = options.settings.equipment;
    options.settings = with_defaults(options.settings, schedule.settings);
    if (options.settings.equipment != schedule.settings.equipment) {
        options.unsaved_equipment = given;
    }

    if (options.any_test && !schedule.test.empty() &&
        fs::path(schedule.test).stem() != fs::path(options.test).stem()) {
        progress.say(
            printable(fmt::format("Warning: {} was made for {}.", path.string(), schedule.test)));
    }
    return schedule;
}

std::string options_for(const Equipment& equipment) {
    std::string text;
    const auto add = [&](const char* option, const std::string& value) {
        text += value.empty() ? "" : fmt::format(" {} {}", option, shell_word(value));
    };

    for (const Module& module : equipment.modules) {
        add("--module", to_string(module));
    }
    for (const std::string& disk : equipment.disks) {
        add("--disk", disk);
    }
    for (const std::string& device : equipment.devices) {
        add("--device", device);
    }
    add("--append", equipment.boot_arguments);
    add("--setup", equipment.setup);
    return text;
}

bool runs_on_kernel(const TestOptions& options) {
    return !options.user &&
           kind_of_test(options.test, options.compiler_flags) == TestKind::TestCase;
}

std::string replay_command_for(const TestOptions& options) {
    const KernelTargetOptions usual;
    const KernelTargetOptions& target = options.target;
    std::string command =
        shell_word(program_invocation_name) + " replay " + shell_word(options.test);

    if (target.kernel != usual.kernel) {
        command += " --kernel " + shell_word(target.kernel);
    }
    command += options.user ? " --user" : "";
    if (target.record_limit != usual.record_limit) {
        command += fmt::format(" --max-records {}", target.record_limit);
    }
    for (const std::string& flag : options.compiler_flags) {
        command += " --cflag=" + shell_word(flag);
    }
    for (const auto& [name, isolation] : isolation_names()) {
        if (isolation == target.isolation && isolation != usual.isolation) {
            command += " --isolation " + name;
        }
    }
    if (target.run_time_out != usual.run_time_out) {
        command += fmt::format(" --run-timeout {:g}", target.run_time_out);
    }
    if (target.setup_time_out != usual.setup_time_out) {
        command += fmt::format(" --setup-timeout {:g}", target.setup_time_out);
    }
    return command + options_for(relative_to(options.unsaved_equipment, ".")) + " --schedule";
}

void check_output_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder.empty() ? "." : folder);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }

    if (!fs::is_directory(existing, ignored) || access(existing.c_str(), W_OK | X_OK) != 0) {
        throw bad_input(fmt::format("cannot write results to {}: {} is not a folder that you can "
                                    "write to",
                                    folder.string(), existing.string()),
                        "Name another place for them.");
    }
}

} // namespace baton
