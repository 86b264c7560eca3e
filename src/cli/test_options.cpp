#include "cli/test_options.h"

#include "support/error.h"
#include "support/text.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <fmt/core.h>

namespace baton {
namespace {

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

/// Stands for the `--` itself, which says that there are no arguments if none follow it.
constexpr char separator_mark = '.';

/// Has each option that stands for a schedule's key note that it was given.
void note_given_settings(CLI::App& command, std::set<SettingKey>& given) {
    const std::map<std::string_view, SettingKey> settings = {
        {argument_option, SettingKey::Arguments},
        {"--fail-on-output", SettingKey::FailOnOutput},
        {"--fail-on-race", SettingKey::FailOnRace},
        {"--timeouts", SettingKey::TimeOuts},
        {"--spurious-wakeups", SettingKey::SpuriousWakeUps},
        {"--interrupt-sleeps", SettingKey::InterruptSleeps},
        {"--input", SettingKey::Input},
        {"--module", SettingKey::Modules},
        {"--setup", SettingKey::Setup},
        {"--append", SettingKey::BootArguments},
        {"--device", SettingKey::Devices},
        {"--disk", SettingKey::Disks},
        {"--copy", SettingKey::Copies},
        {"--fail-allocation", SettingKey::FailingAllocations},
        {"--executor", SettingKey::Executor},
        {"--points", SettingKey::Points},
        {"--kernel", SettingKey::Target},
        {"--env", SettingKey::Environment},
        {"--laps", SettingKey::Laps},
        {"--max-syscalls", SettingKey::MaxSyscalls}};

    for (const auto& entry : settings) {
        command.get_option(std::string(entry.first))
            ->each([&given, setting = entry.second](const std::string&) { given.insert(setting); });
    }
}

/// Adds an option that may be repeated. An empty value adds nothing, and so can stand for "none".
void add_list_option(CLI::App& command, const char* name, const char* type, const char* help,
                     const std::function<void(const std::string&)>& take) {
    const auto take_each = [take](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            if (!trim(word).empty()) {
                take(word);
            }
        }
    };
    command.add_option_function<std::vector<std::string>>(name, take_each, help)
        ->allow_extra_args(false)
        ->type_name(type);
}

void add_program_options(CLI::App& command, TestOptions& options) {
    Settings& settings = options.settings;

    command
        .add_flag("--user", options.user,
                  "Run a test case, or a kernel reproducer, as a local process")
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

    command.add_flag("--interrupt-sleeps", settings.interrupts_sleeps,
                     "In a kernel, fail a call that would wait for ever with EINTR");

    const auto set_input = [&](const std::string& path) {
        settings.input = path.empty() ? "" : read_input_file(path, "input");
        if (settings.input.size() > BATON_MAX_INPUT) {
            throw bad_input(path + " has more than 16,384 bytes", "Give a shorter input.");
        }
    };
    command.add_option_function<std::string>("--input", set_input, "What baton_input() is to give")
        ->type_name("FILE");

    const auto set_arguments = [&](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            if (word.starts_with(argument_mark)) {
                settings.arguments.push_back(word.substr(1));
            }
        }
    };
    command
        .add_option_function<std::vector<std::string>>(std::string(argument_option), set_arguments)
        ->allow_extra_args(false)
        ->group("");
}

void add_executor_options(CLI::App& command, TestOptions& options) {
    Settings& settings = options.settings;
    const auto set_executor = [&](const std::string& name) {
        settings.executor = executor_names().at(name);
        if (settings.executor == Executor::SchedExt) {
            settings.on_kernel = true;
            options.given.insert(SettingKey::Target);
        }
    };
    command
        .add_option_function<std::string>(
            "--executor", set_executor,
            "How stopped threads wait in a kernel: on their CPUs, or in a BPF scheduler")
        ->check(CLI::IsMember(executor_names()).description(""))
        ->type_name("spin|sched-ext");
    command
        .add_option_function<std::string>(
            "--points", [&](const std::string& name) { settings.grain = grain_names().at(name); },
            "Where sched-ext may switch (default: all)")
        ->check(CLI::IsMember(grain_names()).description(""))
        ->type_name("syscalls|locks|all");

    command
        .add_option("--laps", settings.bounds.laps,
                    "Bound a program's loops that start tasks (default: 1 if it is endless)")
        ->check(whole_number(0, UINT32_MAX))
        ->type_name("N");
    command
        .add_option("--max-syscalls", settings.bounds.syscalls,
                    "Bound each of its tasks (default: 100 if it is endless even so)")
        ->check(whole_number(0, UINT32_MAX))
        ->type_name("N");
}

