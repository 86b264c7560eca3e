#include "ui/run_view.h"

#include "report/diagram.h"
#include "report/key_points.h"
#include "runtime/core/hash.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton::ui {
namespace {

Standing standing_after(const Record& hand_over) {
    switch (hand_over.size) {
    case BATON_REASON_FINISH:
        return Standing::Absent;
    case BATON_REASON_WAIT:
        return Standing::HeldBack;
    case BATON_REASON_SWITCH:
    case BATON_REASON_YIELD:
    case BATON_REASON_FAIRNESS:
        return Standing::Ready;
    default:
        return Standing::Blocked;
    }
}

/// "init_net" for "init_net.count".
std::string root_of(const std::string& variable) {
    return variable.substr(0, variable.find_first_of(".[+"));
}

} // namespace

RunView::RunView(SavedRun saved)
    : saved_(std::move(saved)), trace_(saved_.run, *saved_.code), calls_(trace_), narrator_(calls_),
      communication_(find_communication(trace_)), locks_(run().context_count),
      turns_by_context_(run().context_count) {
    held_.reserve(trace_.size());
    for (const Record& record : run().records) {
        held_.push_back(locks_.held_by(context_of(record)));
        locks_.add(record);
    }
    find_turns();

    if (run().failure && trace_.size() > 0) {
        const KeyRecords key = key_records(trace_, narrator_.waits());
        failure_after_ = std::min(key.failure_after, trace_.size() - 1);
        faulty_access_ = key.faulty_access;

        // A wait is drawn at its hand-over.
        if (trace_[failure_after_].kind == BATON_BLOCK) {
            failure_after_ =
                std::ranges::lower_bound(turns_, failure_after_, {}, &Turn::last)->last;
        }
    }
}

void RunView::find_turns() {
    RecordIndex begin = 0;
    for (RecordIndex index = 0; index < trace_.size(); ++index) {
        const Record& record = trace_[index];
        const bool hands_over = record.kind == BATON_HAND_OVER;
        if (hands_over || index + 1 == trace_.size()) {
            turns_by_context_[record.context].push_back(static_cast<uint32_t>(turns_.size()));
            turns_.push_back({context_of(record), std::exchange(begin, index + 1), index,
                              hands_over ? standing_after(record) : Standing::Absent});
        } else if (record.kind == BATON_WOKEN && !turns_by_context_[record.value].empty()) {
            turns_[turns_by_context_[record.value].back()].woken = index;
        }
    }
}

Standing RunView::standing_of(ContextId context, RecordIndex record) const {
    const std::vector<uint32_t>& own = turns_by_context_[index_of(context)];
    const auto next = std::ranges::upper_bound(own, record, {},
                                               [&](uint32_t turn) { return turns_[turn].begin; });
    if (next == own.begin()) {
        return Standing::Absent;
    }

    const Turn& turn = turns_[*(next - 1)];
    if (record <= turn.last) {
        return Standing::Running;
    }
    return turn.then == Standing::Blocked && record > turn.woken ? Standing::Ready : turn.then;
}

const CommunicationPoint* RunView::communication_at(RecordIndex record) const {
    const auto found =
        std::ranges::lower_bound(communication_, record, {}, &CommunicationPoint::point);
    return found != communication_.end() && found->point == record ? &*found : nullptr;
}

std::vector<RecordIndex> RunView::conflicts_of(RecordIndex point) const {
    if (communication_at(point) == nullptr) {
        return {};
    }
    return find_conflicts(trace_, memory_ ? *memory_ : memory_.emplace(run()), communication_,
                          point);
}

RecordIndex RunView::arrival_of(RecordIndex hand_over) const {
    for (RecordIndex index = hand_over; index-- > 0;) {
        const Record& record = trace_[index];
        if (record.context != trace_[hand_over].context) {
            continue;
        }
        if (record.kind == BATON_ARRIVE || is_point(record)) {
            return record.kind == BATON_ARRIVE ? index : no_record;
        }
    }
    return no_record;
}

RecordIndex RunView::stand_in(RecordIndex record) const {
    RecordIndex point = record;
    while (point != no_record && is_point(trace_[point]) &&
           has_flag(trace_[point], BATON_INSIDE_LOCK)) {
        point = trace_.previous_point(context_of(trace_[record]), point);
    }
    return point != no_record && calls_.place_of(record) == nullptr ? point : record;
}

