#include "report/key_waits.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace baton {
namespace {

constexpr size_t most_final_waits = 6;
constexpr size_t most_on_one_object = 2;
constexpr size_t most_notifies = 2;
constexpr size_t most_other_waiters = 2;

bool ended_by_time(const Trace& trace, const Wait& wait) {
    return wait.woken != no_record && (trace[wait.woken].size == BATON_BY_TIME ||
                                       trace[wait.woken].size == BATON_BY_EAGER_TIME);
}

bool is_spin(const Record& start) {
    return start.kind == BATON_HAND_OVER && start.size != BATON_REASON_SLEEP &&
           start.size != BATON_REASON_LOCK;
}

/// By context: the wait that it was in when the run ended, or its last spin if it never finished.
std::map<uint8_t, Wait> unfinished_waits(const Trace& trace, const std::vector<Wait>& waits) {
    std::map<uint8_t, Wait> last;
    std::map<uint8_t, size_t> time_outs;

    for (const Wait& wait : waits) {
        const Record& start = trace[wait.start];
        last[start.context] = wait;
        if (wait.woken != no_record) {
            time_outs[start.context] =
                ended_by_time(trace, wait) ? time_outs[start.context] + 1 : 0;
        }
    }
    for (const Record& record : trace.run().records) {
        if (record.kind == BATON_FINISH) {
            last.erase(record.context);
        }
    }

    std::erase_if(last, [&](const auto& entry) {
        const auto& [context, wait] = entry;
        const bool ticks = time_outs[context] > 1 && wait.holder == no_record;
        const bool is_over = wait.woken != no_record || wait.resumed != no_record;
        return ticks || (is_over && !is_spin(trace[wait.start]));
    });
    return last;
}

/// Those whose time was up at the same moment, and so could have run instead.
void add_other_waiters(const Trace& trace, const std::vector<Wait>& waits, const Wait& wait,
                       std::set<RecordIndex>& chosen) {
    size_t others = 0;
    for (const Wait& other : waits) {
        const RecordIndex distance =
            std::max(other.woken, wait.woken) - std::min(other.woken, wait.woken);
        if (ended_by_time(trace, other) && distance == 1 && other.resumed > wait.resumed &&
            others++ < most_other_waiters) {
            add_wait(trace, other, chosen);
        }
    }
}

} // namespace

std::vector<Wait> final_waits(const Trace& trace, const std::vector<Wait>& waits) {
    const std::map<uint8_t, Wait> unfinished = unfinished_waits(trace, waits);

    std::set<uint8_t> holders;
    for (const auto& [context, wait] : unfinished) {
        if (wait.holder != no_record) {
            holders.insert(trace[wait.holder].context);
        }
    }

    // Those that stand in another's way come first, then those that want a lock, then the latest.
    std::vector<Wait> found;
    for (const auto& [context, wait] : unfinished) {
        if (trace[wait.start].address != 0 || holders.contains(context) ||
            !trace.semantics().sees_every_wait || is_spin(trace[wait.start])) {
            found.push_back(wait);
        }
    }
    std::ranges::sort(found, std::greater(), [&](const Wait& wait) {
        return std::tuple(holders.contains(trace[wait.start].context), wait.holder != no_record,
                          wait.start);
    });

    const auto is_in_the_way = [&](const Wait& wait) {
        return wait.holder != no_record && holders.contains(trace[wait.start].context);
    };
    const bool has_cycle = std::ranges::count_if(found, is_in_the_way) > 1;

    std::vector<Wait> kept;
    std::map<uint64_t, size_t> on_object;
    for (const Wait& wait : found) {
        const bool matters = !has_cycle || holders.contains(trace[wait.start].context);
        if (matters && kept.size() < most_final_waits &&
            on_object[trace[wait.start].address]++ < most_on_one_object) {
            kept.push_back(wait);
        }
    }
    return kept;
}

void add_wait(const Trace& trace, const Wait& wait, std::set<RecordIndex>& chosen) {
    chosen.insert(wait.start);
    if (wait.holder != no_record) {
        chosen.insert(wait.holder);
    }

    if (wait.notify != no_record) {
        chosen.insert(wait.notify);
    } else if (wait.woken != no_record && trace[wait.woken].size != BATON_BY_CONTEXT) {
        chosen.insert(wait.woken);
    }
}

void add_final_wait(const Trace& trace, const std::vector<Wait>& waits, const Wait& wait,
                    std::set<RecordIndex>& chosen) {
    add_wait(trace, wait, chosen);

    const uint64_t object = trace[wait.start].address;
    std::set<RecordIndex> notifies;
    for (RecordIndex index = trace.size(); index-- > 0 && notifies.size() < most_notifies;) {
        if (trace[index].kind == BATON_NOTIFY && trace[index].address == object && object != 0) {
            notifies.insert(index);
        }
    }
    chosen.insert(notifies.begin(), notifies.end());

    size_t woken = 0;
    for (const Wait& other : waits | std::views::reverse) {
        if (notifies.contains(other.notify) && woken++ < most_other_waiters) {
            chosen.insert(other.start);
        }
    }
}

void add_earlier_waits(const Trace& trace, const std::vector<Wait>& waits,
                       std::set<RecordIndex>& chosen) {
    std::map<uint8_t, RecordIndex> firsts;
    for (const RecordIndex index : chosen) {
        if (trace[index].kind != BATON_WOKEN) {
            firsts.try_emplace(trace[index].context, index);
        }
    }

    std::map<uint8_t, Wait> latest;
    for (const Wait& wait : waits) {
        const auto first = firsts.find(trace[wait.start].context);
        const bool tells = wait.notify != no_record ||
                           (wait.woken != no_record && trace[wait.woken].size != BATON_BY_CONTEXT);
        if (first != firsts.end() && wait.resumed <= first->second && tells) {
            latest[first->first] = wait;
        }
    }

    const RecordIndex failing = trace.failing_point();
    for (const auto& [context, wait] : latest) {
        // A plain sleep matters only where it ended together with another.
        const size_t before = chosen.size();
        if (failing != no_record && trace[failing].context == context &&
            ended_by_time(trace, wait)) {
            add_other_waiters(trace, waits, wait, chosen);
        }
        if (trace[wait.start].address != 0 || chosen.size() > before) {
            add_wait(trace, wait, chosen);
        }
    }
}

} // namespace baton
