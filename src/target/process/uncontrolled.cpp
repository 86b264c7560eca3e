#include "target/process/uncontrolled.h"

#include "support/text.h"
#include "target/process/stacks.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fmt/format.h>

namespace baton {
namespace {

struct OutsideNote {
    baton_outside what;
    /// The loss that it counts as, if any.
    uint64_t Losses::* loss;
    std::string_view note;
};

constexpr std::array outside_notes = {
    OutsideNote{BATON_OUTSIDE_CHILD, &Losses::uncontrolled_tasks,
                "The program started a child process, whose steps were not ordered, and whose "
                "changes to files stay. If it sleeps or runs for long, a schedule may not repeat."},
    OutsideNote{BATON_OUTSIDE_TIMER, &Losses::outside_events,
                "The program set a timer that counts CPU time or starts a thread. That runs in "
                "real time, uncontrolled."},
    OutsideNote{BATON_OUTSIDE_SIGNAL, &Losses::outside_events,
                "The program got a signal from outside it, at a time that Baton did not choose."},
    OutsideNote{BATON_OUTSIDE_THREAD, &Losses::outside_events,
                "The program had a thread that pthread_create() did not start, such as one of the "
                "C library's own, which ran uncontrolled."},
    OutsideNote{
        BATON_OUTSIDE_NO_DISPATCH, &Losses::unmodelled_calls,
        "This machine has no syscall user dispatch, so Baton sees only the commonest system "
        "calls. It needs Linux 5.11 or later, and a sandbox that allows that prctl()."},
    OutsideNote{
        BATON_OUTSIDE_FILES, nullptr,
        "The program changed a file that Baton could not put back, so later runs see the "
        "change. It may be larger than 64 MB, or a child process may have had a part in it."},
    OutsideNote{BATON_OUTSIDE_MAPPINGS, &Losses::unmodelled_calls,
                "The program mapped more files or shared memory than Baton can tell apart, so some "
                "accesses to them may not have been ordered."},
    OutsideNote{BATON_OUTSIDE_MIXED_MAPPINGS, &Losses::unmodelled_calls,
                "The program mapped a file both as shared and as private. An access to one mapping "
                "was not ordered with those to the other."},
    OutsideNote{BATON_OUTSIDE_NO_TRAPS, &Losses::unhooked_instructions,
                "This machine does not let the program change its own code, so Baton sees no "
                "instruction that lacks a hook."},
    OutsideNote{
        BATON_OUTSIDE_ALLOCATOR, nullptr,
        "The program has an allocator of its own, so uses after free and double frees may go "
        "unseen. Build it with the system's malloc."},
    OutsideNote{BATON_OUTSIDE_WAIT, nullptr,
                "The program waited for something outside it, such as the network or a terminal, "
                "so its runs may not repeat."},
};

/// The starts of their file names.
constexpr std::string_view c_libraries =
    "linux-vdso. ld-linux libc. libm. libpthread. libdl. librt. libgcc_s. libunwind. libubsan. "
    "libmvec. libutil. libresolv. libnss_";
constexpr std::string_view cxx_libraries = "libstdc++. libc++abi. libatomic.";

std::set<std::string> plain_code(const ProgramMailbox& mailbox,
                                 std::span<const std::string> callees) {
    std::set<std::string> names;
    for (const std::string& callee : callees) {
        names.insert(printable("the library with " + callee));
    }
    for (size_t index = 0; index < mailbox.module_count(); ++index) {
        const ProgramMailbox::Module module = mailbox.module(index);
        if (!module.instrumented && kind_of_library(module.path) == LibraryKind::Other) {
            names.insert(index == 0 ? "the executable"
                                    : printable(fs::path(module.path).filename().native()));
        }
    }
    return names;
}

void note_lost_traps(const baton_posix_status& status, const CodeMap& code, Run& run) {
    if (status.lost_traps > 0) {
        run.losses.unhooked_instructions += status.lost_traps;
        run.notes.push_back(printable(
            fmt::format("An instruction without a hook ran too often to be followed{}.",
                        in_function({.depth = 1, .frames = {status.lost_trap_pc}}, code))));
    }
}

void note_unmodelled_calls(const baton_posix_status& status, const CodeMap& code, Run& run) {
    if (status.unmodelled_calls == 0) {
        return;
    }

    const std::string_view name(status.unmodelled_name,
                                strnlen(status.unmodelled_name, sizeof status.unmodelled_name));
    run.losses.unmodelled_calls += status.unmodelled_calls;
    run.notes.push_back(
        printable(fmt::format("Baton has no model of the system call {}{}.", name,
                              in_function({.depth = 1, .frames = {status.unmodelled_pc}}, code))));
}

} // namespace

LibraryKind kind_of_library(const fs::path& path) {
    const auto is_it = [name = path.filename().native()](std::string_view start) {
        return name.starts_with(start);
    };
    if (std::ranges::any_of(split(c_libraries, ' '), is_it)) {
        return LibraryKind::OfC;
    }
    return std::ranges::any_of(split(cxx_libraries, ' '), is_it) ? LibraryKind::OfCxx
                                                                 : LibraryKind::Other;
}

void note_uncontrolled(const ProgramMailbox& mailbox, std::span<const std::string> plain_callees,
                       const CodeMap& code, Run& run) {
    for (const OutsideNote& entry : outside_notes) {
        const bool is_implied = entry.what == BATON_OUTSIDE_WAIT &&
                                (mailbox->status.outside & BATON_OUTSIDE_CHILD) != 0;
        if ((mailbox->status.outside & entry.what) == 0 || is_implied) {
            continue;
        }

        run.notes.emplace_back(entry.note);
        if (entry.loss != nullptr) {
            run.losses.*entry.loss = 1;
        }
    }
    note_unmodelled_calls(mailbox->status, code, run);

    note_lost_traps(mailbox->status, code, run);

    // A run that is cut short may not have got to every library's constructor.
    if (run.context_count > 1) {
        run.assumptions.plain_code = plain_code(mailbox, plain_callees);
    }

    constexpr uint32_t orders_unseen = BATON_OUTSIDE_CHILD | BATON_OUTSIDE_THREAD |
                                       BATON_OUTSIDE_ALLOCATOR | BATON_OUTSIDE_NO_DISPATCH;
    run.has_unseen_order = !run.assumptions.plain_code.empty() ||
                           (mailbox->status.outside & orders_unseen) != 0 ||
                           run.losses.unmodelled_calls > 0 || run.losses.unhooked_instructions > 0;
}

std::string obstacle_to_children(const ProgramMailbox& mailbox, const Run& run) {
    const baton_posix_status& status = mailbox->status;
    if (status.process_count > 1 && run.losses.time_outs > 0) {
        return "one of them blocks or spins where Baton cannot see it";
    }
    return {status.child_obstacle, strnlen(status.child_obstacle, sizeof status.child_obstacle)};
}

bool depends_on_real_time(const ProgramMailbox& mailbox) {
    return (mailbox->status.outside & BATON_OUTSIDE_WAIT) != 0;
}

} // namespace baton
