#include "report/key_points.h"

#include "model/communication.h"
#include "model/data_flow.h"
#include "model/edges.h"
#include "model/interruption.h"
#include "model/race_report.h"
#include "model/window.h"
#include "report/key_waits.h"
#include "report/origins.h"
#include "report/repeats.h"
#include "schedule/plan.h"
#include "support/text.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

namespace baton {
namespace {

constexpr size_t edges_before_a_failure = 2;
constexpr size_t edges_without_preemption = 4;
constexpr size_t most_first_waits = 6;
constexpr size_t longest_chain = 4;

/// How many of its last reads may have led a context to fail or to wait.
constexpr size_t deciding_reads = 16;

class Selection {
public:
    explicit Selection(const Trace& trace)
        : trace_(trace), edges_(find_telling_edges(trace)), cause_(cause_of(trace)) {
        for (const CommunicationPoint& point : trace.communication()) {
            if (const Record& record = trace[point.point]; record.is(RecordKind::Write)) {
                writers_[record.address()].insert(record.context());
            }
        }
    }

    KeyRecords select() {
        add_cause();
        add_reorderings();
        if (is_stall(trace_.run())) {
            add_stall();
        } else if (trace_.run().failure) {
            add_failure();
        }

        if (count_preemptions(trace_.run()) == 0 && !cause_.is_tested && !is_stall(trace_.run()) &&
            (chosen_.empty() || !trace_.semantics().sees_every_wait)) {
            add_unforced_edges();
        }
        add_earlier_waits(trace_, chosen_);
        add_interventions(trace_, chosen_);

        const std::set<RecordIndex> needed = chosen_;
        if (!trace_.semantics().sees_every_wait) {
            add_first_waits();
        }
        add_origins(trace_, chosen_);
        drop_repeats(trace_, chosen_, result_.failure_after);

        std::ranges::set_difference(chosen_, needed.empty() ? chosen_ : needed,
                                    std::inserter(result_.background, result_.background.end()));
        result_.records = std::move(chosen_);
        return std::move(result_);
    }

private:
    /// Without a preemption, it is deferred work that may have come at an unusual time. If a
    /// failure's rows have two contexts already, the others are only bystanders.
    void add_unforced_edges() {
        std::set<ContextId> involved;
        for (const RecordIndex index : chosen_) {
            involved.insert(trace_[index].context());
        }

        const bool is_explained = trace_.run().failure && involved.size() > 1;
        const std::vector<Edge> deferred = edges_where([&](const Edge& edge) {
            const ContextId later = trace_[edge.to].context();
            return trace_.kind_of(later) != ContextKind::Thread &&
                   (!is_explained ||
                    (involved.contains(later) && involved.contains(trace_[edge.from].context())));
        });
        add_edges(deferred.empty() && !is_explained ? edges_ : deferred, edges_without_preemption);
    }

    /// Takes the first few that say something new.
    void add_edges(std::span<const Edge> edges, size_t count) {
        for (const Edge& edge : first_distinct(trace_, edges, count)) {
            add_access(edge.from);
            add_access(edge.to);
        }
    }

    template <typename Test>
    std::vector<Edge> edges_where(Test test) const {
        std::vector<Edge> found;
        std::ranges::copy_if(edges_, std::back_inserter(found), test);
        return found;
    }

    /// Where two contexts update the same bytes, a write without its read would mislead. In a
    /// kernel most such reads belong to a list's or a counter's helper, and experiments find the
    /// rest.
    void add_access(RecordIndex point) {
        chosen_.insert(point);
        if (!trace_[point].is_access() ||
            (cause_.is_tested && !trace_.semantics().traces_test_code) ||
            writers_[trace_[point].address()].size() < 2) {
            return;
        }

        const RecordIndex other = neighbour_of(trace_, point, trace_[point].is(RecordKind::Read));
        if (other != no_record && trace_[other].kind() != trace_[point].kind() &&
            !trace_.is_housekeeping(other)) {
            chosen_.insert(other);
        }
    }

    /// The communication before a deadlock on locks is only the way there.
    bool is_locked_up() const {
        const auto is_on_lock = [](const Wait& wait) {
            return wait.holder != no_record;
        };
        return is_stall(trace_.run()) && std::ranges::any_of(final_waits(trace_), is_on_lock);
    }

