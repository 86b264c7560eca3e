// Here one event happens before another if any chain of conflicts, starts, wake-ups and joins leads
// from it to the other. Runs that agree in that order are equivalent.

#include "model/reversible.h"

#include "model/conflicts.h"
#include "model/readiness.h"

#include <algorithm>

namespace baton {
namespace {

using Kind = Reversible::Kind;

/// The events on one place that a new one can depend on directly.
struct History {
    EventIndex write = no_event;
    /// The latest of each context since then.
    std::vector<EventIndex> reads;
    std::vector<EventIndex> inner;
    /// Whether one of these gets the lock depends on those who only share it too.
    std::vector<EventIndex> exclusive_tries;
};

struct Standing {
    /// Its latest point, its latest that is no access, and the latest of those that ends no turn.
    RecordIndex point = no_record;
    RecordIndex call = no_record;
    RecordIndex preemptible_call = no_record;
    RecordIndex write = no_record;
    /// The fork that made its process, or no_record in the first.
    RecordIndex process = no_record;
    /// The timer that it has armed last.
    std::optional<ContextId> timer;
    bool has_started = false;
    bool is_alive = false;
};

class Finder {
public:
    explicit Finder(const Trace& trace)
        : trace_(trace), events_(trace.conflicts()), readiness_(trace.readiness()),
          clocks_(trace.run().context_count), standings_(trace.run().context_count),
          histories_(events_.place_count()), event_clocks_(events_.all().size()) {}

    std::vector<Reversible> run(std::span<const RecordIndex> conflicting) {
        EventIndex next = 0;
        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            add_record(index, trace_[index]);
            if (next < events_.all().size() && events_[next].record == index) {
                add_event(next++);
            }
            if (!conflicting.empty() && conflicting.front() == index) {
                add_given_conflict(index);
                conflicting = conflicting.subspan(1);
            }
        }

        // What the others had yet to do may conflict with anything.
        const bool is_cut_short = trace_.run().failure || trace_.semantics().has_main_thread;
        if (is_cut_short && last_point_ != no_record) {
            const RecordIndex failing = trace_.failing_point();
            found_.push_back({Kind::Anyone, failing == no_record ? last_point_ : failing});
        }
        return std::move(found_);
    }

private:
    bool has_seen(ContextId context, RecordIndex record) {
        return clocks_.of(context).includes(clocks_.of(trace_[record].context()).owner(), record);
    }

    void add(Kind kind, RecordIndex earlier, RecordIndex later) {
        const ContextId other = trace_[later].context();
        found_.push_back({kind, earlier, later, other, clocks_.of(other)});
    }

    void suppress(RecordIndex point, ContextId other) {
        if (point != no_record) {
            found_.push_back({Kind::Suppression, point, no_record, other});
        }
    }

    void add_record(RecordIndex index, const Record& record) {
        Standing& own = standings_[index_of(record.context())];
        if (record.is(RecordKind::Joined)) {
            add_join(record);
        }
        clocks_.add(index, record);

        if (record.is(RecordKind::Start)) {
            own.has_started = true;
        } else if (record.is(RecordKind::Woken)) {
            add_waking(index, record);
        } else if (record.is(RecordKind::Cancelled)) {
            suppress(own.point, record.other());
        } else if (record.child_kind() == ContextKind::Timer) {
            own.timer = record.other();
        }
        if (!record.is_point()) {
            return;
        }

        if (record.is(RecordKind::Spawn)) {
            Standing& child = standings_[index_of(record.other())];
            child.process = record.is_fork() ? index : own.process;
            child.is_alive = true;
        }
        own.is_alive = !record.is(RecordKind::End);

        if (record.is_fork() || record.is_child_exit()) {
            add_conflicts_in_process(index);
        } else if (record.address() == 0 && (record.is(RecordKind::Notify) ||
                                             (record.is(RecordKind::Wait) && record.is_try()))) {
            // A cancel, a signal, an exec and a join that may give up have no object to conflict
            // on.
            add_conflicts_with_all(index);
        }
        if (record.is(RecordKind::Block) && own.point != no_record &&
            trace_[own.point].is(RecordKind::Block)) {
            add_lost_contest(index, own.point);
        }
        own.point = last_point_ = index;
        own.write = record.is(RecordKind::Write, RecordKind::Free) ? index : own.write;
        own.call = record.is_access() ? own.call : index;
        if (!record.is_access() && !record.ends_turn()) {
            own.preemptible_call = index;
        }
    }

