// The edges from one turn to another are searched together. Stopping the earlier turn sooner and
// sooner finds the last of its points that has to come first. Letting the later turn go less and
// less far finds the point that this one has to come before. The edges around that pair follow from
// it, and the search goes on among those that are left.
//
// A flip can also remove a failure by accident, when it lets a context run further than was
// planned. So once a side of a window has its edge, a further one counts only if its flip has
// reversed none of the known edges. If it has kept some from coming at all, a read has to show why.

#include "search/cause/experiments.h"

#include "model/communication.h"
#include "model/edges.h"

#include <algorithm>
#include <set>

namespace baton {
namespace {

constexpr size_t most_turns = 24;
constexpr size_t points_at_each_end = 100;
constexpr size_t most_needed_edges = 6;

/// One flip may reverse two whole critical sections.
constexpr size_t edges_of_one_flip = 2;

using TurnPair = std::pair<const Turn*, const Turn*>;

/// Counts of references, and what all tasks do to start, wait and end, are flipped only if nothing
/// else has made a difference.
enum class Routine : uint8_t {
    Skip,
    Take,
};

/// The communication points at both ends of the last turns, and of those next to a preemption.
std::vector<RecordIndex> points_to_flip(const Trace& trace, Routine routine) {
    const Turns& turns = trace.turns();
    std::map<const Turn*, std::vector<RecordIndex>, std::greater<>> by_turn;
    for (const CommunicationPoint& point : trace.communication()) {
        if (point.protection != Protection::Synchronisation &&
            (routine == Routine::Take || !trace.is_routine(point.point))) {
            by_turn[&turns.at(point.point)].push_back(point.point);
        }
    }

    std::set<const Turn*> near;
    for (const RecordIndex hand_over : telling_preemptions(trace)) {
        near.insert({&turns.at(hand_over), turns.next_of(trace[hand_over].context(), hand_over)});
    }

    std::vector<RecordIndex> found;
    size_t taken = 0;
    for (const auto& [turn, points] : by_turn) {
        const bool is_taken = taken++ < most_turns || near.contains(turn);
        for (size_t place = 0; is_taken && place < points.size(); ++place) {
            if (std::min(place, points.size() - 1 - place) < points_at_each_end) {
                found.push_back(points[place]);
            }
        }
    }
    return found;
}

bool is_on_lock(const Record& point) {
    return point.is(RecordKind::Lock, RecordKind::Unlock) || point.is_inside_lock();
}

/// Leaves out the counts of references that never come near 0: words that are written atomically,
/// and go up and down by one.
void drop_idle_counts(const Trace& trace, std::vector<Edge>& edges) {
    struct Word {
        std::optional<uint64_t> value;
        bool has_moved = false;
        bool is_idle_count = true;
    };

    std::map<uint64_t, Word> words;
    for (const CommunicationPoint& point : trace.communication()) {
        const Record& record = trace[point.point];
        const uint64_t value = record.value().value_or(0);
        Word& word = words[record.address()];
        const uint64_t last = word.value.value_or(value);

        word.has_moved |= last != value;
        word.is_idle_count &= value > 0 && std::max(last, value) - std::min(last, value) <= 1 &&
                              (record.only_reads() || trace.is_atomic(point.point));
        word.value = value;
    }

    std::erase_if(edges, [&](const Edge& edge) {
        const Word& word = words[trace[edge.to].address()];
        return word.is_idle_count && word.has_moved && word.value > 1;
    });
}

/// Those of each point with its nearest partner in each of the turns around it.
std::vector<Edge> edges_to_flip(const Trace& trace, Routine routine) {
    constexpr ptrdiff_t reach = most_turns;

    std::set<Edge> found;
    for (const RecordIndex point : points_to_flip(trace, routine)) {
        const Turn* own = &trace.turns().at(point);
        std::map<const Turn*, RecordIndex> nearest;
        for (const RecordIndex partner : find_partners(trace, point)) {
            const Turn* turn = &trace.turns().at(partner);
            if (std::abs(turn - own) <= reach && (turn < own || !nearest.contains(turn))) {
                nearest[turn] = partner;
            }
        }
        for (const auto& [turn, partner] : nearest) {
            found.insert({std::min(point, partner), std::max(point, partner)});
        }
    }

    std::vector<Edge> edges(found.begin(), found.end());
    std::erase_if(edges, [&](const Edge& edge) {
        return is_on_lock(trace[edge.from]) && is_on_lock(trace[edge.to]);
    });
    drop_idle_edges(trace, edges);
    if (routine == Routine::Skip && !trace.semantics().traces_test_code) {
        drop_idle_counts(trace, edges);
    }
    return edges;
}

/// How well a passing run shows that it is one edge's reversal which has made the difference.
enum class Weight : uint8_t {
    NotReversed,
    SameValue,
    TwoChanges,
    /// A read has seen something else, or a use has come before the free.
    OtherValue,
};

class EdgeSearch {
public:
    EdgeSearch(Experiments& experiments, Cause& cause)
        : experiments_(experiments), trace_(experiments.trace()), flips_(experiments.flips()),
          needed_(cause.edges),
          last_met_(telling_preemptions(trace_).empty() ? last_met_by_failure(trace_).to
                                                        : no_record) {}

