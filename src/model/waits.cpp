#include "model/waits.h"

#include "model/bit_locks.h"
#include "model/hand_overs.h"

#include <algorithm>
#include <optional>

namespace baton {
namespace {

struct OpenWait {
    RecordIndex point = no_record;
    RecordIndex lock_call = no_record;
    /// Its place among the waits, until the context goes on.
    std::optional<size_t> wait;
};

bool starts_wait(const Record& record, const OpenWait& standing) {
    return record.kind == BATON_BLOCK ||
           (record.kind == BATON_HAND_OVER && is_blocking(record) && !standing.wait);
}

} // namespace

std::vector<Wait> find_waits(const Trace& trace) {
    std::vector<Wait> waits;
    std::vector<OpenWait> standings(trace.run().context_count);
    std::unordered_map<uint64_t, RecordIndex> holders;

    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        OpenWait& own = standings[record.context];

        if (is_point(record) && own.wait) {
            waits[*own.wait].resumed = index;
            own.wait.reset();
        }

        const std::optional<size_t> woken =
            record.kind == BATON_WOKEN ? standings[record.value].wait : std::nullopt;
        if (starts_wait(record, own)) {
            const auto holder = holders.find(record.address);
            const bool is_held = holder != holders.end();
            own.wait = waits.size();
            waits.push_back({.start = index,
                             .call = is_held ? own.lock_call : own.point,
                             .holder = is_held ? holder->second : no_record});
        } else if (woken) {
            Wait& wait = waits[*woken];
            const bool notified = record.size == BATON_BY_CONTEXT && own.point != no_record &&
                                  trace[own.point].kind == BATON_NOTIFY;
            wait.woken = index;
            wait.notify = notified ? own.point : no_record;
        } else if (record.kind == BATON_ACQUIRED && own.lock_call != no_record) {
            holders[record.address] = own.lock_call;
        } else if (record.kind == BATON_UNLOCK) {
            holders.erase(record.address);
        } else if (record.kind == BATON_LOCK) {
            own.lock_call = index;
        }

        // A wait on a condition lets go of its mutex before it blocks.
        if (is_point(record) && record.kind != BATON_UNLOCK) {
            own.point = index;
        }
    }

    for (Wait& wait : waits) {
        if (wait.resumed == no_record && trace[wait.start].address == 0 &&
            trace.semantics().has_bit_locks) {
            wait.holder = bit_lock_taking(trace, wait.start);
        }
    }
    return waits;
}

const Wait* wait_at(const std::vector<Wait>& waits, RecordIndex start) {
    const auto found = std::ranges::lower_bound(waits, start, {}, &Wait::start);
    return found != waits.end() && found->start == start ? &*found : nullptr;
}

} // namespace baton
