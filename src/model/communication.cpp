// Sums up the conflict index for each point. A loop may use one place a million times, so the
// events of a place are put into groups that have the same conflicts, and only the groups are
// compared.

#include "model/communication.h"

#include "model/numbering.h"
#include "runtime/core/hash.h"

#include <algorithm>

namespace baton {
namespace {

constexpr uint32_t no_group = UINT32_MAX;

bool is_wait_or_notify(const Record& record) {
    return record.is(RecordKind::Wait, RecordKind::Notify);
}

bool is_listed(const Record& record) {
    return record.is_point() && record.size() != 0;
}

/// Whether this side of a conflict only repeats what other points tell. An unlock lets in whoever
/// waits for the lock, and a wait or a notify goes with an access to its word.
bool is_implied(const Trace& trace, const Event& event, const Event& other) {
    const Record& its_record = trace[other.record];
    if (event.kind == Event::Kind::Release) {
        return other.is_on_lock() && !its_record.is_try();
    }
    return is_wait_or_notify(trace[event.record]) && !is_wait_or_notify(its_record) &&
           other.kind != Event::Kind::Free;
}

/// For two points on one place.
bool communicate(const Trace& trace, const ConflictIndex& index, const Event& one,
                 const Event& other) {
    return in_conflict(one, other) && index.are_concurrent(one, other) &&
           !is_implied(trace, one, other) && !is_implied(trace, other, one);
}

class CommunicationFinder {
public:
    CommunicationFinder(const Trace& trace, const ConflictIndex& index)
        : trace_(trace), index_(index), points_(index.all().size()),
          reach_(256 + 16 * trace.run().context_count) {}

    std::vector<CommunicationPoint> find() {
        for (const Event& event : index_.all()) {
            const bool may_conflict = event.contested || event.repeats;
            groups_of_events_.push_back(
                may_conflict && is_listed(trace_[event.record]) ? group_of(event) : no_group);
        }
        for (uint32_t place = 0; place < index_.place_count(); ++place) {
            add_place(place);
        }

        std::erase_if(points_, [](const auto& point) { return point.partners.none(); });
        return std::move(points_);
    }

private:
    /// Events of one context that do the same under the same locks, with no thread started or
    /// joined between them.
    struct Group {
        const Event* example;
        HeldLocks locks;
        bool synchronises;
        bool is_atomic;

        /// The place that is being summed up, if the group is there, and its conflicts there.
        std::optional<uint32_t> place;
        CommunicationPoint conflicts;
    };

    uint32_t group_of(const Event& event) {
        const Record& record = trace_[event.record];
        const bool waits = is_wait_or_notify(record);
        const bool synchronises = waits || event.kind >= Event::Kind::Attempt;
        const Group group = {&event, trace_.locks_at(event.record), synchronises,
                             synchronises || trace_.is_atomic(event.record)};

        auto key = static_cast<uint64_t>(event.kind);
        for (const bool fact : {event.shared, record.is_try(), waits, group.is_atomic}) {
            key = 2 * key + fact;
        }
        for (const HeldLock& lock : group.locks) {
            key = baton_mix(baton_mix(key, lock.shared), lock.address);
        }

        const uint32_t number = group_numbers_.number_of(key, event.touch->phase);
        if (number == groups_.size()) {
            groups_.push_back(group);
        }
        return number;
    }

    bool are_partners(const Group& one, const Group& other) const {
        return communicate(trace_, index_, *one.example, *other.example);
    }

    static void merge(CommunicationPoint& point, const CommunicationPoint& more) {
        point.partners |= more.partners;
        if (more.protection > point.protection) {
            point.protection = more.protection;
            point.lock = more.lock;
        }
        if (point.predecessor == no_record ||
            (more.predecessor != no_record && more.predecessor > point.predecessor)) {
            point.predecessor = more.predecessor;
        }
    }

