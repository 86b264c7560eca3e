#include "report/key_points.h"

#include "model/communication.h"
#include "model/race_report.h"
#include "model/turns.h"
#include "report/edges.h"
#include "report/key_waits.h"
#include "report/origins.h"
#include "support/text.h"

#include <algorithm>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

namespace baton {
namespace {

constexpr size_t edges_around_a_preemption = 2;
constexpr size_t edges_before_a_failure = 2;
constexpr size_t edges_without_preemption = 4;
constexpr size_t most_preemptions = 4;
constexpr size_t most_first_waits = 6;
constexpr size_t longest_chain = 4;

/// How many of its last reads may have led a context to fail or to wait.
constexpr size_t deciding_reads = 16;

bool changes(const Record& record, uint64_t address) {
    return record.is(RecordKind::Write, RecordKind::Free) && record.covers(address);
}

class Selection {
public:
    explicit Selection(const Trace& trace) : trace_(trace), edges_(find_telling_edges(trace)) {
        for (const CommunicationPoint& point : trace.communication()) {
            if (const Record& record = trace[point.point]; record.is(RecordKind::Write)) {
                writers_[record.address()].insert(record.context());
            }
        }
    }

    KeyRecords select() {
        const bool preempted = add_preemptions();
        add_reorderings();
        if (is_stall(trace_.run())) {
            add_stall();
        } else if (trace_.run().failure) {
            add_failure();
        }

        if (!preempted && !is_stall(trace_.run()) &&
            (chosen_.empty() || !trace_.semantics().sees_every_wait)) {
            // Without a preemption, it is deferred work that may have come at an unusual time.
            const std::vector<Edge> deferred = edges_where([&](const Edge& edge) {
                return trace_.kind_of(trace_[edge.to].context()) != ContextKind::Thread;
            });
            add_edges(deferred.empty() ? edges_ : deferred, edges_without_preemption);
        }
        if (!trace_.semantics().sees_every_wait) {
            add_first_waits();
        }
        add_earlier_waits(trace_, chosen_);

        add_origins(trace_, chosen_);
        drop_repeats();

        result_.records = std::move(chosen_);
        return std::move(result_);
    }

private:
    void drop_repeats() {
        // The row of a wait says what the call that led to it was.
        for (const Wait& wait : trace_.waits()) {
            if (chosen_.contains(wait.start) && wait.resumed == no_record &&
                wait.call != no_record && !trace_[wait.call].is_access() &&
                trace_[wait.call].address() == wait.object) {
                chosen_.erase(wait.call);
            }
        }

        std::unordered_map<ContextId, const Record*> previous;
        for (auto index = chosen_.begin(); index != chosen_.end();) {
            const Record& record = trace_[*index];
            const Record* last = std::exchange(previous[record.context()], &record);
            const bool polls = last != nullptr && record.is(RecordKind::Read) &&
                               last->pc() == record.pc() && last->address() == record.address() &&
                               last->value() == record.value() &&
                               trace_.store_missed_by(*index) == no_record;
            index =
                polls && *index != result_.failure_after ? chosen_.erase(index) : std::next(index);
        }
    }

    /// Takes the first few that say something new.
    void add_edges(std::span<const Edge> edges, size_t count) {
        std::set<uint64_t> addresses;
        for (const Edge& edge : edges) {
            if (addresses.size() < count && addresses.insert(trace_[edge.to].address()).second) {
                add_access(edge.from);
                add_access(edge.to);
            }
        }
    }

    template <typename Test>
    std::vector<Edge> edges_where(Test test) const {
        std::vector<Edge> found;
        std::ranges::copy_if(edges_, std::back_inserter(found), test);
        return found;
    }

    /// The nearest access of the same context to the same bytes, if nobody changes them between.
    RecordIndex neighbour_of(RecordIndex point, bool forwards) const {
        const Record& own = trace_[point];
        for (RecordIndex index = point; forwards ? ++index < trace_.size() : index-- > 0;) {
            const Record& record = trace_[index];
            if (record.context() == own.context() && record.is_access() &&
                record.address() == own.address()) {
                return index;
            }
            if (changes(record, own.address()) || record.is(RecordKind::HandOver)) {
                break;
            }
        }
        return no_record;
    }

    /// Where two contexts update the same bytes, a write without its read would mislead.
    void add_access(RecordIndex point) {
        chosen_.insert(point);
        if (!trace_[point].is_access() || writers_[trace_[point].address()].size() < 2) {
            return;
        }

        const RecordIndex other = neighbour_of(point, trace_[point].is(RecordKind::Read));
        if (other != no_record && trace_[other].kind() != trace_[point].kind() &&
            !trace_.is_housekeeping(other)) {
            chosen_.insert(other);
        }
    }

