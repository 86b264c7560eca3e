#include "model/weak_memory/atomic_history.h"

#include <algorithm>
#include <ranges>

namespace baton {
namespace {

bool is_atomic_access(const Record& record) {
    return record.is_access() && record.is_flagged_atomic();
}

bool have_same_bytes(const Touch& one, const Touch& other) {
    return one.first == other.first && one.end == other.end;
}

} // namespace

AtomicHistory::AtomicHistory(const Trace& trace)
    : trace_(trace), order_(trace.run(), trace.memory()), touches_(trace.memory().touches()),
      locations_by_cell_(trace.memory().cell_count(), no_location) {
    // At first, a cell has the number of the earliest cell that an atomic has in common with it.
    for (const Touch& touch : touches_) {
        for (Cell cell = touch.first; is_atomic_access(trace[touch.record]) && cell < touch.end;
             ++cell) {
            locations_by_cell_[cell] = std::min(locations_by_cell_[cell], touch.first);
        }
    }

    LocationIndex count = 0;
    for (Cell cell = 0; cell < locations_by_cell_.size(); ++cell) {
        if (LocationIndex& own = locations_by_cell_[cell]; own != no_location) {
            own = own == cell ? count++ : locations_by_cell_[own];
        }
    }
    locations_.resize(count);
}

const Touch* AtomicHistory::next_touch() const {
    return !touches_.empty() && touches_.front().record == next_ ? touches_.data() : nullptr;
}

void AtomicHistory::advance_to(RecordIndex end) {
    for (; next_ < end; ++next_) {
        const Touch* touch = next_touch();
        add(trace_[next_], touch);
        touches_ = touches_.subspan(touch == nullptr ? 0 : 1);
    }
}

/// The kernel has such a barrier where it blocks, wakes, or compares a futex's word. So has a
/// locked instruction of inline assembly, and a __sync builtin.
bool AtomicHistory::is_full_barrier(const Record& record) const {
    if (record.is(RecordKind::Block) || record.cause() == WakeCause::Context) {
        return true;
    }
    if (!is_atomic_access(record) || record.is_weak()) {
        return false;
    }
    if (record.is_announced()) {
        return record.acquires() == record.releases();
    }
    if (!record.is_update() || record.may_fail_weakly()) {
        return false;
    }

    const auto [syntax, is_new] = update_syntaxes_.try_emplace(record.pc());
    if (is_new) {
        syntax->second = syntax_of_update(trace_.code(), record.pc());
    }
    return syntax->second != UpdateSyntax::Standard;
}

bool AtomicHistory::has_guessed_barrier() const {
    return std::ranges::count(std::views::values(update_syntaxes_), UpdateSyntax::Unknown) > 0;
}

void AtomicHistory::add(const Record& record, const Touch* touch) {
    const ContextId context = record.context();
    const bool is_barrier = is_full_barrier(record);
    const bool is_fence = is_barrier || (record.is_fence() && !record.is_weak());
    const bool is_access = touch != nullptr && is_atomic_access(record);
    if (is_fence || is_access) {
        operations_.push_back({.record = next_,
                               .strand = clock_of(context).owner(),
                               .clock = clock_of(context),
                               .is_seq_cst = is_fence || !record.is_weak(),
                               .is_fence = is_fence});
    }

    order_.add(next_, record);
    if (is_barrier) {
        order_.add_full_fence(context);
    }
    if (touch != nullptr && record.is(RecordKind::Order, RecordKind::Call)) {
        order_.add_touch_of_kernel(*touch, record);
    } else if (touch != nullptr) {
        order_.add_touch(*touch, record);
    }

    // This adds order only where there is a data race, as there is by design in a sequence lock.
    // The processor's barriers hold for plain accesses too, so such code may well be right.
    if (touch != nullptr && record.is_access() && !record.is_flagged_atomic()) {
        order_.add_plain_access(*touch, record);
    }
    if (is_barrier) {
        order_.add_full_fence(context);
    }

    if (is_fence) {
        operations_.back().clock = clock_of(context);
        has_fences_ = true;
    }
    if (is_access) {
        add_access(operations_.back(), *touch);
    } else if (touch != nullptr &&
               record.is(RecordKind::Write, RecordKind::Free, RecordKind::Allocate)) {
        forget_stores(*touch);
    } else {
        add_waking(record);
    }
}

/// A wait that is too long to be ordered outlasts any store's way to the other processors.
void AtomicHistory::add_waking(const Record& record) {
    if (record.is(RecordKind::Block)) {
        is_rousable_[index_of(record.context())] = record.is_rousable();
    } else if (record.cause() == WakeCause::Context) {
        order_.add_waking(next_, record);
    } else if ((record.cause() == WakeCause::Time && !is_rousable_[index_of(record.other())]) ||
               (record.is(RecordKind::Order) && record.address() == pseudo_address::every_cpu)) {
        last_flush_ = next_;
    }
}

void AtomicHistory::forget_stores(const Touch& touch) {
    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        if (const LocationIndex index = locations_by_cell_[cell]; index != no_location) {
            locations_[index].first_missable = locations_[index].stores.size();
        }
    }
}

