#include "model/readiness.h"

#include <algorithm>

namespace baton {
namespace {

class Follower {
public:
    explicit Follower(const Trace& trace) {
        for (size_t context = 0; context < trace.run().thread_count(); ++context) {
            state.ready[context] = context == 0 || !trace.semantics().has_main_thread;
        }
    }

    /// Returns whether the state may have changed.
    bool add(const Record& record) {
        switch (record.kind) {
        case BATON_SPAWN:
        case BATON_QUEUED:
        case BATON_WOKEN:
            set(record.value, true);
            return true;
        case BATON_CANCELLED:
        case BATON_JOINED:
            set(record.value, false);
            return true;
        case BATON_FINISH:
            set(record.context, false);
            return true;
        case BATON_BLOCK:
            set(record.context, false);
            state.rousable[record.context] = has_flag(record, BATON_ROUSABLE);
            has_block_points_ = true;
            return true;
        case BATON_HAND_OVER:
            add_hand_over(record);
            return true;
        case BATON_LOCK:
            wanted_[record.context] = record.address;
            return false;
        case BATON_UNLOCK:
            return let_in(record.address);
        default:
            // A kernel's sleeper can be woken by something that is no context.
            if (state.ready[record.context] || !is_point(record)) {
                return false;
            }
            set(record.context, true);
            return true;
        }
    }

    Readiness::State state;

private:
    void set(size_t context, bool ready) {
        state.ready[context] = ready;
        state.rousable[context] = false;
    }

    void add_hand_over(const Record& record) {
        if (record.size == BATON_REASON_SLEEP && !has_block_points_) {
            set(record.context, false);
        } else if (record.size == BATON_REASON_LOCK && record.address == wanted_[record.context]) {
            set(record.context, false);
            locked_out_.push_back(record.context);
        }
    }

    bool let_in(uint64_t lock) {
        return std::erase_if(locked_out_, [&](uint8_t context) {
                   const bool is_its = wanted_[context] == lock;
                   state.ready[context] = state.ready[context] || is_its;
                   return is_its;
               }) > 0;
    }

    std::array<uint64_t, BATON_MAX_CONTEXTS> wanted_ = {};
    std::vector<uint8_t> locked_out_;
    bool has_block_points_ = false;
};

} // namespace

Readiness::Readiness(const Trace& trace) {
    Follower follower(trace);
    states_.push_back(follower.state);

    for (RecordIndex index = 0; index < trace.size(); ++index) {
        if (follower.add(trace[index]) && follower.state != states_.back()) {
            changes_.push_back(index);
            states_.push_back(follower.state);
        }
    }
}

const Readiness::State& Readiness::before(RecordIndex record) const {
    return states_[static_cast<size_t>(std::ranges::lower_bound(changes_, record) -
                                       changes_.begin())];
}

} // namespace baton
