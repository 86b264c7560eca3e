#include "fuzz/syzkaller/fuzzed_calls.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/encoder.h"
#include "fuzz/syzkaller/program_file.h"
#include "fuzz/syzkaller/program_printer.h"
#include "fuzz/syzkaller/program_reader.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace baton::fuzz {
namespace {

/// Globs for the calls that would break what runs them. syzkaller can afford them, as it forks for
/// each program and takes a lost machine for a result.
constexpr std::array<std::string_view, 6> unsafe_calls = {
    // They start, end, stop or replace the process.
    "clone* fork vfork execve* exit* kill tkill tgkill rt_*sig* pidfd_send_signal ptrace* pause "
    "alarm setitimer process_* restart_syscall",
    // They change what the C library and the reset rely on.
    "arch_prctl* prctl* seccomp* personality modify_ldt* set_thread_area set_tid_address "
    "set_robust_list rseq brk sigaltstack mlockall pkey_* close_range* map_shadow_stack",
    // They take rights or resources away from it.
    "set*uid set*gid setgroups setsid setrlimit prlimit64 capset chroot pivot_root setns unshare "
    "landlock_restrict_self vhangup",
    // They move a thread off its CPU, or interrupt it there.
    "sched_set* setpriority perf_event_open*",
    // They change the whole machine.
    "reboot kexec* *_module swapon swapoff acct syslog clock_settime clock_adjtime adjtimex "
    "settimeofday ioperm iopl openat$sysctl openat$sysfs openat$tcp_* openat$proc_* "
    "ioctl$FIFREEZE ioctl$TIOCCONS",
    // The new node could lead to physical memory, or to Baton's own device.
    "mknod* syz_open_dev$char_* syz_open_dev$block_*"};

bool has_attribute(const syzlang::Declaration& call, std::string_view name) {
    return std::ranges::any_of(call.attributes,
                               [&](const syzlang::Term& term) { return term.is(name); });
}

} // namespace

FuzzedCalls::FuzzedCalls(const fs::path& checkout, std::span<const std::string> only)
    : checkout_(checkout) {
    std::set<std::string> unmatched(only.begin(), only.end());
    compiler_.untyped_pointer();

    for (const auto& [name, path] : checkout_.files_of_calls()) {
        const CallType named = {.name = std::string(name)};
        const std::string file = fs::path(path).stem();
        bool is_wanted = only.empty();
        for (const std::string& choice : only) {
            if (choice == file || named.fits(choice) || choice == named.syscall()) {
                is_wanted = true;
                unmatched.erase(choice);
            }
        }
        skipped_ += is_wanted && !add(name) ? 1 : 0;
    }

    if (!unmatched.empty()) {
        throw bad_input(
            fmt::format("{} has no file {}.txt, and no call of that name",
                        checkout_.folder().string(), *unmatched.begin()),
            "Give --only such a file's name, as socket_unix, or calls, as 'timerfd_*'.");
    }
    if (calls_.empty() && !mistakes_.empty()) {
        throw bad_input(*mistakes_.begin(), "Mend the description, or choose other calls.");
    }
    if (calls_.empty()) {
        throw bad_input("Baton makes none of those calls when it fuzzes",
                        "Choose others with --only. docs/syzkaller.md says which are left out.");
    }

    // So many races are with it that every campaign has it.
    add("close");
    add_makers();
}

bool FuzzedCalls::can_make(const syzlang::Declaration& call) const {
    CallType outline = {.name = call.name};
    outline.arguments.resize(call.members.size());

    const bool exists = call.name.starts_with("syz_")
                            ? number_in_guest(outline).has_value()
                            : checkout_.constant("__NR_" + outline.syscall()).has_value();

    // An ioctl of another architecture would else be made with the command 0.
    const auto lacks_its_constant = [&](const syzlang::Member& member) {
        const std::vector<syzlang::Term>& given = member.type.arguments;
        return member.type.is("const") && !given.empty() &&
               given[0].kind == syzlang::Term::Kind::Name && !checkout_.constant(given[0].text);
    };
    return exists && !has_attribute(call, "disabled") && !has_attribute(call, "no_generate") &&
           std::ranges::none_of(call.members, lacks_its_constant) &&
           std::ranges::none_of(unsafe_calls, [&](auto globs) { return outline.fits(globs); });
}

