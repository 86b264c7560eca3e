// The kinds of value that an option can have, and below them the table of options.

#include "config/options.h"
#include "runtime/abi.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <ranges>

namespace baton {
namespace {

using Type = OptionValue::Type;
using enum OptionValue::Source;
using Words = std::vector<std::string>;
using Word = const std::string&;

template <typename Number>
std::optional<Number> parse_number(const std::string& word) {
    Number number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    return error == std::errc() && end == word.data() + word.size() ? std::optional(number)
                                                                    : std::nullopt;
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

/// Completes a value. `from_word` makes the variable, or an entry of it, from a word and its
/// source.
template <typename T, typename Parse, typename Spell = std::identity>
OptionValue tied(T& variable, OptionValue value, const Parse& from_word,
                 const Spell& to_word = {}) {
    if constexpr (requires { variable.emplace_back(); }) {
        value.parse = [&variable, from_word = from_word](Word word, auto source) {
            variable.push_back(from_word(word, source));
        };
        value.spell = [&variable, to_word = to_word] {
            Words words(variable.size());
            std::ranges::transform(variable, words.begin(), to_word);
            return words;
        };
    } else {
        value.parse = [&variable, from_word = from_word](Word word, auto source) {
            variable = from_word(word, source);
        };
        value.spell = [&variable, to_word = to_word] {
            return Words{fmt::format("{}", to_word(variable))};
        };
    }

    value.variable = &variable;
    value.assign = [&variable](const OptionValue& other) {
        variable = *std::any_cast<T*>(other.variable);
    };
    return value;
}

std::string as_given(Word word, OptionValue::Source /*source*/) {
    return word;
}

OptionValue flag(bool& variable) {
    return tied(variable, {Type::Boolean}, [](Word word, auto) { return word == "true"; });
}

OptionValue flag(std::optional<bool>& variable) {
    return tied(
        variable, {Type::Boolean}, [](Word word, auto) { return word == "true"; },
        [](std::optional<bool> value) { return value ? fmt::format("{}", *value) : ""; });
}

template <typename T>
OptionValue choice(T& variable, const Names<T>& names) {
    const auto words = std::views::keys(names);
    const auto find = [names](Word word) {
        const auto entry = std::ranges::find(names, word, &Names<T>::value_type::first);
        return entry == names.end() ? std::nullopt : std::optional<T>(std::in_place, entry->second);
    };

    OptionValue value = {Type::Text, fmt::format("{}", fmt::join(words, "|")),
                         fmt::format("\"{}\"", fmt::join(words, R"(" or ")"))};
    value.check = [find, all = fmt::format("{{{}}}", fmt::join(words, ","))](Word word) {
        return find(word).has_value() ? "" : word + " not in " + all;
    };
    return tied(
        variable, value, [find](Word word, auto) { return find(word).value_or(T()); },
        [names](const T& chosen) { return name_in(names, chosen).value_or(""); });
}

/// Two rows share the policy, so that either overrides the other. `fail` is spelled by the older.
OptionValue race_policy(RacePolicy& variable) {
    OptionValue value = choice(
        variable,
        {{"fail", RacePolicy::Fail}, {"warn", RacePolicy::Warn}, {"ignore", RacePolicy::Ignore}});
    value.spell = [&variable, spell = value.spell] {
        return variable == RacePolicy::Fail ? Words{""} : spell();
    };
    return value;
}

OptionValue fail_on_race(RacePolicy& variable) {
    return tied(
        variable, {Type::Boolean},
        [&variable](Word word, auto) {
            const RacePolicy otherwise =
                variable == RacePolicy::Fail ? RacePolicy::Default : variable;
            return word == "true" ? RacePolicy::Fail : otherwise;
        },
        [](RacePolicy policy) { return policy == RacePolicy::Fail; });
}

/// A `least` of 0 lets the command line take a schedule's bound away. A schedule omits the key.
template <typename T>
OptionValue whole(T& variable, uint64_t least) {
    OptionValue value = {Type::Number, "N", "a whole number from 1, with no quotes"};
    value.check = [least](Word word) {
        return check_whole_number(word, least, std::numeric_limits<T>::max());
    };
    value.fits_schedule = [](Word word) {
        return word != "0";
    };
    return tied(variable, value, [](Word word, auto) { return parse_number<T>(word).value_or(0); });
}

OptionValue seconds(double& variable) {
    OptionValue value = {Type::Number, "SECONDS", "a number of seconds above 0, with no quotes"};
    value.check = check_seconds;
    return tied(variable, value,
                [](Word word, auto) { return parse_number<double>(word).value_or(0); });
}

OptionValue seconds_or_zero(std::optional<double>& variable) {
    OptionValue value = tied(
        variable, {Type::Number, "SECONDS", "a number of seconds, with no quotes"},
        [](Word word, auto) { return parse_number<double>(word); },
        [](std::optional<double> given) { return given ? fmt::format("{}", *given) : ""; });
    value.check = [](Word word) {
        return parse_number<double>(word).value_or(-1) >= 0 ? ""
                                                            : word + " is not a number of seconds";
    };
    return value;
}

OptionValue name(std::string& variable) {
    return tied(variable, {.placeholder = "NAME", .check = check_not_empty}, as_given);
}

/// An empty pattern differs from none.
OptionValue pattern(std::optional<std::string>& variable) {
    OptionValue value =
        tied(variable, {Type::Text, "REGEX"}, as_given, [](const auto&) { return ""; });
    value.spell = [&variable] {
        return variable ? Words{*variable} : Words();
    };
    return value;
}

/// One text, to which each use of the flag adds.
OptionValue joined(std::string& variable, const char* placeholder) {
    return tied(variable, {.placeholder = placeholder, .repeats = true},
                [&](Word word, auto) { return variable.empty() ? word : variable + " " + word; });
}

OptionValue file(std::string& variable, const char* placeholder) {
    OptionValue value = {Type::Text, placeholder};
    value.paths = [&variable] {
        return std::vector<std::string*>(variable.empty() ? 0 : 1, &variable);
    };
    return tied(variable, value, [](Word word, auto source) {
        return source == FromKey || word.empty() ? word : whole_path(word);
    });
}

/// The command line names a file, and a schedule has its contents in hex.
OptionValue input_bytes(std::string& variable) {
    OptionValue value = {Type::Text, "FILE", R"(up to 16,384 bytes in hex, as in "01ff")"};
    value.fits_schedule = [](Word word) {
        const std::optional<std::string> bytes = from_hex(word);
        return bytes && bytes->size() <= BATON_MAX_INPUT;
    };

    const auto read = [](Word word, auto source) {
        std::string bytes = source == FromKey || word.empty() ? from_hex(word).value_or("")
                                                              : read_input_file(word, "input");
        if (bytes.size() > BATON_MAX_INPUT) {
            throw bad_input(word + " has more than 16,384 bytes", "Give a shorter input.");
        }
        return bytes;
    };
    return tied(variable, value, read, to_hex);
}

OptionValue list(Words& variable, const char* placeholder, const char* example) {
    return tied(variable, {Type::List, placeholder, example}, as_given);
}

OptionValue arguments(Words& variable, const char* placeholder) {
    OptionValue value = list(variable, placeholder, R"(["--size", "3"])");
    value.is_verbatim = true;
    return value;
}

/// `path_in` gives the path in an entry, or null for a bare word such as a module's name.
template <typename T, typename Parse, typename Spell, typename Select>
OptionValue path_list(std::vector<T>& variable, OptionValue value, Parse from_word, Spell to_word,
                      Select path_in) {
    value.paths = [&variable, path_in] {
        std::vector<std::string*> paths(variable.size());
        std::ranges::transform(variable, paths.begin(), path_in);
        std::erase(paths, nullptr);
        return paths;
    };
    return tied(variable, std::move(value), from_word, to_word);
}

OptionValue modules(std::vector<Module>& variable) {
    const auto parse = [](Word word, auto source) {
        const Module module = parse_module(word, source == FromKey ? nullptr : file_exists);
        return source == FromKey ? module : Module{path_or_word(module.source), module.parameters};
    };
    return path_list(
        variable, {Type::List, "DIR|NAME", R"(["./driver debug=1"])"}, parse,
        [](const Module& module) { return to_string(module); },
        [](Module& module) { return is_path(module.source) ? &module.source : nullptr; });
}

OptionValue copies(std::vector<Copy>& variable) {
    const auto parse = [](Word word, auto source) {
        const Copy copy = parse_copy(word, source == FromKey ? nullptr : file_exists);
        return source == FromKey ? copy : Copy{whole_path(copy.source), copy.place};
    };
    return path_list(
        variable, {Type::List, "SOURCE[:PLACE]", R"(["./data:input"])"}, parse,
        [](const Copy& copy) { return to_string(copy); }, [](Copy& copy) { return &copy.source; });
}

OptionValue disks(Words& variable) {
    return path_list(
        variable, {Type::List, "IMAGE|SIZE", R"(["64M", "./ext4.img"])"},
        [](Word word, auto source) { return source == FromKey ? word : path_or_word(word); },
        std::identity(), [](std::string& disk) { return is_path(disk) ? &disk : nullptr; });
}

} // namespace

std::string check_whole_number(const std::string& word, uint64_t least, uint64_t most) {
    const std::optional<uint64_t> number = parse_number<uint64_t>(word);
    const bool octal_to_cli11 = word.size() > 1 && word.front() == '0';
    return number && *number >= least && *number <= most && !octal_to_cli11
               ? ""
               : fmt::format("{} is not a whole number from {}{}", word, least,
                             most == UINT64_MAX ? "" : fmt::format(" to {}", most));
}

std::string check_seconds(const std::string& word) {
    return parse_number<double>(word).value_or(0) > 0
               ? ""
               : word + " is not a number of seconds above 0";
}

std::string check_not_empty(const std::string& word) {
    return trim(word).empty() ? "it is empty" : "";
}

// A row has the flag, the schedule's key, the help and the value. The targets that obey it and its
// traits may follow. The rows' order is that of the help, of a schedule's keys and of the replay
// command, so moving a row that has a key would change the text of committed schedules.
std::vector<Option> option_table(RunOptions& options) {
    using enum Option::Targets;
    using enum Option::Trait;
    Settings& settings = options.settings;
    VmConfig& vm_config = settings.vm_config;

    return {
        {"--kernel", "", "The kernel to run it on (default: default, but none for a program)",
         name(options.kernel)},
        {"--user", "", "Run a test case, or a kernel reproducer, as a local process",
         flag(options.user)},
        {"--no-kvm", "", "Emulate the VM", flag(options.emulates)},
        {"--max-records", "", "Limit the trace of a run to this many records",
         whole(options.record_limit, 1)},
        {"--cflag", "", "A flag for compiling the test", arguments(options.compiler_flags, "FLAG")},
        {"--syzkaller", "",
         "A checkout of syzkaller, to fuzz its calls or for a .syz program (then: $SYZKALLER)",
         tied(options.syzkaller, {Type::Text, "DIR"}, as_given)},
        {"--isolation", "",
         "Between runs, reset the process where that is sound, fork anew, or restore the VM",
         choice(options.isolation, {{"auto", Isolation::Auto},
                                    {"fork", Isolation::Fork},
                                    {"snapshot", Isolation::Snapshot}})},
        {"--run-timeout", "", "Call a longer run a hang (default: 10)",
         seconds(options.run_time_out)},
        {"--setup-timeout", "",
         "Give the modules, that script and a program's set-up so long (default: 60)",
         seconds(options.setup_time_out)},

        // The command line sets this through --kernel and --executor sched-ext.
        {"", "target", "", choice(settings.on_kernel, {{"kernel", true}, {"process", false}}),
         Anywhere, DroppedByUser},
        {"--executor", "executor",
         "How stopped threads wait in a kernel: on their CPUs, or in a BPF scheduler",
         choice(settings.executor, executor_names()), Anywhere, DroppedByUser | SkipsLocalTests},
        {"--points", "points", "Where sched-ext may switch (default: all)",
         choice(settings.grain, {{"syscalls", Grain::Syscalls},
                                 {"locks", Grain::SyscallsAndLocks},
                                 {"all", Grain::AllPoints}}),
         Kernel, DroppedByUser | SkipsLocalTests},

        // On the command line, these follow `--`.
        {"", "arguments", "", arguments(settings.arguments, ""), Process | KernelProgram,
         NotExported},
        {"--env", "environment", "Set a variable for a program in the VM",
         list(settings.environment, "NAME=VALUE", R"(["DEBUG=1"])"), KernelProgram},
        {"--start-at", "start-at",
         "Begin a program's runs at its first task or thread (default: thread for syzkaller, LTP)",
         choice(settings.bounds.start,
                {{"task", ProgramStart::FirstTask}, {"thread", ProgramStart::FirstThread}}),
         KernelProgram, DroppedByUser},
        {"--laps", "laps", "Bound a program's loops that start tasks (default: 1 if it is endless)",
         whole(settings.bounds.laps, 0), KernelProgram, DroppedByUser},
        {"--max-syscalls", "max-syscalls",
         "Bound each of its tasks (default: 100 if it is endless even so)",
         whole(settings.bounds.syscalls, 0), KernelProgram, DroppedByUser},

        {"--fail-on-output", "fail-on-output", "Fail a run that prints a line which matches",
         pattern(settings.fail_on_output)},
        {"--fail-on-race", "fail-on-race", "The same as --races fail", fail_on_race(settings.races),
         Anywhere, NotExported},
        {"--races", "races",
         "A data race is a failure, a warning or nothing (default: fail, in a kernel warn)",
         race_policy(settings.races)},
        {"--suppressions", "suppressions", "Data races to leave out, in ThreadSanitizer's format",
         file(settings.suppressions, "FILE")},
        {"--only-race", "only-race", "Leave out every data race but the one with this title",
         tied(settings.only_race, {Type::Text, "TITLE"}, as_given)},
        {"--timeouts", "timeouts",
         "Let any time-out or timer beat a thread, or in a program let none",
         choice(settings.eager_time_outs, {{"idle", false}, {"eager", true}})},
        {"--max-delay", "max-delay",
         "A sleep or timer this short may beat a thread (default: 0.1, in a kernel 0.9)",
         seconds_or_zero(settings.max_delay)},
        {"--spurious-wakeups", "spurious-wakeups",
         "Allow any number of spurious wake-ups in a run, or with =false none (default: one)",
         flag(settings.spurious_wake_ups), Process, NotExported},
        {"--memory", "memory",
         "Reorder accesses as C++ or Linux allows, or keep one order for all (default: weak)",
         choice(settings.memory, {{"weak", Memory::Weak}, {"sequential", Memory::Sequential}})},
        {"--clock-start", "clock-start", "A program's date at its start, in seconds since 1970",
         whole(settings.clock_start, 0), Process, NotExported},
        {"--free-children", "free-children", "Do not trace or order a program's child processes",
         flag(settings.frees_children), Process, NotExported},
        {"--interrupt-sleeps", "interrupt-sleeps",
         "In a kernel, fail a call that would wait for ever with EINTR",
         flag(settings.interrupts_sleeps), KernelCase},
        {"--async", "async",
         "The number of a call that a .syz program is not to wait for, or `end`",
         list(settings.async_calls, "CALL", R"(["4", "5"])"), KernelCase, NotExported},
        {"--input", "input", "What baton_input() is to give", input_bytes(settings.input),
         Process | KernelCase, NotExported},
        {"--fail-allocation", "fail-allocations",
         "Make this allocation of the kernel's fail: a function, FILE:LINE or a name",
         list(settings.failing_allocations, "POINT", R"(["alloc_pipe_info"])"), Kernel,
         NotExported},

        {"--module", "modules", "Build and load a module; parameters follow, as in 'DIR debug=1'",
         modules(vm_config.modules), Kernel, SkipsLocalTests},
        {"--copy", "copy", "Give a program in the VM a file or a folder", copies(vm_config.copies),
         KernelProgram, SkipsLocalTests},
        {"--disk", "disks", "Add a disk: /dev/vda, then vdb. An image is never changed",
         disks(vm_config.disks), Kernel, SkipsLocalTests},
        {"--device", "devices", "Add an emulated device, as QEMU's -device does",
         list(vm_config.devices, "SPEC", R"(["edu"])"), Kernel, SkipsLocalTests},
        {"--append", "append", "Add to the kernel's boot arguments",
         joined(vm_config.boot_arguments, "ARGS"), Kernel, SkipsLocalTests},
        {"--setup", "setup", "Run a shell script in the VM, once, before any test",
         file(vm_config.setup, "SCRIPT"), Kernel, SkipsLocalTests},
    };
}

} // namespace baton