    /// Of many, those nearest to a failure. Returns whether there were any.
    bool add_preemptions() {
        std::vector<RecordIndex> hand_overs;
        for (const Turn& turn : trace_.turns().all()) {
            if (is_preemption(turn.reason)) {
                hand_overs.push_back(turn.last());
            }
        }
        if (trace_.run().failure) {
            std::ranges::reverse(hand_overs);
        }

        const size_t shown = std::min(hand_overs.size(), most_preemptions);
        result_.omitted_preemptions = hand_overs.size() - shown;
        for (const RecordIndex hand_over : std::span(hand_overs).first(shown)) {
            add_preemption(hand_over);
            add_refusal(hand_over);
        }
        return shown > 0;
    }

    /// With the chain of communication by which the reordered access comes after the store.
    void add_reorderings() {
        for (const Reordering& reordering : trace_.reorderings()) {
            const RecordIndex access = reordering.access;
            const RecordIndex store = reordering.store;
            chosen_.insert({access, store});

            RecordIndex end = access;
            for (size_t links = 0;
                 links < longest_chain && trace_[end].context() != trace_[store].context();
                 ++links) {
                const auto link =
                    std::find_if(edges_.rbegin(), edges_.rend(), [&](const Edge& edge) {
                        return edge.from >= store && edge.to <= end && edge.to != access &&
                               trace_[edge.to].context() == trace_[end].context();
                    });
                if (link == edges_.rend()) {
                    break;
                }
                chosen_.insert({link->from, link->to});
                end = link->from;
            }
        }
    }

    /// The context that was let in may come to a lock that the stopped one holds.
    void add_refusal(RecordIndex hand_over) {
        const auto wait = std::ranges::upper_bound(trace_.waits(), hand_over, {}, &Wait::start);
        if (wait != trace_.waits().end() && wait->holder != no_record && wait->holder < hand_over &&
            trace_[wait->holder].context() == trace_[hand_over].context()) {
            add_wait(*wait, chosen_);
        }
    }

    /// A kernel's trace does not tell which waits matter, and its threads have few.
    void add_first_waits() {
        std::set<std::pair<ContextId, uint64_t>> seen;
        for (const Wait& wait : trace_.waits()) {
            if (seen.size() < most_first_waits && seen.emplace(wait.context, wait.object).second) {
                chosen_.insert(wait.start);
            }
        }
    }

    /// What the stopped context had last done that the other then met, and what it met first on
    /// going on: the two sides of the window.
    void add_preemption(RecordIndex hand_over) {
        const ContextId stopped = trace_[hand_over].context();
        const RecordIndex resumed = trace_.next_point(stopped, hand_over);

        std::vector<Edge> opening = edges_where([&](const Edge& edge) {
            return trace_[edge.from].context() == stopped && edge.from < hand_over &&
                   edge.to > hand_over && edge.to < resumed;
        });
        std::ranges::stable_sort(opening, std::greater(), &Edge::from);
        add_edges(opening, edges_around_a_preemption);

        std::vector<Edge> closing = edges_where([&](const Edge& edge) {
            return trace_[edge.to].context() == stopped && edge.from > hand_over;
        });

        // The same bytes on both sides are a lost update or a double read, and say it all.
        const auto again = std::ranges::find_if(closing, [&](const Edge& edge) {
            return !opening.empty() &&
                   trace_[edge.to].address() == trace_[opening[0].from].address();
        });
        if (again != closing.end()) {
            closing = {*again};
        }
        add_edges(closing, edges_around_a_preemption);

        // A context that never got to go on is shown where it stands.
        const RecordIndex place = resumed == no_record ? trace_.arrival_before(hand_over) : resumed;
        if (place != no_record) {
            chosen_.insert(place);
        }
    }

    /// The change by another context that a read saw, unless that only set things up.
    RecordIndex writer_of(RecordIndex read) const {
        const Record& own = trace_[read];
        for (RecordIndex index = read; index-- > 0;) {
            const Record& record = trace_[index];
            if (changes(record, own.address())) {
                return record.context() == own.context() ? no_record : index;
            }
            if ((record.is(RecordKind::Spawn) && record.other() == own.context()) ||
                (record.is(RecordKind::Allocate) && record.covers(own.address()))) {
                break;
            }
        }
        return no_record;
    }