    /// A post wakes all waiters of a semaphore. One that blocks again has no event to show for it,
    /// though it could have come before the one that took the unit.
    void add_lost_contest(RecordIndex block, RecordIndex earlier_block) {
        for (RecordIndex index = block; index-- > earlier_block;) {
            const Record& record = trace_[index];
            if (record.is(RecordKind::Order) && record.acquires() && record.address() != 0 &&
                record.address() == trace_[block].address()) {
                add(Kind::Conflict, index, block);
                return;
            }
        }
    }

    void add_given_conflict(RecordIndex index) {
        const ContextId context = trace_[index].context();
        if (last_given_ != no_record && !has_seen(context, last_given_)) {
            add(Kind::Conflict, last_given_, index);
            clocks_.of(context).acquire(last_given_clock_);
        }
        last_given_ = index;
        last_given_clock_ = clocks_.of(context);
    }

    void add_conflicts_with_all(RecordIndex index) {
        found_.push_back({Kind::Anyone, index});
        for (const Standing& other : standings_) {
            for (const RecordIndex call : {other.call, other.preemptible_call}) {
                if (call != no_record && !has_seen(trace_[index].context(), call)) {
                    add(Kind::Conflict, call, index);
                }
            }
        }
    }

    /// A fork copies whatever the other threads of the process have done so far, and an exit ends
    /// them.
    void add_conflicts_in_process(RecordIndex index) {
        const ContextId context = trace_[index].context();
        const Standing& own = standings_[index_of(context)];

        bool is_alone = true;
        for (const Standing& other : standings_) {
            if (&other == &own || other.process != own.process) {
                continue;
            }

            is_alone &= !other.is_alive;
            for (const RecordIndex point : {other.call, other.preemptible_call, other.write}) {
                if (point != no_record && !has_seen(context, point)) {
                    add(Kind::Conflict, point, index);
                }
            }
        }
        if (!is_alone) {
            found_.push_back({Kind::Anyone, index});
        }
    }

    void add_join(const Record& record) {
        const RecordIndex call = standings_[index_of(record.context())].point;
        const Standing& other = standings_[index_of(record.other())];
        const auto is_unseen = [&](RecordIndex point) {
            return call != no_record && point < call && !has_seen(record.context(), point);
        };
        if (!is_unseen(other.point)) {
            return;
        }

        if (trace_[other.point].is(RecordKind::End)) {
            add(Kind::Wait, other.point, call);
            return;
        }

        // It has been killed, and might not have got to make its last change.
        for (const RecordIndex point : {other.write, other.preemptible_call}) {
            if (is_unseen(point)) {
                add(Kind::Conflict, point, call);
            }
        }
    }

    void add_waking(RecordIndex index, const Record& record) {
        const Readiness::State& state = readiness_.before(index);
        const Standing& sleeper = standings_[index_of(record.other())];
        const RecordIndex point = standings_[index_of(record.context())].point;
        Clock& clock = clocks_.of(record.other());
        clock.advance(index);

        if (record.cause() == WakeCause::Time && state.ready.none() &&
            !state.rousable[index_of(record.other())]) {
            for (size_t other = 0; other < standings_.size(); ++other) {
                clock.acquire(clocks_.of(context_at(other)));
            }
        }
        if (record.cause() != WakeCause::Context) {
            return;
        }

        if (state.rousable[index_of(record.other())] && trace_.semantics().sees_every_wait) {
            suppress(point, record.other());
        } else if (sleeper.timer && state.ready[index_of(*sleeper.timer)] &&
                   !standings_[index_of(*sleeper.timer)].has_started) {
            suppress(point, *sleeper.timer);
        }

        // Who gets a lock next is still open, and taking it makes the order.
        if (point == no_record ||
            (!trace_[point].is(RecordKind::Unlock) && !trace_[point].is_inside_lock())) {
            clock.acquire(clocks_.of(record.context()));
        }
    }

    bool is_try(const Event& event) const {
        return event.kind == Event::Kind::Attempt && trace_[event.record].is_try();
    }

    /// The latest first.
    void find_predecessors(EventIndex number) {
        const Event& event = events_[number];
        predecessors_.clear();

        for (const uint32_t place : events_.places_of(number)) {
            const History& history = histories_[place];
            if (history.write != no_event && in_conflict(event, events_[history.write])) {
                predecessors_.push_back(history.write);
            }
            if (!event.only_reads() && event.kind != Event::Kind::Inner) {
                std::ranges::copy(history.reads, std::back_inserter(predecessors_));
            }
            if (event.kind != Event::Kind::Inner) {
                std::ranges::copy(history.exclusive_tries, std::back_inserter(predecessors_));
            }
            if (event.kind == Event::Kind::Free) {
                std::ranges::copy(history.inner, std::back_inserter(predecessors_));
            }
        }

        std::erase_if(predecessors_,
                      [&](EventIndex other) { return events_[other].context == event.context; });
        std::ranges::sort(predecessors_, std::greater());
        predecessors_.erase(std::ranges::unique(predecessors_).begin(), predecessors_.end());
    }