    static CommunicationPoint conflict_between(const Group& own, const Group& other) {
        CommunicationPoint conflict;
        conflict.partners.set(index_of(other.example->context));
        if (own.synchronises && other.synchronises) {
            conflict.protection = Protection::Synchronisation;
        } else if (const HeldLock* lock = common_lock(own.locks, other.locks)) {
            conflict.protection = Protection::CommonLock;
            conflict.lock = lock->address;
        } else {
            conflict.protection =
                own.is_atomic && other.is_atomic ? Protection::Atomic : Protection::Unprotected;
        }
        return conflict;
    }

    /// Compares the group with its neighbours only, since a word that is used under thousands of
    /// different locks would take square time. If those show nothing, it assumes the worst.
    void sum_up(std::span<Group* const> present, size_t number) const {
        Group& own = *present[number];
        const size_t first = number - std::min(number, reach_);
        const size_t end = std::min(number + reach_ + 1, present.size());
        for (const Group* other : present.first(end).subspan(first)) {
            if (are_partners(own, *other)) {
                merge(own.conflicts, conflict_between(own, *other));
            }
        }

        if (own.conflicts.partners.none() && end - first < present.size()) {
            own.conflicts.protection =
                own.synchronises ? Protection::Synchronisation : Protection::Unprotected;
            for (size_t other = 0; other < trace_.run().context_count; ++other) {
                own.conflicts.partners[other] = context_at(other) != own.example->context;
            }
        }
    }

    /// Looks back no further than the group's last event, whose predecessor holds otherwise.
    void find_predecessor(Group& own, std::span<const EventIndex> earlier) const {
        for (size_t step = earlier.size(); step-- > 0;) {
            const uint32_t group = groups_of_events_[earlier[step]];
            if (group != no_group && &groups_[group] == &own) {
                return;
            }
            if (group != no_group && are_partners(own, groups_[group])) {
                own.conflicts.predecessor = index_[earlier[step]].record;
                return;
            }
        }
    }

    void add_place(uint32_t place) {
        const std::span<const EventIndex> events = index_.events_at(place);
        present_.clear();
        for (const EventIndex event : events) {
            const uint32_t group = groups_of_events_[event];
            if (group != no_group && std::exchange(groups_[group].place, place) != place) {
                present_.push_back(&groups_[group]);
                groups_[group].conflicts = {};
            }
        }
        for (size_t number = 0; number < present_.size(); ++number) {
            sum_up(present_, number);
        }

        const size_t furthest = present_.size() > reach_ ? reach_ : events.size();
        for (size_t step = 0; step < events.size(); ++step) {
            const uint32_t group = groups_of_events_[events[step]];
            if (group != no_group && groups_[group].conflicts.partners.any()) {
                find_predecessor(groups_[group], events.first(step).last(std::min(step, furthest)));
                points_[events[step]].point = index_[events[step]].record;
                merge(points_[events[step]], groups_[group].conflicts);
            }
        }
    }

    const Trace& trace_;
    const ConflictIndex& index_;
    /// One for each event.
    std::vector<CommunicationPoint> points_;
    std::vector<uint32_t> groups_of_events_;

    Numbering group_numbers_;
    std::vector<Group> groups_;
    /// The groups of the current place, in the order in which they came to it.
    std::vector<Group*> present_;
    size_t reach_;
};

} // namespace

std::vector<CommunicationPoint> find_communication(const Trace& trace, Housekeeping housekeeping) {
    if (housekeeping == Housekeeping::Hide) {
        return CommunicationFinder(trace, trace.conflicts()).find();
    }

    const ConflictIndex index(trace, trace.memory(), housekeeping);
    return CommunicationFinder(trace, index).find();
}

std::vector<RecordIndex> find_partners(const Trace& trace, RecordIndex point) {
    const ConflictIndex& index = trace.conflicts();
    const EventIndex own = index.first_from(point);
    if (own == index.all().size() || index[own].record != point || !is_listed(trace[point])) {
        return {};
    }

    std::vector<RecordIndex> found;
    for (const uint32_t place : index.places_of(own)) {
        for (const EventIndex other : index.events_at(place)) {
            if (is_listed(trace[index[other].record]) &&
                communicate(trace, index, index[own], index[other])) {
                found.push_back(index[other].record);
            }
        }
    }

    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
}

} // namespace baton
