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
        switch (record.kind()) {
        case RecordKind::Spawn:
        case RecordKind::Queued:
        case RecordKind::Woken:
            set(record.other(), true);
            return true;
        case RecordKind::Cancelled:
        case RecordKind::Joined:
            set(record.other(), false);
            return true;
        case RecordKind::Finish:
            set(record.context(), false);
            return true;
        case RecordKind::Block:
            set(record.context(), false);
            state.rousable[index_of(record.context())] = record.is_rousable();
            has_block_points_ = true;
            return true;
        case RecordKind::HandOver:
            add_hand_over(record);
            return true;
        case RecordKind::Lock:
            wanted_[index_of(record.context())] = record.address();
            return false;
        case RecordKind::Unlock:
            return let_in(record.address());
        default:
            // A kernel's sleeper can be woken by something that is no context.
            if (state.ready[index_of(record.context())] || !record.is_point()) {
                return false;
            }
            set(record.context(), true);
            return true;
        }
    }

    Readiness::State state;

private:
    void set(ContextId context, bool ready) {
        state.ready[index_of(context)] = ready;
        state.rousable[index_of(context)] = false;
    }

    void add_hand_over(const Record& record) {
        if (record.reason() == Reason::Sleep && !has_block_points_) {
            set(record.context(), false);
        } else if (record.reason() == Reason::Lock &&
                   record.address() == wanted_[index_of(record.context())]) {
            set(record.context(), false);
            locked_out_.push_back(index_of(record.context()));
        }
    }

    bool let_in(uint64_t lock) {
        return std::erase_if(locked_out_, [&](size_t context) {
                   const bool is_its = wanted_[context] == lock;
                   state.ready[context] = state.ready[context] || is_its;
                   return is_its;
               }) > 0;
    }

    std::array<uint64_t, BATON_MAX_CONTEXTS> wanted_ = {};
    std::vector<size_t> locked_out_;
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
