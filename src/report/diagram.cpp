#include "report/diagram.h"

#include "report/columns.h"
#include "report/key_points.h"
#include "schedule/ordering.h"
#include "support/text.h"
#include "trace/bit_locks.h"
#include "trace/lock_sets.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace baton {
namespace {

/// The outermost call says what the test did, and the innermost ones where it happened.
constexpr size_t innermost_calls = 2;

constexpr size_t most_named = 3;

using Phrases = std::vector<std::string>;

/// Those that a kernel or a position-independent program has. They differ from run to run.
bool is_address(uint64_t value) {
    constexpr uint64_t lowest_user = uint64_t{1} << 40;
    constexpr uint64_t half = uint64_t{1} << 47;
    constexpr uint64_t small_negatives = uint64_t{1} << 20;
    return (value >= lowest_user && value < half) || (value >= -half && value < -small_negatives);
}

/// A write is recorded with what the bytes held before, so the next access tells what it stored.
std::optional<uint64_t> value_written(const Trace& trace, RecordIndex write) {
    const Record& own = trace[write];
    bool is_next_point = true;

    // Once a trace is half full, accesses may be missing from it.
    const RecordIndex end = trace.run().losses.records == 0 ? trace.size() : trace.size() / 2;
    for (RecordIndex index = write + 1; index < end; ++index) {
        const Record& record = trace[index];
        const bool overlaps =
            record.address < own.address + own.size && own.address < record.address + record.size;
        const bool is_exact = record.address == own.address && record.size == own.size &&
                              has_flag(record, BATON_HAS_VALUE);

        if ((record.kind == BATON_READ || record.kind == BATON_WRITE) && is_exact) {
            // A kernel may announce an access and then check it again, before it is made.
            if (!is_next_point || record.context != own.context || record.value != own.value ||
                trace.has_spawns()) {
                return record.value;
            }
        } else if (overlaps && (record.kind == BATON_WRITE || record.kind == BATON_FREE ||
                                record.kind == BATON_ALLOCATE)) {
            break;
        }
        is_next_point &= !is_point(record);
    }
    return std::nullopt;
}

class Drawing {
public:
    explicit Drawing(const CallTree& calls)
        : calls_(calls), trace_(calls.trace()), waits_(find_waits(trace_)),
          key_(key_records(trace_, waits_)), locks_(trace_.run().context_count) {}

    std::string draw() {
        if (key_.records.empty()) {
            return "The threads did not communicate in this run.\n";
        }

        const std::optional<Failure>& failure = trace_.run().failure;
        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            if (key_.records.contains(index)) {
                add_record(index);
            }
            if (index == key_.failure_after) {
                add_failure(index);
            }
            locks_.add(trace_[index]);
        }

        std::string text = lay_out(rows_);
        if (failure && key_.failure_after == no_record) {
            text += fmt::format("\n*** {}, after all of this ***\n", ascii(failure->kind));
        }
        if (key_.omitted_preemptions > 0) {
            text += fmt::format("\n(Not drawn: {}.)\n",
                                counted(key_.omitted_preemptions,
                                        failure ? "earlier preemption" : "later preemption"));
        }
        return text;
    }

private:
    std::string label_of(uint64_t context) const {
        return trace_.label(ContextId{static_cast<uint16_t>(context)});
    }

    void add_record(RecordIndex index) {
        const Record& record = trace_[index];
        if (record.kind == BATON_WOKEN) {
            add_below(ContextId{static_cast<uint16_t>(record.value)}, {describe_waking(index)});
        } else if (const Wait* wait = wait_at(waits_, index)) {
            add(index, describe_wait(*wait));
        } else if (record.kind == BATON_ARRIVE) {
            add(index, {"(stopped before", describe_action(index) + ")"});
        } else {
            add(index, describe_step(index));
        }
    }

    /// A program fails where its stack is at the end, which may be outside its last point's calls.
    void add_failure(RecordIndex after) {
        const Phrases mark = {"*** " + failure_of(trace_.run()).kind + " ***"};
        if (!trace_.has_spawns() || key_.faulty_access == after || is_stall(trace_.run())) {
            add_below(rows_.back().context, mark);
            return;
        }

        RecordIndex place = after;
        for (RecordIndex index = after; index < trace_.size(); ++index) {
            place = trace_[index].context == trace_[after].context ? index : place;
        }

        // The calls that have returned since are still on the path of a record without an address.
        std::vector<CallTree::NodeIndex> path = calls_.path_of(place);
        const std::string& title = failure_of(trace_.run()).title;
        const auto named = std::find_if(path.rbegin(), path.rend(), [&](CallTree::NodeIndex call) {
            return contains(title, " in " + calls_.node(call).step->name + " ");
        });
        if (named != path.rend()) {
            path.erase(named.base(), path.end());
        }
        add_within(context_of(trace_[after]), path, mark);
    }