/// In C, and in C++ before C++20, a thread's later stores to a location pass on its release.
void AtomicHistory::continue_release_sequence(AtomicLocation& location, const Touch& touch) {
    const ContextId context = trace_[next_].context();
    const Clock& clock = clock_of(context);
    if (trace_[next_].releases()) {
        location.releases[clock.owner()] = clock;
    } else if (const auto last = location.releases.find(clock.owner());
               last != location.releases.end()) {
        order_.continue_release(touch, context, last->second);
    }
}

void AtomicHistory::add_access(AtomicOperation& operation, const Touch& touch) {
    const auto own = static_cast<OperationIndex>(operations_.size() - 1);
    operation.location = locations_by_cell_[touch.first];
    AtomicLocation& location = locations_[operation.location];
    std::vector<OperationIndex>& stores = location.stores;

    if (location.last_touch != nullptr && !have_same_bytes(*location.last_touch, touch)) {
        location.first_missable = stores.size();
    }
    location.last_touch = &touch;
    location.operations[operation.strand].push_back(own);

    auto next = stores.end();
    if (const RecordIndex missed = trace_.store_missed_by(next_); missed != no_record) {
        next = std::ranges::find(stores, missed, [&](auto store) { return (*this)[store].record; });
        first_missed_ = std::min(first_missed_, missed);
    }
    if (!trace_[next_].stores()) {
        operation.store = next == stores.begin() ? no_operation : *(next - 1);
        return;
    }

    continue_release_sequence(location, touch);
    operation.store = own;
    const auto place = static_cast<size_t>(next - stores.begin());
    stores.insert(next, own);
    for (size_t later = place; later < stores.size(); ++later) {
        AtomicOperation& store = operations_[stores[later]];
        store.position = static_cast<uint32_t>(later + 1);
        if (!trace_[store.record].is_update()) {
            location.first_of_last_updates = later + 1;
        }
    }
}

uint32_t AtomicHistory::rank_of(const AtomicOperation& operation) const {
    if (operation.store == no_operation) {
        return 1;
    }

    const AtomicOperation& store = operations_[operation.store];
    return 2 * store.position + (store.record == operation.record ? 0 : 1);
}

std::optional<LocationIndex> AtomicHistory::next_location() const {
    const Record& record = trace_[next_];
    const Touch* touch = next_touch();
    if (touch == nullptr || !is_atomic_access(record) || record.is_announced()) {
        return std::nullopt;
    }

    const LocationIndex index = locations_by_cell_[touch->first];
    const Touch* last = locations_[index].last_touch;
    const bool can_miss =
        last != nullptr && have_same_bytes(*last, *touch) && !is_full_barrier(record);
    return can_miss ? std::optional(index) : std::nullopt;
}

OperationIndex AtomicHistory::latest_seen(LocationIndex location) {
    const Clock& clock = clock_of(trace_[next_].context());
    OperationIndex latest = no_operation;

    // By coherence, a strand's ranks on one location never go down.
    for (const auto& [strand, own] : locations_[location].operations) {
        const auto unseen = std::ranges::partition_point(own, [&](OperationIndex index) {
            return clock.includes(operations_[index].strand, operations_[index].record);
        });
        if (unseen != own.begin() &&
            (latest == no_operation ||
             rank_of(operations_[latest]) < rank_of(operations_[unseen[-1]]))) {
            latest = unseen[-1];
        }
    }
    return latest;
}

} // namespace baton
