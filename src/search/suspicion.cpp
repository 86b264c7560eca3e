// Each conflict between an event and a later one of another context, its rival, suggests a run in
// which the rival comes first. The weights say how often bugs have that shape, and only their order
// of size matters. The shapes on one location are those of Lu et al. (AVIO, ASPLOS 2006).

#include "search/suspicion.h"

#include "runtime/core/hash.h"
#include "search/rivals.h"

#include <map>

namespace baton {
namespace {

namespace weight {

constexpr float lock_inversion = 10;
constexpr float use_before_free = 9;
/// A read, and the same context's next access to that location.
constexpr float stale_read = 6;
constexpr float visible_write = 4;
/// Two accesses in a row to different locations, the first of them a read or a write.
constexpr float check_then_act = 4;
constexpr float half_done = 3;
constexpr float suppression = 4;
constexpr float other_order = 2;
constexpr float unprotected = 1;
constexpr float any = 0.2F;
constexpr float on_a_reported_stack = 40;

/// Factors, for a rival that puts a count back as it was, for one whose writes are atomic, for two
/// critical sections that each hold its lock, and for a rival that RCU holds back.
constexpr float counted = 0.15F;
constexpr float atomic = 0.7F;
constexpr float locked = 0.7F;
constexpr float in_rcu_section = 0.1F;

/// For each of the two that only does what every task does.
constexpr float routine = 0.1F;

} // namespace weight

constexpr size_t most_signs = 6;

enum class Shape : uint8_t {
    Pair,
    Order,
    Window,
    Sequence,
    Inversion,
    Suppression,
};

/// A context's last access that conflicts with a certain rival.
struct LastConflict {
    EventIndex event = no_event;
    float worth = 0;
};

class SuspectFinder {
public:
    SuspectFinder(const Observation& seen, Focus& focus, Leads* leads)
        : seen_(seen), trace_(seen.trace()), events_(seen.events()), course_(seen.course()),
          focus_(focus), leads_(leads), rivals_(seen) {}

    Suspicion run() {
        for (const EventIndex number : rivals_.typical_events()) {
            note_windows_met(number);
            for (const Rivalry& rivalry : rivals_.of(number)) {
                add_rivalry(number, rivalry);
            }
        }
        for (const Reversible& race : seen_.reversible()) {
            if (race.kind == Reversible::Kind::Suppression) {
                add_suppression(race);
            }
        }

        for (auto& [place, suspect] : suspects_) {
            if (suspect && !suspect->signs.empty()) {
                std::ranges::stable_sort(suspect->signs, std::greater(), &Sign::weight);
                suspect->signs.resize(std::min(suspect->signs.size(), most_signs));
                found_.suspects.push_back(std::move(*suspect));
            }
        }
        return std::move(found_);
    }

private:
    uint64_t site(EventIndex event) const {
        return static_cast<uint64_t>(trace_.site_of(events_[event].record));
    }

    static uint64_t identity(Shape shape, uint64_t one, uint64_t two, uint64_t three = 0) {
        return baton_mix(baton_mix(baton_mix(static_cast<uint64_t>(shape) + 1, one), two), three);
    }

    /// Null if the rival cannot be let in there.
    Suspect* suspect_at(const Course::Fork& fork, uint8_t rival, uint64_t subject) {
        const auto [entry, is_new] = suspects_.try_emplace({fork.place, fork.preempts, rival});
        std::optional<Suspect>& suspect = entry->second;
        if (is_new) {
            std::vector<PlanAction> hops;
            const std::optional<size_t> first = rivals_.way_to(rival, fork, hops);
            std::optional<Branch> branch = first ? course_.switch_to(fork, *first) : std::nullopt;
            if (branch && !course_.is_asleep(fork, *first)) {
                suspect = {std::move(*branch), std::move(hops), {}, SiteHash{subject}};
            }
        }
        return suspect ? &*suspect : nullptr;
    }