std::string whole_path(const fs::path& path) {
    std::error_code problem;
    const fs::path real = fs::canonical(path, problem);
    return problem ? fs::absolute(path).lexically_normal() : real;
}

bool file_exists(const std::string& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

/// A bare word is a path if there is such a file, and else a module's name or a disk's size.
std::string path_or_word(const std::string& word) {
    return is_path(word) || file_exists(word) ? whole_path(word) : word;
}

void add_equipment_options(CLI::App& command, TestOptions& options) {
    Equipment& equipment = options.settings.equipment;
    const auto add = std::bind_front(add_list_option, std::ref(command));

    add("--module", "DIR|NAME", "Build and load a module; parameters follow, as in 'DIR debug=1'",
        [&](const std::string& text) {
            const Module module = parse_module(text, file_exists);
            equipment.modules.push_back({path_or_word(module.source), module.parameters});
        });
    add("--disk", "IMAGE|SIZE", "Add a disk: /dev/vda, then vdb. An image is never changed",
        [&](const std::string& text) { equipment.disks.push_back(path_or_word(text)); });
    add("--copy", "SOURCE[:PLACE]", "Give a program in the VM a file or a folder",
        [&](const std::string& text) {
            const Copy copy = parse_copy(text, file_exists);
            equipment.copies.push_back({whole_path(copy.source), copy.place});
        });
    add("--env", "NAME=VALUE", "Set a variable for a program in the VM",
        [&](const std::string& text) { options.settings.environment.push_back(text); });
    add("--device", "SPEC", "Add an emulated device, as QEMU's -device does",
        [&](const std::string& text) { equipment.devices.push_back(text); });
    add("--append", "ARGS", "Add to the kernel's boot arguments", [&](const std::string& text) {
        equipment.boot_arguments += (equipment.boot_arguments.empty() ? "" : " ") + text;
    });

    command
        .add_option_function<std::string>(
            "--setup",
            [&](const std::string& path) {
                equipment.setup = path.empty() ? "" : whole_path(path);
            },
            "Run a shell script in the VM, once, before any test")
        ->type_name("SCRIPT");
    command
        .add_option("--setup-timeout", options.target.setup_time_out,
                    "Give the modules and that script so long (default: 60)")
        ->check(positive_seconds())
        ->type_name("SECONDS");
}

} // namespace

const std::map<std::string, Isolation>& isolation_names() {
    static const std::map<std::string, Isolation> names = {
        {"auto", Isolation::Auto}, {"fork", Isolation::Fork}, {"snapshot", Isolation::Snapshot}};
    return names;
}

std::vector<std::string> with_test_arguments(std::span<char* const> words) {
    std::vector<std::string> result;
    bool is_argument = false;

    for (const std::string_view word : words) {
        if (is_argument) {
            result.push_back(fmt::format("{}={}{}", argument_option, argument_mark, word));
        } else if (word == "--") {
            is_argument = true;
            result.push_back(fmt::format("{}={}", argument_option, separator_mark));
        } else if (word.starts_with("--") && word.find('=') == word.size() - 1) {
            // CLI11 would take the next word for the value.
            result.emplace_back(word.substr(0, word.size() - 1));
            result.emplace_back();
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
    command
        .add_option("--kernel", target.kernel,
                    "The kernel to run it on (default: default, but none for a program)")
        ->check(not_empty())
        ->each([&](const std::string&) { options.settings.on_kernel = true; })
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

    add_executor_options(command, options);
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
    add_list_option(
        command, "--fail-allocation", "POINT",
        "Make this allocation of the kernel's fail: a function, FILE:LINE or a name",
        [&](const std::string& point) { options.settings.failing_allocations.push_back(point); });
    add_equipment_options(command, options);
    add_program_options(command, options);
    command.add_flag("--json", options.json, "Print one JSON object");
    note_given_settings(command, options.given);
}

} // namespace baton