Node RunView::call_around(RecordIndex record) const {
    if (trace_[record].kind != BATON_HAND_OVER && trace_[record].kind != BATON_FREE) {
        return calls_.node_of(record);
    }

    const std::vector<Node> path = telling_path(calls_, record);
    const bool is_over =
        trace_[record].kind == BATON_HAND_OVER && trace_[record].size == BATON_REASON_FINISH;
    return path.empty() || is_over ? trace_[record].context : path.back();
}

uint64_t RunView::identity_of(Node call) const {
    for (auto next = static_cast<Node>(identities_.size()); next <= call; ++next) {
        const CallTree::Node& node = calls_.node(next);
        identities_.push_back(node.step == nullptr
                                  ? next
                                  : baton_mix(baton_mix(identities_[node.parent], node.count),
                                              std::hash<std::string>()(node.step->name)));
    }
    return identities_[call];
}

bool RunView::is_housekeeping(RecordIndex point) const {
    return has_flag(trace_[point], BATON_INSIDE_LOCK) || trace_.is_housekeeping(point);
}

RecordIndex RunView::first_point_in(Node call) const {
    if (first_points_.empty()) {
        first_points_.assign(calls_.node_count(), no_record);
        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            if (!is_point(trace_[index]) || is_housekeeping(index)) {
                continue;
            }
            for (Node at = call_around(index); first_points_[at] == no_record;
                 at = calls_.node(at).parent) {
                first_points_[at] = index;
            }
        }
    }
    return first_points_[call];
}

RecordIndex RunView::point_with(PointHash hash) const {
    if (by_hash_.empty()) {
        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            if (is_point(trace_[index])) {
                by_hash_.emplace_back(PointHash{trace_[index].point}, index);
            }
        }
        std::ranges::sort(by_hash_);
    }

    const auto found = std::ranges::lower_bound(by_hash_, std::pair(hash, RecordIndex{0}));
    return found != by_hash_.end() && found->first == hash ? found->second : no_record;
}

/// An object that was made before the trace began is known only if it is freed in it.
std::optional<Extent> RunView::allocation_at(RecordIndex point) const {
    const uint64_t address = trace_[point].address;
    std::optional<Extent> object;
    RecordIndex until = no_record;

    for (RecordIndex index = 0; index < trace_.size() && until == no_record; ++index) {
        const Record& record = trace_[index];
        if (address - record.address >= record.size) {
            continue;
        }

        if (record.kind == BATON_ALLOCATE && index > point) {
            until = index;
        } else if (record.kind == BATON_ALLOCATE) {
            object = {record.address, record.size, index};
        } else if (record.kind == BATON_FREE && !object) {
            object = {record.address, record.size};
        }
    }

    if (object) {
        object->until = until;
        object->label = fmt::format("the object of {} at {:#x}", counted(object->size, "byte"),
                                    object->address);
    }
    return object;
}

std::optional<Extent> RunView::variable_at(RecordIndex point) const {
    const Symbols& symbols = trace_.code().symbols();
    const std::optional<std::string> own = symbols.variable_at(trace_[point].address);
    if (!own) {
        return std::nullopt;
    }

    const std::string name = root_of(*own);
    uint64_t begin = trace_[point].address;
    uint64_t end = begin + trace_[point].size;
    for (const Record& record : run().records) {
        const bool is_outside = record.address < begin || record.address + record.size > end;
        if (is_point(record) && is_outside &&
            root_of(symbols.variable_at(record.address).value_or("")) == name) {
            begin = std::min(begin, record.address);
            end = std::max(end, record.address + record.size);
        }
    }
    return Extent{.address = begin, .size = end - begin, .label = printable(name)};
}

Extent RunView::object_at(RecordIndex point) const {
    std::optional<Extent> object = variable_at(point);
    object = object ? object : allocation_at(point);

    const Record& record = trace_[point];
    return object.value_or(Extent{
        .address = record.address,
        .size = record.size,
        .label = fmt::format("the {} at {:#x}", counted(record.size, "byte"), record.address)});
}

const std::string& RunView::diagram() const {
    return diagram_ ? *diagram_ : diagram_.emplace(printable(draw_diagram(calls_)));
}

} // namespace baton::ui