    /// Which of an unlock's accesses lets go of the lock is not known, so the free is tried before
    /// each. Before the last, the other context would only wait for the lock's list of waiters.
    void add_rest_of_unlock(const Event& free, EventIndex last) {
        EventIndex first = last;
        while (first > 0 && events_[first].kind == Event::Kind::Inner &&
               events_[first - 1].context == events_[last].context) {
            --first;
        }
        if (!trace_.is_unlock_before_free(events_[first].record)) {
            return;
        }

        for (EventIndex inner = first + 1; inner < last; ++inner) {
            if (events_[inner].contested) {
                add(Kind::Conflict, events_[inner].record, free.record);
            }
        }
    }

    void add_dependency(const Event& event, EventIndex number) {
        const Event& earlier = events_[number];
        const bool waits = event.kind == Event::Kind::Attempt && !is_try(event);
        if (has_seen(event.context, earlier.record) ||
            (event.kind == Event::Kind::Attempt && earlier.kind == Event::Kind::Attempt)) {
            return;
        }

        if (earlier.kind != Event::Kind::Release || !event.is_on_lock() || is_try(event)) {
            add(Kind::Conflict, earlier.record, event.record);
        } else if (waits) {
            add(Kind::Wait, earlier.record, event.record);
        }

        if (earlier.kind == Event::Kind::Inner) {
            add_rest_of_unlock(event, number);
        }

        // The way to come before a release is to come before the whole critical section.
        if (earlier.acquire != no_event && event.is_on_lock() &&
            !has_seen(event.context, events_[earlier.acquire].record)) {
            add(Kind::Conflict, events_[earlier.acquire].record, event.record);
        }
        if (!waits) {
            clocks_.of(event.context).acquire(event_clocks_[number]);
        }
    }

    void replace_own(std::vector<EventIndex>& list, EventIndex number) const {
        const auto own = std::ranges::find(list, events_[number].context,
                                           [&](EventIndex one) { return events_[one].context; });
        (own == list.end() ? list.emplace_back() : *own) = number;
    }

    void add_event(EventIndex number) {
        const Event& event = events_[number];
        if (!event.contested) {
            return;
        }

        find_predecessors(number);
        for (const EventIndex earlier : predecessors_) {
            add_dependency(event, earlier);
        }

        // An attempt that waits changes nothing. One that may fail reads the lock.
        if (event.kind == Event::Kind::Attempt && !is_try(event)) {
            return;
        }

        event_clocks_[number] = clocks_.of(event.context);
        for (const uint32_t place : events_.places_of(number)) {
            History& history = histories_[place];
            if (event.kind == Event::Kind::Inner) {
                replace_own(history.inner, number);
            } else if (event.only_reads()) {
                replace_own(history.reads, number);
            } else if (is_try(event)) {
                replace_own(history.exclusive_tries, number);
            } else {
                history.write = number;
                history.reads.clear();
                history.exclusive_tries.clear();
            }
        }
    }

    const Trace& trace_;
    const ConflictIndex& events_;
    const Readiness& readiness_;
    ContextClocks clocks_;
    std::vector<Standing> standings_;
    std::vector<History> histories_;
    std::vector<Clock> event_clocks_;
    std::vector<EventIndex> predecessors_;
    RecordIndex last_point_ = no_record;
    /// The latest of the records that were given as conflicting.
    RecordIndex last_given_ = no_record;
    Clock last_given_clock_;
    std::vector<Reversible> found_;
};

} // namespace

bool is_risky_wait(const Trace& trace, const Reversible& wait) {
    const ContextKind waiter = trace.kind_of(wait.other);
    const bool may_interrupt = waiter != ContextKind::Thread && waiter != ContextKind::Task &&
                               waiter != ContextKind::KernelThread;
    return (may_interrupt && trace[wait.earlier].is_spinning_lock()) ||
           trace.is_unlock_before_free(wait.earlier);
}

std::vector<Reversible> find_reversible(const Trace& trace,
                                        std::span<const RecordIndex> conflicting) {
    return Finder(trace).run(conflicting);
}

} // namespace baton
