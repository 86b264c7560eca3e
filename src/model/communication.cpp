#include "model/communication.h"

#include "model/histories.h"
#include "model/lock_sets.h"
#include "model/shared_memory.h"

#include <algorithm>

namespace baton {
namespace {

enum class Use : uint8_t {
    Read,
    Write,
    Free,
    Lock,
    SharedLock,
    TryLock,
    Unlock,
    /// What a lock operation does to its own lock.
    LockInternal,
    WaitOrNotify,
};

Use use_of(const Record& record) {
    if (record.kind == BATON_FREE) {
        return Use::Free;
    }
    if (record.kind == BATON_WAIT || record.kind == BATON_NOTIFY) {
        return Use::WaitOrNotify;
    }
    if (has_flag(record, BATON_INSIDE_LOCK)) {
        return Use::LockInternal;
    }
    if (record.kind == BATON_LOCK && has_flag(record, BATON_TRY)) {
        return Use::TryLock;
    }
    if (record.kind == BATON_LOCK) {
        return has_flag(record, BATON_SHARED) ? Use::SharedLock : Use::Lock;
    }
    if (record.kind == BATON_UNLOCK) {
        return Use::Unlock;
    }
    return record.kind == BATON_READ || record.kind == BATON_FLUSH ? Use::Read : Use::Write;
}

bool is_synchronisation(Use use) {
    return use >= Use::Lock;
}

/// Whether the order of two uses of the same bytes can make a difference.
bool conflict(Use one, Use other) {
    if (one > other) {
        std::swap(one, other);
    }

    if (other == Use::WaitOrNotify) {
        return one == Use::WaitOrNotify || one == Use::Free;
    }
    if (other == Use::LockInternal) {
        return one == Use::Free;
    }
    if (!is_synchronisation(one)) {
        return other != Use::Read;
    }
    if (other == Use::Unlock) {
        // Any other attempt just waits for it.
        return one == Use::TryLock;
    }
    return other != Use::SharedLock || one != Use::SharedLock;
}

/// What points of one strand have in common that treat their bytes alike.
struct Manner {
    uint8_t context;
    Use use;
    bool atomic;
    LockSets::Id locks;
};

Protection protection_between(const Manner& one, const Manner& other, uint64_t lock) {
    if (is_synchronisation(one.use) && is_synchronisation(other.use)) {
        return Protection::Synchronisation;
    }
    if (lock != 0) {
        return Protection::CommonLock;
    }

    const auto is_atomic = [](const Manner& manner) {
        return manner.atomic || is_synchronisation(manner.use);
    };
    return is_atomic(one) && is_atomic(other) ? Protection::Atomic : Protection::Unprotected;
}

constexpr uint32_t none = Histories::none;

/// A point that may communicate, or with no manner an allocation.
struct Visit {
    const Touch* touch;
    uint32_t manner = none;
    /// The last visit of the same manner and phase to the same bytes of the same objects. The two
    /// have the same conflicts, so a loop meets each visitor only once.
    uint32_t repeats = none;
};

/// Of several common locks, the one at the lowest word and with the earliest partner is named.
using LockRank = std::pair<uint32_t, uint32_t>;

/// Apart, so that a read need not look at the other reads.
struct CellHistory {
    Histories::List reads;
    Histories::List others;
};

enum class Direction : uint8_t {
    Forwards,
    Backwards,
};

/// Of a visitor's points, the nearest is the last to be ordered with a given one. So one sweep
/// backwards finds each point's partners after it, and one forwards those before it.
class Analysis {
public:
    Analysis(const Trace& trace, Housekeeping housekeeping)
        : trace_(trace), housekeeping_(housekeeping), memory_(trace.run()),
          locks_(trace.run().context_count) {}

    std::vector<CommunicationPoint> run() {
        find_visits();
        find_repeats();
        points_.resize(visits_.size());
        lock_ranks_.resize(visits_.size());
        sweep(Direction::Backwards);
        sweep(Direction::Forwards);

        std::erase_if(points_, [](const auto& point) { return point.point == no_record; });
        if (housekeeping_ == Housekeeping::Show) {
            for (CommunicationPoint& point : points_) {
                point.housekeeping = trace_.is_housekeeping(point.point);
            }
        }
        return std::move(points_);
    }

private:
    void find_visits() {
        visits_.reserve(memory_.touches().size());

        RecordIndex next = 0;
        for (const Touch& touch : memory_.touches()) {
            for (; next < touch.record; ++next) {
                locks_.add(trace_[next]);
            }

            const Record& record = trace_[touch.record];
            if (record.kind == BATON_ALLOCATE) {
                visits_.push_back({&touch});
            } else if (is_point(record) && record.size != 0 && !is_hidden(touch.record)) {
                visits_.push_back({&touch, manner_of(touch)});
            }
        }
    }