    void add_cause() {
        for (const Edge& edge : is_locked_up() ? std::span<const Edge>() : cause_.edges) {
            add_access(edge.from);
            add_access(edge.to);
        }
        if (cause_.late && cause_.late->early != no_record) {
            chosen_.insert(cause_.late->early);
        }

        if (const auto handler = cause_.is_tested ? std::nullopt : find_interruption(trace_)) {
            chosen_.insert({handler->before, handler->inside, handler->after});
            chosen_.erase(no_record);
        }

        const std::vector<RecordIndex> hand_overs = telling_preemptions(trace_);
        result_.omitted_preemptions = count_preemptions(trace_.run()) - hand_overs.size();
        for (const RecordIndex hand_over : hand_overs) {
            add_stop(hand_over);
            add_refusal(hand_over);
        }
    }

    /// Where the edges show both ends of the window, it matters little where in it the context was
    /// stopped. A lock at that place may be one that comes too late.
    void add_stop(RecordIndex hand_over) {
        const RecordIndex stop = stop_after(trace_, hand_over);
        const auto closes = [&](const Edge& edge) {
            return trace_[edge.to].context() == trace_[stop].context() && edge.from > hand_over;
        };

        if (stop != no_record && !(cause_.is_tested && trace_[stop].is_process_exit()) &&
            (!cause_.is_tested || trace_[stop].access() == RecordKind::Lock ||
             (std::ranges::none_of(cause_.edges, closes) &&
              !(cause_.late && cause_.late->context == trace_[stop].context())))) {
            chosen_.insert(stop);
        }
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

    /// A kernel's trace does not tell which waits matter. Those between a context's other rows may.
    void add_first_waits() {
        std::map<ContextId, Edge> spans;
        for (const RecordIndex index : chosen_) {
            spans.try_emplace(trace_[index].context(), Edge{index}).first->second.to = index;
        }

        std::set<std::pair<ContextId, uint64_t>> seen;
        for (const Wait& wait : trace_.waits()) {
            const auto span = spans.find(wait.context);
            const bool is_between = span != spans.end() && wait.start > span->second.from &&
                                    wait.start < span->second.to;
            if ((is_between || !trace_.run().failure) && seen.size() < most_first_waits &&
                seen.emplace(wait.context, wait.object).second) {
                chosen_.insert(wait.start);
            }
        }
    }

    /// A check that fails often prints a message first.
    bool is_stream(RecordIndex read) const {
        const std::string name = trace_.calls().object_of(read);
        return is_one_of(name.substr(0, name.find('@')), {"stdout", "stderr"});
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

            const RecordIndex writer =
                std::min(writer_of(trace_, index), later_writer_of(trace_, index));
            const bool is_local = writer == no_record && trace_.stack_owner(index) == context;
            last = last == no_record && !is_local && !is_stream(index) ? index : last;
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
            if (wait.holder == no_record && wait.object != 0 && !is_locked_up()) {
                add_deciding_read(wait.start);
            }
        }

        if (waits.empty() && trace_.failing_point() != no_record) {
            chosen_.insert(trace_.failing_point());
        }
        result_.failure_after = chosen_.empty() ? no_record : *chosen_.rbegin();
        result_.stalled = waits.empty()
                              ? std::nullopt
                              : std::optional(std::ranges::max(waits, {}, &Wait::start).context);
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
        if (cause_.is_tested) {
            keep_last_value(leading, failing);
        }
        add_edges(leading, cause_.is_tested ? 1 : edges_before_a_failure);
        chosen_.insert(failing);
        add_free_before(failing);
    }

    /// Of the edges that lead to a failure, leaves those by which one of the last reads before it
    /// has got another context's value. A use after free is explained by its free.
    void keep_last_value(std::vector<Edge>& leading, RecordIndex failing) const {
        RecordIndex first = failing;
        for (size_t count = 0; count < deciding_reads && first != no_record; ++count) {
            first = trace_.previous_point(trace_[failing].context(), first);
        }

        const std::string& kind = failure_of(trace_.run()).kind;
        std::erase_if(leading, [&](const Edge& edge) {
            const Record& read = trace_[edge.to];
            return !read.is(RecordKind::Read) || read.is_inside_lock() ||
                   (first != no_record && edge.to < first) ||
                   (kind == "null-dereference" && read.value() != 0) ||
                   is_one_of(kind, {"use-after-free", "double-free"});
        });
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
    Cause cause_;
    std::unordered_map<uint64_t, std::set<ContextId>> writers_;
    std::set<RecordIndex> chosen_;
    KeyRecords result_;
};

} // namespace

KeyRecords key_records(const Trace& trace) {
    return Selection(trace).select();
}

} // namespace baton