    const std::string& object_name(uint64_t address) {
        const auto [entry, is_new] = object_names_.try_emplace(address);
        if (!is_new) {
            return entry->second;
        }

        // That two locks of one name are not the same lock may be the whole bug.
        const std::string name = describe_obstacle(calls_, address);
        if (name.starts_with("the lock in ")) {
            entry->second = fmt::format("lock{}", ++namesakes_[""]);
        } else {
            const size_t number = ++namesakes_[name];
            entry->second = number == 1 ? name : fmt::format("{}#{}", name, number);
        }
        return entry->second;
    }

    std::string describe_value(uint64_t value, uint32_t size) {
        constexpr int64_t largest_decimal = 999999;

        if (size == sizeof(uint64_t) && is_address(value)) {
            return fmt::format("ptr{}",
                               pointers_.try_emplace(value, pointers_.size() + 1).first->second);
        }

        const int64_t number =
            size == sizeof(int32_t) ? static_cast<int32_t>(value) : static_cast<int64_t>(value);
        return number >= -largest_decimal && number <= largest_decimal
                   ? std::to_string(number)
                   : fmt::format("{:#x}", value);
    }

    /// A lock has one name throughout, whatever each function calls it.
    std::string describe_action(RecordIndex point) {
        const Record& record = trace_[point];
        const baton_record_kind kind = access_of(record);

        if (kind == BATON_SPAWN) {
            return record.kind == kind ? "start " + label_of(record.value) : "starting a thread";
        }
        if (kind == BATON_END) {
            return has_flag(record, BATON_LAST) ? "exit" : "end";
        }
        if (kind == BATON_BEGIN) {
            return "begin";
        }
        if (kind == BATON_LOCK || kind == BATON_UNLOCK || kind == BATON_WAIT ||
            kind == BATON_NOTIFY) {
            const std::string object = record.address == BATON_DESCRIPTORS ? " a descriptor"
                                       : record.address == 0 ? ""
                                                             : " " + object_name(record.address);
            return trace_.describe_kind(point) + object;
        }

        // Of a global, `*flag` says less than its name does.
        const auto variable = trace_.code().symbols().variable_at(record.address);
        if (variable && kind != BATON_FREE && calls_.field_of(point).starts_with('*')) {
            return trace_.describe_kind(point) + " " + *variable;
        }
        return describe_point(calls_, point);
    }

    Phrases describe_step(RecordIndex point) {
        const Record& record = trace_[point];
        Phrases phrases = {describe_action(point)};

        if (const std::optional<ContextId> child = trace_.child_of(point);
            child && record.kind == BATON_QUEUE) {
            phrases.push_back("(" + trace_.label(*child) + ")");
        } else if (record.kind == BATON_NOTIFY) {
            phrases.push_back(describe_woken(point));
        } else if (record.kind == BATON_READ && has_flag(record, BATON_HAS_VALUE)) {
            phrases.push_back("= " + describe_value(record.value, record.size));
        } else if (record.kind == BATON_WRITE && has_flag(record, BATON_HAS_VALUE)) {
            const std::string old = describe_value(record.value, record.size);
            if (const std::optional<uint64_t> value = value_written(trace_, point)) {
                phrases.push_back("= " + describe_value(*value, record.size));
            }
            phrases.push_back("(was " + old + ")");
        }

        if (point == key_.faulty_access) {
            phrases.emplace_back("<==");
        }
        if (record.kind != BATON_UNLOCK) {
            phrases.push_back(describe_locks(record));
        }
        return phrases;
    }

    static std::string listed(std::vector<std::string> names) {
        if (names.size() > most_named) {
            const size_t rest = names.size() - (most_named - 1);
            names.resize(most_named - 1);
            names.push_back(fmt::format("{} more", rest));
        }
        return fmt::format("{}", fmt::join(names, ", "));
    }

    std::string describe_locks(const Record& record) {
        std::vector<std::string> names;
        for (const LockSets::Held& lock : locks_.locks(locks_.held_by(context_of(record)))) {
            names.push_back(object_name(lock.address) + (lock.shared ? " (shared)" : ""));
        }
        return names.empty() ? "" : "[holds " + listed(names) + "]";
    }

    std::string describe_woken(RecordIndex notify) const {
        std::vector<std::string> labels;
        for (const Wait& wait : waits_) {
            if (wait.notify == notify) {
                labels.push_back(label_of(trace_[wait.start].context));
            }
        }
        return "(wakes " + (labels.empty() ? "nobody" : listed(labels)) + ")";
    }

    std::string describe_waking(RecordIndex woken) const {
        const auto wait = std::ranges::find(waits_, woken, &Wait::woken);
        switch (trace_[woken].size) {
        case BATON_BY_NOTHING:
            return "(wakes up spuriously)";
        case BATON_BY_EAGER_TIME:
            return "(times out before others run)";
        default:
            return trace_[wait->start].address == 0 ? "(its sleep is over)" : "(times out)";
        }
    }