    /// The first change by another context that a read was too early for.
    RecordIndex later_writer_of(RecordIndex read) const {
        for (RecordIndex index = read + 1; index < trace_.size(); ++index) {
            if (changes(trace_[index], trace_[read].address())) {
                return trace_[index].context() == trace_[read].context() ? no_record : index;
            }
        }
        return no_record;
    }

    /// Adds the last read before `end` that met another context's change, and that change. Returns
    /// the very last read that is not of a local variable, or no_record.
    RecordIndex add_deciding_read(RecordIndex end) {
        const ContextId context = trace_[end].context();
        RecordIndex last = no_record;
        size_t reads = 0;

        for (RecordIndex index = end + 1; index-- > 0 && reads < deciding_reads;) {
            const Record& record = trace_[index];
            const bool reads_value =
                record.value() && (record.is(RecordKind::Read) || record.is_update());
            if (record.context() != context || !reads_value || trace_.is_housekeeping(index)) {
                continue;
            }
            ++reads;

            const RecordIndex writer = std::min(writer_of(index), later_writer_of(index));
            const bool is_local = writer == no_record && trace_.stack_owner(index) == context;
            last = last == no_record && !is_local ? index : last;
            if (writer != no_record) {
                chosen_.insert(index);
                add_access(writer);
                break;
            }
        }
        return last;
    }

    void add_stall() {
        const std::vector<Wait> waits = final_waits(trace_);
        for (const Wait& wait : waits) {
            add_final_wait(trace_, wait, chosen_);
            if (wait.holder == no_record && wait.object != 0) {
                add_deciding_read(wait.start);
            }
        }

        if (waits.empty() && trace_.failing_point() != no_record) {
            chosen_.insert(trace_.failing_point());
        }
        result_.failure_after = chosen_.empty() ? no_record : *chosen_.rbegin();
    }

    void add_failure() {
        const std::string& kind = failure_of(trace_.run()).kind;
        if (kind == data_race_kind) {
            add_data_race();
            return;
        }

        const RecordIndex failing = trace_.failing_point();
        if (failing == no_record) {
            add_exit();
            return;
        }
        result_.failure_after = failing;

        // A program's access is recorded before it is made, and gets its value once it has worked.
        const bool faulted = trace_[failing].is_access() &&
                             trace_[failing].size() <= sizeof(uint64_t) &&
                             !trace_[failing].value() && !trace_[failing].is_bulk();
        if (is_one_of(kind, {"use-after-free", "double-free", "invalid-free", "out-of-bounds",
                             "null-dereference", "wild-access"}) ||
            (faulted && is_one_of(kind, {"signal", "page-fault"}))) {
            result_.faulty_access = failing;
        }

        if (trace_.semantics().traces_test_code && result_.faulty_access == no_record) {
            const RecordIndex last = add_deciding_read(failing);
            if (last != no_record && kind != "exception") {
                chosen_.insert(last);
            }
            return;
        }

        std::vector<Edge> leading = edges_where([&](const Edge& edge) {
            return trace_[edge.to].context() == trace_[failing].context() && edge.to <= failing;
        });
        std::ranges::reverse(leading);
        add_edges(leading, edges_before_a_failure);
        chosen_.insert(failing);
        add_free_before(failing);
    }

    /// A free that a join orders before the use is no communication.
    void add_free_before(RecordIndex failing) {
        if (!is_one_of(failure_of(trace_.run()).kind, {"use-after-free", "double-free"})) {
            return;
        }

        for (RecordIndex index = failing; index-- > 0;) {
            if (trace_[index].is(RecordKind::Free) &&
                changes(trace_[index], trace_[failing].address())) {
                chosen_.insert(index);
                return;
            }
        }
    }

    void add_data_race() {
        if (const std::optional<DataRace> race = find_failing_race(trace_.calls())) {
            const RecordIndex last = std::max(race->first, race->second);
            chosen_.insert({race->first, race->second});
            result_.faulty_access = last;
            result_.failure_after = last;
        }
    }

    /// A program's status or output follows from what it read last.
    void add_exit() {
        const RecordIndex last = trace_.size() - 1;
        if (trace_.semantics().traces_test_code) {
            add_deciding_read(last);
            result_.failure_after = last;
        }
    }

    const Trace& trace_;
    std::vector<Edge> edges_;
    std::unordered_map<uint64_t, std::set<ContextId>> writers_;
    std::set<RecordIndex> chosen_;
    KeyRecords result_;
};

} // namespace

KeyRecords key_records(const Trace& trace) {
    return Selection(trace).select();
}

bool is_stall(const Run& run) {
    return run.failure && is_one_of(run.failure->kind, {"deadlock", "livelock", "hang"});
}

} // namespace baton
