#include "model/clocks.h"

#include <algorithm>

namespace baton {
namespace {

/// Bounds the length of a clock. Beyond it a thread counts as ordered after the last one that had
/// its id, which can hide a race but never invents one.
constexpr size_t max_strands = size_t{4} * BATON_MAX_CONTEXTS;

} // namespace

std::vector<uint32_t>& Clock::own_times(size_t least_size) {
    if (!times_) {
        times_ = std::make_shared<std::vector<uint32_t>>();
    } else if (times_.use_count() > 1) {
        times_ = std::make_shared<std::vector<uint32_t>>(*times_);
    }

    if (times_->size() < least_size) {
        times_->resize(least_size);
    }
    return *times_;
}

void Clock::raise(Strand strand, uint32_t time) {
    if (strand != no_strand) {
        const auto place = static_cast<size_t>(strand);
        uint32_t& known = own_times(place + 1)[place];
        known = std::max(known, time);
    }
}

void Clock::raise_to(const Clock& other) {
    const bool has_vector = other.owner_ != no_strand && other.since_ <= time_of(other.owner_);
    if (other.times_ && !has_vector) {
        const std::vector<uint32_t>& theirs = *other.times_;
        std::vector<uint32_t>& ours = own_times(theirs.size());
        for (size_t place = 0; place < theirs.size(); ++place) {
            ours[place] = std::max(ours[place], theirs[place]);
        }
    }

    raise(other.owner_, other.time_);
}

void Clock::acquire(const Clock& other) {
    if (!covers(other)) {
        raise_to(other);
        since_ = time_;
    }
}

void Clock::merge(const Clock& other) {
    if (other.covers(*this)) {
        *this = other;
    } else if (!covers(other)) {
        raise(owner_, time_);
        owner_ = no_strand;
        raise_to(other);
    }
}

ContextClocks::ContextClocks(size_t context_count)
    : context_count_(std::min<size_t>(context_count, BATON_MAX_CONTEXTS)) {
    clocks_.reserve(context_count_);
    for (size_t context = 0; context < context_count_; ++context) {
        strands_[context] = static_cast<Strand>(context);
        clocks_.emplace_back(strands_[context]);
    }
}

void ContextClocks::add_edge(RecordIndex index, const Record& record) {
    const ContextId parent = record.context();
    const ContextId child = record.other();
    if (record.is(RecordKind::Joined)) {
        of(parent).acquire(of(child));
        return;
    }

    if (!of(parent).covers(of(child)) && clocks_.size() < max_strands) {
        const auto strand = static_cast<Strand>(clocks_.size());
        strands_[index_of(child)] = strand;
        clocks_.emplace_back(strand);
    }
    of(child).advance(index);
    of(child).acquire(of(parent));
}

} // namespace baton