    void run(Routine routine) {
        std::map<TurnPair, std::vector<Edge>> by_turns;
        for (const Edge& edge : edges_to_flip(trace_, routine)) {
            by_turns[{&trace_.turns().at(edge.from), &trace_.turns().at(edge.to)}].push_back(edge);
        }

        // The edges of turns that are close to each other may imply those of the others.
        std::vector<std::pair<TurnPair, std::vector<Edge>>> groups(by_turns.begin(),
                                                                   by_turns.end());
        std::ranges::sort(groups, {}, [&](const auto& group) {
            const auto [earlier, later] = group.first;
            return std::tuple(sides_of(group.first).empty(), !leads_to_failure(group.second),
                              later - earlier, ~later->begin);
        });

        for (auto& [turns, edges] : groups) {
            const std::vector<Side> sides = sides_of(turns);
            while (!edges.empty() && needed_.size() < most_needed_edges) {
                const size_t known = needed_.size();
                const bool is_first = known == 0 || std::ranges::any_of(sides, [&](Side side) {
                                          return !known_sides_.contains(side);
                                      });

                settle_some(edges, is_first, !sides.empty());
                if (needed_.size() > known) {
                    known_sides_.insert(sides.begin(), sides.end());
                }
            }
        }
    }

private:
    /// A preempted turn, and whether it is the side of its window that opens it.
    using Side = std::pair<const Turn*, bool>;

    std::vector<Side> sides_of(TurnPair turns) const {
        const auto [earlier, later] = turns;
        std::vector<Side> sides;

        if (is_preemption(earlier->reason)) {
            sides.emplace_back(earlier, true);
        }

        const Turn* stopped = trace_.turns().last_stop_of(later->context, later->begin);
        if (stopped != nullptr && stopped < earlier && is_preemption(stopped->reason)) {
            sides.emplace_back(stopped, false);
        }
        return sides;
    }

    /// With no preemption to start from, the search starts from what the failing context met last.
    /// The turns before that may be dozens of a disk's.
    bool leads_to_failure(std::span<const Edge> edges) const {
        return std::ranges::count(edges, last_met_, &Edge::to) > 0;
    }

    /// Nothing if that cannot be had, or if it would also reverse an edge that is known to matter.
    std::optional<Flip> new_flip_of(Edge edge) const {
        std::optional<Flip> flip = flips_.flip_of(edge);
        const auto is_reversed = [&](const Edge& known) {
            return flips_.reverses(*flip, known);
        };
        return flip && std::ranges::none_of(needed_, is_reversed) ? flip : std::nullopt;
    }

    /// Whether the failure stays with `edge.to` first. The edges that such a run has reversed do
    /// not matter. A lock that the trace does not show may have kept some in their order.
    bool still_fails(Edge edge, std::span<const Edge> edges) {
        const std::optional<Flip> flip = new_flip_of(edge);
        if (!flip) {
            return false;
        }

        const Trace& other = experiments_.run(flips_.plan_of(*flip));
        if (!experiments_.has_same_fault(other)) {
            return false;
        }

        for (const Edge& each : edges) {
            if (flips_.reverses(*flip, each) && !has_kept_order(other, each)) {
                harmless_.insert(each);
            }
        }
        return true;
    }

    bool has_kept_order(const Trace& other, Edge edge) const {
        const RecordIndex to = experiments_.find_in(other, edge.to);
        return to != no_record && experiments_.find_in(other, edge.from) < to;
    }