    Suspect* suspect_before(RecordIndex record, uint8_t rival, uint64_t subject) {
        const RecordIndex stop = course_.stop_before(record);
        return stop == no_record || !focus_.has(trace_, stop)
                   ? nullptr
                   : suspect_at(course_.preemption_at(stop), rival, subject);
    }

    static void add(Suspect* suspect, uint64_t identity, float weight) {
        if (suspect == nullptr) {
            return;
        }

        std::vector<Sign>& signs = suspect->signs;
        if (const auto known = std::ranges::find(signs, identity, &Sign::identity);
            known != signs.end()) {
            known->weight = std::max(known->weight, weight);
        } else if (signs.size() < 4 * most_signs) {
            signs.push_back({identity, weight});
        } else if (Sign& least = *std::ranges::min_element(signs, {}, &Sign::weight);
                   least.weight < weight) {
            least = {identity, weight};
        }
    }

    void note_windows_met(EventIndex number) {
        const Event& event = events_[number];
        if (event.previous == no_event) {
            return;
        }

        for (const Events::Visitor& visitor : events_.visitors_of(events_.places_of(number)[0])) {
            for (const EventIndex between : {visitor.reads.first, visitor.writes.first}) {
                if (between > event.previous && between < number) {
                    found_.met.push_back(
                        identity(Shape::Window, site(event.previous), site(number), site(between)));
                }
            }
        }
    }

    /// How much the rival's writes to a location are likely to matter.
    float worth_of(const Rivalry& rivalry) const {
        const Events::Visitor& visitor = *rivalry.visitor;
        if (visitor.free != no_event || visitor.writes.first == no_event ||
            !trace_.is_atomic(events_[visitor.writes.first].record)) {
            return 1;
        }
        return visitor.write_count % 2 == 0 ? weight::counted : weight::atomic;
    }

    float lead_of(EventIndex one, EventIndex other) const {
        return leads_ == nullptr ? 0
                                 : weight::on_a_reported_stack *
                                       (leads_->closeness(trace_, events_[one].record) +
                                        leads_->closeness(trace_, events_[other].record) / 2);
    }

    void add_rivalry(EventIndex number, const Rivalry& rivalry) {
        const Event& event = events_[number];
        const uint8_t rival = rivalry.visitor->context;
        LastConflict& last = last_conflicts_[{event.context, rival}];

        if (rivalry.later != no_event) {
            if (rivals_.is_lock_call(number)) {
                add_lock_order(number, rivalry);
            }
            add_other_order(number, rivalry);
            add_preemption(number, rivalry, last);
        }
        if (event.kind == Event::Kind::Read || event.kind == Event::Kind::Write) {
            last = {number, worth_of(rivalry)};
        }
    }

    void add_other_order(EventIndex number, const Rivalry& rivalry) {
        const std::optional<Course::Fork>& entry = course_.turn_at(events_[number].record).entry;
        const EventIndex later = rivalry.later;
        found_.met.push_back(identity(Shape::Order, site(number), site(later)));

        if (entry && site(number) != site(later)) {
            const bool frees = events_[later].kind == Event::Kind::Free;
            add(suspect_at(*entry, rivalry.visitor->context, site(later)),
                identity(Shape::Order, site(later), site(number)),
                (frees ? weight::stale_read : weight::other_order) * worth_of(rivalry) *
                    hindrance(number, rivalry));
        }
    }

    float hindrance(EventIndex number, const Rivalry& rivalry) const {
        const bool is_held_back =
            rivals_.waits_for_reader(rivalry.visitor->context, events_[number].record);
        return (is_held_back ? weight::in_rcu_section : 1) * novelty(number) *
               novelty(rivalry.later);
    }

    float novelty(EventIndex number) const {
        return trace_.is_routine(events_[number].record) ? weight::routine : 1;
    }

