// What each exercise of guest/self_test.c has to leave in the trace.

#include "target/kernel/self_test/expectations.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace baton {
namespace {

struct Wanted {
    baton_record_kind kind;
    /// The flags that it has to have, and those that it must not.
    unsigned flags = 0;
    unsigned without = 0;
    /// For BATON_QUEUED, the kind of the new context.
    baton_context_kind context = BATON_THREAD;

    bool matches(const Record& record) const {
        const baton_record& raw = record.raw();
        return raw.kind == kind && (raw.flags & (flags | without)) == flags &&
               (kind != BATON_QUEUED || raw.size == context);
    }
};

struct Expectation {
    std::string_view mark;
    /// Completes "Baton's self-test did not see".
    std::string_view event;
    std::vector<Wanted> records;
    /// Whether the exercise needs something that a config can leave out.
    bool is_optional = false;
};

constexpr bool if_configured = true;

Wanted new_context(baton_context_kind kind) {
    return {.kind = BATON_QUEUED, .context = kind};
}

std::vector<Expectation> all_expectations() {
    const std::vector<Wanted> exclusive = {{BATON_LOCK, 0, BATON_SHARED},
                                           {BATON_UNLOCK, 0, BATON_SHARED}};
    const std::vector<Wanted> shared = {{BATON_LOCK, BATON_SHARED}, {BATON_UNLOCK, BATON_SHARED}};
    constexpr unsigned not_plain = BATON_ANNOUNCED | BATON_BULK;

    return {
        {"spin-lock", "the calls in dup", {{BATON_ENTER}, {BATON_EXIT}}},
        {"spin-lock",
         "the accesses of dup",
         {{BATON_READ, 0, not_plain}, {BATON_WRITE, 0, not_plain}}},
        {"spin-lock", "the atomic operations of dup", {{BATON_WRITE, BATON_ANNOUNCED}}},
        {"read-semaphore", "the memcpy of uname", {{BATON_READ, BATON_BULK}}},

        {"spin-lock", "the spin_lock of dup", exclusive},
        {"spin-lock-irq", "the spin_lock_irq of sigpending", exclusive},
        {"spin-lock-bh", "the spin_lock_bh of setsockopt", exclusive, if_configured},
        {"read-lock", "the read_lock of wait", shared},
        {"write-lock", "the write_lock_irq of setpgid", exclusive},
        {"mutex", "the mutex of a pipe", exclusive},
        {"read-semaphore", "the down_read of uname", shared},
        {"write-semaphore", "the down_write of setdomainname", exclusive},
        {"rcu-reader", "the rcu_read_lock of getppid", {{BATON_RCU_LOCK}, {BATON_RCU_UNLOCK}}},

        {"slab-allocation", "an allocation from a slab", {{BATON_ALLOCATE, 0, BATON_PAGES}}},
        {"slab-allocation", "the place at which an allocation can fail", {{BATON_REQUEST}}},
        {"large-allocation",
         "a kmalloc that is too large for a slab",
         {{BATON_ALLOCATE, BATON_PAGES}}},
        {"page-allocation", "the allocation of a page", {{BATON_ALLOCATE, BATON_PAGES}}},
        {"free", "a free to a slab", {{BATON_FREE, 0, BATON_PAGES}}},
        {"free", "the free of a page", {{BATON_FREE, BATON_PAGES}}},

        {"call-rcu", "the call_rcu of unlink", {new_context(BATON_RCU_CALLBACK)}},
        {"kfree-rcu",
         "the kfree_rcu of a timerfd",
         {new_context(BATON_RCU_CALLBACK)},
         if_configured},
        {"timerfd",
         "the start of a timerfd's hrtimer",
         {new_context(BATON_HRTIMER)},
         if_configured},
        {"timerfd-cancel",
         "the cancelling of a timerfd's hrtimer",
         {{BATON_CANCEL}},
         if_configured},
        {"posix-timer", "the start of a POSIX timer", {new_context(BATON_HRTIMER)}, if_configured},
        {"timer", "the mod_timer of TCP's keep-alive", {{BATON_QUEUE}}, if_configured},
        {"work", "the queue_work of a terminal", {new_context(BATON_WORK)}, if_configured},

        {"fork", "the start of a process", {new_context(BATON_TASK)}},
    };
}

/// The first thread's records, by the last mark before them.
std::map<std::string, std::vector<Record>, std::less<>> records_by_mark(const Run& run) {
    std::map<std::string, std::vector<Record>, std::less<>> sections;
    std::vector<Record>* section = nullptr;

    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        if (record.is(RecordKind::Mark)) {
            section = &sections[mark_name(run, index)];
        } else if (section != nullptr && record.context() == ContextId{0}) {
            section->push_back(record);
        }
    }
    return sections;
}

} // namespace

std::vector<std::string> unmet_expectations(const Run& run) {
    const auto sections = records_by_mark(run);
    const auto is_met = [&](const Expectation& expectation) {
        const auto section = sections.find(expectation.mark);
        if (section == sections.end()) {
            return expectation.is_optional;
        }

        // The spin executor does not follow a new task, and only counts it.
        if (expectation.mark == "fork" && run.losses.uncontrolled_tasks > 0) {
            return true;
        }
        return std::ranges::all_of(expectation.records, [&](const Wanted& wanted) {
            return std::ranges::any_of(
                section->second, [&](const Record& record) { return wanted.matches(record); });
        });
    };

    std::vector<std::string> sentences;
    for (const Expectation& expectation : all_expectations()) {
        if (!is_met(expectation)) {
            sentences.push_back(
                fmt::format("Baton's self-test did not see {}.", expectation.event));
        }
    }
    return sentences;
}

} // namespace baton