    Phrases describe_wait(const Wait& wait) {
        const Record& start = trace_[wait.start];
        if (wait.holder != no_record) {
            const uint8_t holder = trace_[wait.holder].context;
            const std::string lock = start.address != 0 ? object_name(start.address)
                                                        : describe_bit_lock(calls_, wait.holder);
            return {"(waits for " + lock + ",",
                    "held by " + (holder == start.context ? "itself" : label_of(holder)) + ")"};
        }
        if (start.kind == BATON_HAND_OVER) {
            return {"(" + describe_hand_over(calls_, wait.start) + ")"};
        }

        if (start.address == 0) {
            const bool joins = wait.call != no_record && trace_[wait.call].kind == BATON_WAIT &&
                               trace_[wait.call].address == 0 && wait.woken == no_record;
            return {joins ? "(waits for a thread)" : "(sleeps)", describe_locks(start)};
        }

        const std::string object =
            start.address == BATON_DESCRIPTORS ? "a descriptor" : object_name(start.address);
        const bool is_final = wait.woken == no_record && trace_.run().failure &&
                              trace_.run().failure->kind == "deadlock";
        return {"(waits on " + object + (is_final ? " for ever)" : ")"), describe_locks(start)};
    }

    std::vector<CallTree::NodeIndex> shown_path(std::vector<CallTree::NodeIndex> path) const {
        const auto is_lambda = [&](CallTree::NodeIndex call) {
            const std::string& name = calls_.node(call).step->name;
            return contains(name, "{lambda") || contains(name, "::lambda");
        };
        if (!std::ranges::all_of(path, is_lambda)) {
            std::erase_if(path, is_lambda);
        }

        if (path.size() > 1 + innermost_calls) {
            path.erase(path.begin() + 1, path.end() - innermost_calls);
        }
        return path;
    }

    void add(RecordIndex record, Phrases phrases) {
        std::vector<CallTree::NodeIndex> path = calls_.path_of(record);
        const auto is_way_to_wait = [&](CallTree::NodeIndex call) {
            const Step& step = *calls_.node(call).step;
            return step.is(Role::Housekeeping) || step.is(Role::Helper) || step.is(Role::Wait);
        };
        if (trace_[record].kind == BATON_HAND_OVER || trace_[record].kind == BATON_FREE) {
            path.erase(std::ranges::find_if(path, is_way_to_wait), path.end());
        }
        add_within(context_of(trace_[record]), path, std::move(phrases));
    }

    /// Adds a row, after one for each of its calls that is not open in its column already.
    void add_within(ContextId context, const std::vector<CallTree::NodeIndex>& path,
                    Phrases phrases) {
        std::vector<CallTree::NodeIndex>& open = open_calls_[context];
        while (!open.empty() && std::ranges::find(path, open.back()) == path.end()) {
            open.pop_back();
        }

        for (const CallTree::NodeIndex call : shown_path(path)) {
            // A call's node comes after those of its callers.
            if (open.empty() || call > open.back()) {
                add_below(context, {calls_.node(call).step->name});
                open.push_back(call);
            }
        }
        add_below(context, std::move(phrases));
    }

    void add_below(ContextId context, Phrases phrases) {
        rows_.push_back(
            {context, open_calls_[context].size(), std::move(phrases), trace_.kind_of(context)});
    }

    const CallTree& calls_;
    const Trace& trace_;
    std::vector<Wait> waits_;
    KeyRecords key_;
    LockSets locks_;

    std::vector<Row> rows_;
    std::map<ContextId, std::vector<CallTree::NodeIndex>> open_calls_;
    std::map<uint64_t, std::string> object_names_;
    std::map<std::string, size_t> namesakes_;
    std::map<uint64_t, size_t> pointers_;
};

} // namespace

std::string describe_point(const CallTree& calls, RecordIndex point) {
    const Trace& trace = calls.trace();
    const Record& record = trace[point];

    if (access_of(record) == BATON_REQUEST) {
        return has_flag(record, BATON_HAS_VALUE) ? "allocate (made to fail)" : "allocate";
    }
    if (record.address == BATON_GRACE_PERIOD && access_of(record) == BATON_FLUSH) {
        return "wait for an RCU grace period";
    }
    if (const std::optional<ContextId> child = trace.child_of(point);
        child && trace.kind_of(*child) == BATON_TASK) {
        return "start";
    }
    if ((record.size == 0 && access_of(record) != BATON_MARK) || access_of(record) == BATON_CALL) {
        return access_of(record) == BATON_QUEUE ? "wake" : trace.describe_kind(point);
    }

    std::string what = calls.field_of(point);
    if (what.empty()) {
        what = trace.code().symbols().variable_at(record.address).value_or("");
    }
    if (what.empty()) {
        const std::optional<ContextId> owner = trace.stack_owner(record.address);
        what =
            counted(record.size, "byte") + (owner ? " on the stack of " + trace.label(*owner) : "");
    }
    return trace.describe_kind(point) + " " + what;
}

std::string draw_diagram(const CallTree& calls) {
    return Drawing(calls).draw();
}

} // namespace baton