    /// Takes at least one of the edges out.
    void settle_some(std::vector<Edge>& edges, bool is_first, bool is_at_preemption) {
        std::set<RecordIndex, std::greater<>> from_set;
        for (const Edge& edge : edges) {
            from_set.insert(edge.from);
        }

        const auto ends_after = [&](RecordIndex from) {
            std::set<RecordIndex> ends;
            for (const Edge& edge : edges) {
                if (edge.from >= from) {
                    ends.insert(edge.to);
                }
            }
            return std::vector(ends.begin(), ends.end());
        };

        // A stop inside the later turn may come at the wrong moment if its loops differ from run to
        // run. So the start of a window is looked for with all of that turn in it.
        const Turn& earlier = trace_.turns().at(edges.front().from);
        const Turn& later = trace_.turns().at(edges.front().to);
        const bool opens = is_first && is_preemption(earlier.reason) && earlier.end == later.begin;
        const auto furthest_for = [&](RecordIndex from) {
            return opens ? trace_.previous_point(later.context, later.end)
                         : ends_after(from).back();
        };

        const std::vector froms(from_set.begin(), from_set.end());
        const size_t place = first_that_passes(froms.size(), [&](size_t number) {
            return !still_fails({froms[number], furthest_for(froms[number])}, edges);
        });
        if (place == froms.size()) {
            edges.clear();
            return;
        }

        const RecordIndex from = froms[place];
        const RecordIndex furthest = furthest_for(from);
        std::erase_if(edges, [&](const Edge& edge) { return harmless_.contains(edge); });

        std::vector<RecordIndex> ends = ends_after(from);
        std::erase(ends, furthest);
        const size_t end = first_that_passes(
            ends.size(), [&](size_t number) { return !still_fails({from, ends[number]}, edges); });

        // One of these has made the difference, whatever the finer flips have shown.
        if (end == ends.size()) {
            std::erase_if(harmless_, [&](const Edge& edge) { return edge.from == from; });
        }

        const Edge corner = {from, end < ends.size() ? ends[end] : furthest};
        const std::optional<Flip> flip = new_flip_of(corner);
        std::vector<Edge> reversed;
        std::erase_if(edges, [&](const Edge& edge) {
            const bool is_reversed = flip && flips_.reverses(*flip, edge);
            if (is_reversed && !harmless_.contains(edge)) {
                reversed.push_back(edge);
            }
            return is_reversed || edge.from >= corner.from || edge.to >= corner.to;
        });
        if (!flip) {
            return;
        }

        const Trace& passing = experiments_.run(flips_.plan_of(*flip));
        const auto is_kept = [&](const Edge& known) {
            return has_kept_order(passing, known);
        };
        const auto is_reversed = [&](const Edge& known) {
            return has_kept_order(passing, {known.to, known.from});
        };

        if (is_first || std::ranges::all_of(needed_, is_kept)) {
            keep_most_telling(reversed, passing, Weight::SameValue);
        } else if (is_at_preemption && std::ranges::none_of(needed_, is_reversed)) {
            keep_most_telling(reversed, passing, Weight::OtherValue);
        }
    }

    Weight weight_of(Edge edge, const Trace& passing) const {
        if (has_kept_order(passing, edge)) {
            return Weight::NotReversed;
        }
        if (trace_[edge.from].is(RecordKind::Free) ||
            experiments_.reads_otherwise(passing, edge.from) ||
            experiments_.reads_otherwise(passing, edge.to)) {
            return Weight::OtherValue;
        }
        return trace_[edge.from].only_reads() || trace_[edge.to].only_reads() ? Weight::SameValue
                                                                              : Weight::TwoChanges;
    }

    /// The reads that come last are the nearest to where the two runs part.
    void keep_most_telling(std::vector<Edge> edges, const Trace& passing, Weight least) {
        Weight most = least;
        for (const Edge& edge : edges) {
            most = std::max(most, weight_of(edge, passing));
        }
        std::erase_if(edges, [&](const Edge& edge) { return weight_of(edge, passing) < most; });

        std::ranges::sort(edges, std::greater(), [&](const Edge& edge) {
            return std::pair(trace_[edge.from].only_reads() ? edge.from : edge.to, edge.from);
        });
        std::ranges::copy(first_distinct(trace_, edges, edges_of_one_flip),
                          std::back_inserter(needed_));
    }

    Experiments& experiments_;
    const Trace& trace_;
    const Flips& flips_;
    std::vector<Edge>& needed_;
    RecordIndex last_met_;
    std::set<Edge> harmless_;
    std::set<Side> known_sides_;
};

} // namespace

void find_needed_edges(Experiments& experiments, Cause& cause) {
    EdgeSearch search(experiments, cause);
    search.run(Routine::Skip);
    if (cause.edges.empty() && !cause.late) {
        search.run(Routine::Take);
    }
}

} // namespace baton
