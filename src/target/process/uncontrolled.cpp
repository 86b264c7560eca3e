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
                "The program started a child process, which ran uncontrolled."},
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
        BATON_OUTSIDE_ALLOCATOR, nullptr,
        "The program has an allocator of its own, so uses after free and double frees may go "
        "unseen, and reused memory may show as a data race. Build it with the system's malloc."},
    OutsideNote{BATON_OUTSIDE_WAIT, nullptr,
                "The program waited for something outside it, so its runs may not repeat."},
};

/// The runtime stands in for what threads use of these, or they share nothing between threads.
constexpr std::array<std::string_view, 16> system_libraries = {
    "linux-vdso.", "ld-linux",  "libc.",      "libm.",     "libpthread.", "libdl.",
    "librt.",      "libgcc_s.", "libstdc++.", "libc++.",   "libc++abi.",  "libunwind.",
    "libubsan.",   "libmvec.",  "libutil.",   "libatomic."};

std::vector<std::string> plain_libraries(const ProgramMailbox& mailbox) {
    std::vector<std::string> names;
    for (size_t index = 1; index < mailbox.module_count(); ++index) {
        const ProgramMailbox::Module module = mailbox.module(index);
        std::string name = module.path.substr(module.path.rfind('/') + 1);
        const auto is_it = [&](std::string_view prefix) {
            return name.starts_with(prefix);
        };
        if (!module.instrumented && std::ranges::none_of(system_libraries, is_it)) {
            names.push_back(std::move(name));
        }
    }
    return names;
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

void note_uncontrolled(const ProgramMailbox& mailbox, const CodeMap& code, Run& run) {
    for (const OutsideNote& entry : outside_notes) {
        if ((mailbox->status.outside & entry.what) == 0) {
            continue;
        }

        run.notes.emplace_back(entry.note);
        if (entry.loss != nullptr) {
            run.losses.*entry.loss = 1;
        }
    }
    note_unmodelled_calls(mailbox->status, code, run);

    // A run that is cut short may not have got to every library's constructor.
    if (mailbox->status.has_ending != 0 && run.context_count == 1) {
        return;
    }

    std::vector<std::string> names = plain_libraries(mailbox);
    if (mailbox.module_count() > 0 && !mailbox.module(0).instrumented) {
        names.insert(names.begin(), "the program itself");
    }
    if (!names.empty()) {
        run.notes.push_back(printable(fmt::format(
            "Baton sees the locks and waits, and not the memory accesses, of what was not compiled "
            "with `baton cc`: {}.",
            fmt::join(names, ", "))));
    }
}

bool depends_on_real_time(const ProgramMailbox& mailbox) {
    return (mailbox->status.outside & BATON_OUTSIDE_WAIT) != 0;
}

} // namespace baton