    void add_lock_order(EventIndex number, const Rivalry& rivalry) {
        if (const EventIndex inverse = rivals_.inverse_of(number, *rivalry.visitor);
            inverse != no_event) {
            add(suspect_before(events_[number].record, rivalry.visitor->context, site(inverse)),
                identity(Shape::Inversion, site(number), site(inverse)),
                weight::lock_inversion * novelty(number));
        }
    }

    void add_preemption(EventIndex number, const Rivalry& rivalry, const LastConflict& last) {
        const Event& event = events_[number];
        const Event& later = events_[rivalry.later];

        // Inside a common lock the rival would only wait, so it has to come before the lock.
        const Events::Held* lock = events_.common_lock(event, later);
        const RecordIndex stop = lock != nullptr ? lock->call : event.record;
        const uint64_t subject = site(rivalry.later);
        Suspect* suspect = suspect_before(stop, later.context, subject);
        if (suspect == nullptr) {
            return;
        }

        const float factor = worth_of(rivalry) * hindrance(number, rivalry);
        const auto is_before = [&](EventIndex other) {
            return other != no_event && events_[other].record < stop;
        };

        float pair = weight::any;
        if (later.kind == Event::Kind::Free) {
            pair = rivals_.is_first_or_last_use(number, rivalry.later) ? weight::use_before_free
                                                                       : weight::unprotected;
        } else if (lock == nullptr && !event.is_on_lock() && last.event != no_event) {
            pair = weight::unprotected;
        }
        add(suspect, identity(Shape::Pair, site(number), subject),
            pair * factor + lead_of(number, rivalry.later));

        if (event.is_on_lock() || event.kind == Event::Kind::Inner) {
            return;
        }

        const auto protection_of = [&](EventIndex earlier) {
            return events_.common_lock(events_[earlier], later) != nullptr ? weight::locked : 1;
        };
        if (is_before(event.previous) && !events_[event.previous].is_on_lock()) {
            const Event& previous = events_[event.previous];
            const bool counts = !previous.only_reads() && trace_.is_atomic(previous.record);
            const float shape = previous.only_reads() ? weight::stale_read : weight::visible_write;
            const bool matters = !previous.only_reads() || rivalry.visitor->write_count > 0;
            add(suspect, identity(Shape::Window, site(event.previous), site(number), subject),
                shape * factor * protection_of(event.previous) *
                    (counts || !matters ? weight::counted : 1));
        }
        if (is_before(last.event) && last.event != event.previous) {
            const float shape =
                events_[last.event].only_reads() ? weight::check_then_act : weight::half_done;
            add(suspect, identity(Shape::Sequence, site(last.event), site(number), subject),
                shape * factor * last.worth * protection_of(last.event));
        }
    }

    /// Cancelling work, or waiting for it, with a lock that the work needs is a deadlock.
    void add_suppression(const Reversible& race) {
        const auto subject = static_cast<uint64_t>(trace_.site_of(race.earlier));
        const RecordIndex queueing = trace_.queueing_of(static_cast<ContextId>(race.other));
        const uint64_t function = queueing == no_record ? 0 : trace_[queueing].address;
        add(suspect_before(race.earlier, race.other, subject),
            identity(Shape::Suppression, subject, function),
            rivals_.holds_a_lock(race.earlier) ? weight::lock_inversion : weight::suppression);
    }

    const Observation& seen_;
    const Trace& trace_;
    const Events& events_;
    const Course& course_;
    Focus& focus_;
    Leads* leads_;
    Rivals rivals_;

    std::map<std::tuple<RecordIndex, bool, uint8_t>, std::optional<Suspect>> suspects_;
    std::map<std::pair<uint8_t, uint8_t>, LastConflict> last_conflicts_;
    Suspicion found_;
};

} // namespace

Suspicion find_suspects(const Observation& seen, Focus& focus, Leads* leads) {
    return SuspectFinder(seen, focus, leads).run();
}

} // namespace baton