    bool is_hidden(RecordIndex point) const {
        return housekeeping_ == Housekeeping::Hide && trace_.is_housekeeping(point);
    }

    uint32_t manner_of(const Touch& touch) {
        const Record& record = trace_[touch.record];
        const Manner manner = {record.context, use_of(record), trace_.is_atomic(touch.record),
                               locks_.held_by(context_of(record))};

        const auto strand = static_cast<uint32_t>(memory_.strand_of(touch));
        const uint32_t detail =
            strand << 8 | static_cast<uint32_t>(manner.use) << 1 | manner.atomic;
        const uint32_t number =
            manner_numbers_.number_of(static_cast<uint64_t>(manner.locks), detail);
        if (number == manners_.size()) {
            manners_.push_back(manner);
        }
        return number;
    }

    void find_repeats() {
        // Most cells have so few visits that a table of them would cost more than it saves.
        constexpr uint32_t few_visits = 4;

        std::vector<uint32_t> visit_counts(memory_.cell_count());
        std::vector<uint32_t> allocations(memory_.cell_count());
        Numbering kinds;
        std::vector<uint32_t> latest_by_kind;

        for (uint32_t number = 0; number < visits_.size(); ++number) {
            Visit& visit = visits_[number];
            const Touch& touch = *visit.touch;
            const auto allocated =
                std::span(allocations).subspan(touch.first, touch.end - touch.first);
            if (visit.manner == none) {
                std::ranges::fill(allocated, number);
                continue;
            }
            if (++visit_counts[touch.first] <= few_visits) {
                continue;
            }

            const uint32_t kind =
                kinds.number_of(uint64_t{touch.first} << 32 | touch.end, visit.manner);
            latest_by_kind.resize(kinds.size(), none);
            const uint32_t latest = std::exchange(latest_by_kind[kind], number);
            if (latest != none && visits_[latest].touch->phase == touch.phase &&
                std::ranges::max(allocated) < latest) {
                visit.repeats = latest;
            }
        }
    }

    uint32_t visit_at(Histories::Step step) const {
        const auto last = static_cast<uint32_t>(visits_.size() - 1);
        return direction_ == Direction::Forwards ? step : last - step;
    }

    void sweep(Direction direction) {
        direction_ = direction;
        histories_.reset();
        cells_.assign(memory_.cell_count(), {});

        for (Histories::Step step = 0; step < visits_.size(); ++step) {
            const Visit& visit = visits_[visit_at(step)];
            if (visit.manner == none) {
                forget(*visit.touch);
            } else if (visit.repeats == none) {
                find_conflicts(visit_at(step));
                remember(visit, step);
            } else if (direction == Direction::Forwards) {
                repeat_conflicts(step);
                remember(visit, step);
            }
        }
    }

    void forget(const Touch& touch) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            histories_.clear(cells_[cell].reads);
            histories_.clear(cells_[cell].others);
        }
    }

    void remember(const Visit& visit, Histories::Step step) {
        const bool reads = manners_[visit.manner].use == Use::Read;
        for (Cell cell = visit.touch->first; cell < visit.touch->end; ++cell) {
            histories_.add(reads ? cells_[cell].reads : cells_[cell].others, visit.manner, step);
        }
    }

    /// Calls `action` with each cell of the visit, and each of its lists that can hold a partner.
    template <typename Action>
    void for_each_list(const Visit& visit, Action action) const {
        const bool meets_reads = conflict(manners_[visit.manner].use, Use::Read);
        for (Cell cell = visit.touch->first; cell < visit.touch->end; ++cell) {
            action(cell, cells_[cell].others);
            if (meets_reads) {
                action(cell, cells_[cell].reads);
            }
        }
    }

    bool is_partner(const Visit& visit, const Histories::Visitor& visitor) const {
        const Manner& manner = manners_[visit.manner];
        const Manner& other = manners_[visitor.manner];
        return manner.context != other.context && conflict(manner.use, other.use) &&
               memory_.are_concurrent(*visit.touch, *visits_[visit_at(visitor.latest)].touch);
    }

