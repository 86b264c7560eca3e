#include "report/diagram.h"

#include "report/columns.h"
#include "report/key_points.h"
#include "report/narrator.h"
#include "report/reordering_text.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace baton {
namespace {

/// The outermost call says what the test did, and the innermost ones where it happened.
constexpr size_t innermost_calls = 2;

class Drawing {
public:
    explicit Drawing(const CallTree& calls)
        : calls_(calls), trace_(calls.trace()), narrator_(calls), key_(key_records(trace_)) {}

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
        }

        std::string text = lay_out(rows_);
        if (failure && key_.failure_after == no_record) {
            text += fmt::format("\n*** {}, after all of this ***\n", one_line(failure->kind));
        }
        if (key_.omitted_preemptions > 0) {
            text += fmt::format("\n(Not drawn: {}.)\n",
                                counted(key_.omitted_preemptions,
                                        failure ? "earlier preemption" : "later preemption"));
        }
        return text + describe_reorderings(calls_);
    }

private:
    void add_record(RecordIndex index) {
        const Record& record = trace_[index];
        if (record.is(RecordKind::Woken)) {
            add_below(record.other(), {narrator_.describe_waking(index)});
        } else if (const Wait* wait = wait_at(trace_, index)) {
            add(index, narrator_.describe_wait(*wait, trace_.locks_at(index)));
        } else if (record.is(RecordKind::Arrive)) {
            add(index, {"(stopped before", narrator_.describe_action(index) + ")"});
        } else {
            add(index, describe_step(index));
        }
    }

    /// A program fails where its stack is at the end, which may be outside its last point's calls.
    void add_failure(RecordIndex after) {
        const Phrases mark = {"*** " + failure_of(trace_.run()).kind + " ***"};
        if (!trace_.semantics().traces_test_code || key_.faulty_access == after ||
            is_stall(trace_.run())) {
            add_below(rows_.back().context, mark);
            return;
        }

        RecordIndex place = after;
        for (RecordIndex index = after; index < trace_.size(); ++index) {
            place = trace_[index].context() == trace_[after].context() ? index : place;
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
        add_within(trace_[after].context(), path, mark);
    }

    std::string describe_value(uint64_t value, uint32_t size) {
        if (size == sizeof(uint64_t) && is_address(value)) {
            return fmt::format("ptr{}",
                               pointers_.try_emplace(value, pointers_.size() + 1).first->second);
        }
        return describe_number(value, size);
    }

    Phrases describe_step(RecordIndex point) {
        const Record& record = trace_[point];
        const std::optional<uint64_t> held = record.value();
        Phrases phrases = {narrator_.describe_action(point)};

        if (const std::optional<ContextId> child = trace_.child_of(point);
            child && record.is(RecordKind::Queue)) {
            phrases.push_back("(" + trace_.label(*child) + ")");
        } else if (record.is(RecordKind::Notify)) {
            phrases.push_back(narrator_.describe_woken(point));
        } else if (record.has_failed_spuriously()) {
            phrases.emplace_back("(fails spuriously)");
        } else if (record.is(RecordKind::Read) && held) {
            phrases.push_back("= " + describe_value(*held, record.size()));
        } else if (record.is(RecordKind::Write) && held) {
            const std::string old = describe_value(*held, record.size());
            if (const std::optional<uint64_t> value = value_written(trace_, point)) {
                phrases.push_back("= " + describe_value(*value, record.size()));
            }
            phrases.push_back("(was " + old + ")");
        }

        phrases.push_back(narrator_.describe_reordering(point));
        if (point == key_.faulty_access) {
            phrases.emplace_back("<==");
        }
        if (!record.is(RecordKind::Unlock)) {
            phrases.push_back(narrator_.describe_locks(trace_.locks_at(point)));
        }
        return phrases;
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
        add_within(trace_[record].context(), telling_path(calls_, record), std::move(phrases));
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
    Narrator narrator_;
    KeyRecords key_;

    std::vector<Row> rows_;
    std::map<ContextId, std::vector<CallTree::NodeIndex>> open_calls_;
    std::map<uint64_t, size_t> pointers_;
};

} // namespace

std::string draw_diagram(const CallTree& calls) {
    return Drawing(calls).draw();
}

} // namespace baton