bool FuzzedCalls::add(std::string_view name) {
    try {
        const syzlang::Declaration* call = checkout_.call(name);
        if (call != nullptr && can_make(*call)) {
            calls_.emplace(name, compiler_.call(name));
        }
    } catch (const Error& mistake) {
        mistakes_.insert(mistake.what());
    }
    return calls_.contains(name);
}

/// Empty if it returns nothing. A mistake is of interest only in a call that is to be made.
std::string FuzzedCalls::result_of(std::string_view name) {
    try {
        return checkout_.call(name)->type.value_or(syzlang::Term()).text;
    } catch (const Error&) {
        return "";
    }
}

/// What the chosen calls take as an argument, and none of them returns, gets the calls that do.
void FuzzedCalls::add_makers() {
    std::multimap<std::string, std::string_view> makers;
    for (const auto& [name, path] : checkout_.files_of_calls()) {
        makers.emplace(result_of(name), name);
    }

    std::set<size_t> made;
    const auto note_results = [&](const CallType& call) {
        for (const size_t resource : call.results) {
            for (std::optional<size_t> sort = resource; sort; sort = all_.resources[*sort].parent) {
                made.insert(*sort);
            }
        }
    };
    std::ranges::for_each(all_.calls, note_results);

    // The list grows meanwhile.
    for (size_t next = 0; next < all_.calls.size();) {
        for (const Type& argument : all_.calls[next++].arguments) {
            if (argument.kind != Type::Kind::Use || !made.insert(argument.resource).second) {
                continue;
            }

            const auto [first, last] = makers.equal_range(all_.resources[argument.resource].name);
            for (auto maker = first; maker != last; ++maker) {
                if (add(maker->second)) {
                    note_results(*calls_.find(maker->second)->second);
                }
            }
        }
    }
}

Program FuzzedCalls::read_seed(const fs::path& path, std::vector<std::string>& left_out) {
    // Reading it must not add the calls that are left out to the campaign's descriptions.
    const ProgramFile file = read_program_file(path, checkout_);
    std::string text;
    for (const Call& call : file.calls) {
        if (add(call.type->name)) {
            text += fmt::format("{} {}\n", word_for(BATON_IN_THREAD_1), call.text);
        } else {
            left_out.push_back(call.type->name);
        }
    }

    Program seed = read(text);
    while (!encode(seed, all_)) {
        left_out.push_back(seed.back().type->name);
        seed.pop_back();
    }
    return seed;
}

Program FuzzedCalls::read(std::string_view text) {
    const Origin origin = {"the campaign"};
    syzlang::ProgramReader reader(compiler_);

    for (const std::string_view line : lines_of(text)) {
        const size_t space = line.find(' ');
        const std::optional<baton_place> place = place_named(line.substr(0, space));
        const syzlang::WrittenCall written = syzlang::parse_call(line.substr(space + 1), origin);
        const auto type = calls_.find(written.name);
        if (!place || type == calls_.end() || reader.calls().size() == most_calls) {
            continue;
        }

        Call& call = reader.add(*type->second, written, origin);
        call.place = *place;
        call.text = line.substr(space + 1);
        call.failing_allocation = 0;
        make_automatic(call, all_);
    }
    return std::move(reader.calls());
}

Notation FuzzedCalls::notation() {
    const auto write = [](const Program& program) {
        const std::vector<std::string> lines = syzlang::print_calls(program);
        std::string text;
        for (size_t index = 0; index < program.size(); ++index) {
            text += fmt::format("{} {}\n", word_for(program[index].place), lines[index]);
        }
        return text;
    };
    return {write, [this](std::string_view text) { return read(text); }};
}

} // namespace baton::fuzz