    void find_conflicts(uint32_t number) {
        for_each_list(visits_[number], [&](Cell cell, const Histories::List& list) {
            const auto meet = [&](const Histories::Visitor& visitor) {
                if (is_partner(visits_[number], visitor)) {
                    add_conflict(number, cell, visitor);
                }
            };
            if (!histories_.for_latest(list, most_visitors(), meet)) {
                assume_conflict(number);
            }
        });
    }

    /// A word that is used under thousands of different locks would otherwise take square time.
    size_t most_visitors() const { return 256 + 16 * trace_.run().context_count; }

    /// A point that is preempted for nothing costs a run. One that is not may cost the bug.
    void assume_conflict(uint32_t number) {
        const Manner& manner = manners_[visits_[number].manner];
        CommunicationPoint& point = points_[number];
        point.point = visits_[number].touch->record;
        point.protection =
            is_synchronisation(manner.use) ? Protection::Synchronisation : Protection::Unprotected;
        point.lock = 0;

        for (size_t other = 0; other < trace_.run().context_count; ++other) {
            point.partners.set(other, other != manner.context);
        }
    }

    void repeat_conflicts(uint32_t number) {
        const Visit& visit = visits_[number];
        if (points_[visit.repeats].point == no_record) {
            return;
        }

        CommunicationPoint& point = points_[number];
        point = points_[visit.repeats];
        point.point = visit.touch->record;

        const auto test = [&](const auto& visitor) {
            return is_partner(visit, visitor);
        };
        for_each_list(visit, [&](Cell, const Histories::List& list) {
            if (const uint32_t partner = histories_.find(list, visit.repeats, test);
                partner != none) {
                add_predecessor(point, partner);
            }
        });
    }

    void add_predecessor(CommunicationPoint& point, uint32_t visit) const {
        const RecordIndex record = visits_[visit].touch->record;
        if (point.predecessor == no_record || point.predecessor < record) {
            point.predecessor = record;
        }
    }

    void add_conflict(uint32_t number, Cell cell, const Histories::Visitor& visitor) {
        const Manner& manner = manners_[visits_[number].manner];
        const Manner& other = manners_[visitor.manner];
        const uint32_t nearest = visit_at(visitor.latest);

        CommunicationPoint& point = points_[number];
        point.point = visits_[number].touch->record;
        point.partners.set(other.context);
        if (nearest < number) {
            add_predecessor(point, nearest);
        }

        const uint64_t lock = locks_.common_lock(manner.locks, other.locks);
        const Protection protection = protection_between(manner, other, lock);
        const LockRank rank = {memory_.word_of(cell), std::min(nearest, visit_at(visitor.first))};
        if (protection > point.protection ||
            (protection == point.protection && rank < lock_ranks_[number])) {
            point.protection = protection;
            point.lock = protection == Protection::CommonLock ? lock : 0;
            lock_ranks_[number] = rank;
        }
    }

    const Trace& trace_;
    Housekeeping housekeeping_;
    SharedMemory memory_;
    LockSets locks_;
    Numbering manner_numbers_;
    std::vector<Manner> manners_;
    std::vector<Visit> visits_;
    /// One for each visit. Its `point` is set once it has a conflict.
    std::vector<CommunicationPoint> points_;
    std::vector<LockRank> lock_ranks_;

    Direction direction_ = Direction::Forwards;
    Histories histories_;
    std::vector<CellHistory> cells_;
};

} // namespace

std::vector<CommunicationPoint> find_communication(const Trace& trace, Housekeeping housekeeping) {
    return Analysis(trace, housekeeping).run();
}

std::vector<RecordIndex> find_conflicts(const Trace& trace, const SharedMemory& memory,
                                        std::span<const CommunicationPoint> points,
                                        RecordIndex point) {
    std::vector<RecordIndex> found;
    const auto own = std::ranges::lower_bound(memory.touches(), point, {}, &Touch::record);
    if (own == memory.touches().end() || own->record != point) {
        return found;
    }

    auto next = points.begin();
    for (const Touch& touch : memory.touches()) {
        if (touch.first >= own->end || own->first >= touch.end) {
            continue;
        }

        // The bytes are another object's on the far side of an allocation.
        const Record& other = trace[touch.record];
        if (other.kind == BATON_ALLOCATE && touch.record > point) {
            break;
        }
        if (other.kind == BATON_ALLOCATE) {
            found.clear();
        }

        while (next != points.end() && next->point < touch.record) {
            ++next;
        }
        if (next != points.end() && next->point == touch.record &&
            other.context != trace[point].context &&
            conflict(use_of(trace[point]), use_of(other)) && memory.are_concurrent(*own, touch)) {
            found.push_back(touch.record);
        }
    }
    return found;
}

} // namespace baton
