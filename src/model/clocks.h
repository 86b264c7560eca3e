#pragma once

#include "model/run.h"

#include <array>
#include <memory>

namespace baton {

/// Records that are ordered one after the other. A context is one strand, unless its id is given to
/// a new thread whose start is not ordered after the old one's end.
enum class Strand : uint16_t {
};

constexpr Strand no_strand{UINT16_MAX};

/// A vector clock whose times are places in the trace: the records that happen before something.
/// Copies share their vector, so that a release costs the same for any number of threads.
class Clock {
public:
    Clock() = default;
    explicit Clock(Strand owner) : owner_(owner) {}

    Strand owner() const { return owner_; }

    bool includes(Strand strand, RecordIndex record) const { return record < time_of(strand); }

    /// Takes constant time, and so may deny it where `other` was merged from several clocks.
    bool covers(const Clock& other) const {
        return other.owner_ == no_strand ? !other.times_ : other.time_ <= time_of(other.owner_);
    }

    /// The owner has come to this record.
    void advance(RecordIndex record) { time_ = record + 1; }

    /// For a strand's own clock. No copy may have been made since it last advanced.
    void acquire(const Clock& other);

    /// For a clock that collects what strands release.
    void merge(const Clock& other);

private:
    uint32_t time_of(Strand strand) const {
        if (strand == owner_) {
            return time_;
        }

        const auto place = static_cast<size_t>(strand);
        return times_ && place < times_->size() ? (*times_)[place] : 0;
    }

    std::vector<uint32_t>& own_times(size_t least_size);
    void raise(Strand strand, uint32_t time);
    void raise_to(const Clock& other);

    std::shared_ptr<std::vector<uint32_t>> times_;
    /// With an owner, the clock is exactly what happens before that strand's `time_`, and `times_`
    /// has been the same from `since_` on.
    Strand owner_ = no_strand;
    uint32_t time_ = 0;
    uint32_t since_ = 0;
};

/// Follows each context's clock, record by record, through the order of Spawn,
/// Queued and Joined.
class ContextClocks {
public:
    explicit ContextClocks(size_t context_count);

    /// Returns whether the record starts or joins another context.
    bool add(RecordIndex index, const Record& record) {
        of(record.context()).advance(index);
        if (!record.is(RecordKind::Spawn, RecordKind::Queued, RecordKind::Joined) ||
            index_of(record.other()) >= context_count_) {
            return false;
        }

        add_edge(index, record);
        return true;
    }

    Clock& of(ContextId context) {
        return clocks_[static_cast<size_t>(strands_[index_of(context)])];
    }

private:
    void add_edge(RecordIndex index, const Record& record);

    size_t context_count_;
    std::array<Strand, BATON_MAX_CONTEXTS> strands_{};
    std::vector<Clock> clocks_;
};

} // namespace baton
