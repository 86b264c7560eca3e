#include "model/stack_frames.h"

#include "model/data_races.h"
#include "model/happens_before.h"
#include "model/race_report.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace baton {
namespace {

struct UseAndReturn {
    RecordIndex use;
    RecordIndex exit;
};

/// Pairs each use of another thread's stack with the returns around it. It leaves out those that
/// the start or the join of the user orders.
class FrameUses {
public:
    explicit FrameUses(const Run& run) : run_(run), stacks_(run.context_count) {
        for (RecordIndex index = 0; index < run.records.size(); ++index) {
            add(index, run.records[index]);
        }
    }

    std::vector<UseAndReturn> before_return;
    std::vector<UseAndReturn> after_return;

private:
    struct Stack {
        const Record* start = nullptr;
        RecordIndex spawn = 0;
        /// Each is later than the one before it, and its frame ends lower.
        std::vector<RecordIndex> exits;
        /// By address and user: the latest use, until its frame returns.
        std::map<std::pair<uint64_t, ContextId>, RecordIndex> uses;
    };

    void add(RecordIndex index, const Record& record) {
        using enum RecordKind;
        Stack& own = stacks_[index_of(record.context())];

        if (record.is(Start)) {
            add_start(own, record);
        } else if (record.is(Spawn)) {
            stacks_[index_of(record.other())].spawn = index;
        } else if (record.is(Joined)) {
            std::erase_if(own.uses,
                          [&](const auto& use) { return use.first.second == record.other(); });
        } else if (record.is(Exit) && record.address() != 0) {
            add_exit(own, index);
        } else if (record.is(Read, Write, Lock, Unlock, Wait, Notify) && record.size() != 0 &&
                   record.address() >= lowest_ && !has(own, record.address())) {
            add_use(own, index);
        }
    }

    static bool has(const Stack& stack, uint64_t address) {
        return stack.start != nullptr && stack.start->covers(address);
    }

    /// A new thread may get the stack of one that has ended.
    void add_start(Stack& own, const Record& start) {
        for (Stack& stack : stacks_) {
            if (stack.start != nullptr && stack.start->overlaps(start.address(), start.size())) {
                stack = {.spawn = stack.spawn};
            }
        }
        own = {.start = &start, .spawn = own.spawn};
        lowest_ = std::min(lowest_, start.address());
    }

    void add_exit(Stack& own, RecordIndex exit) {
        const uint64_t end = run_.records[exit].address();
        while (!own.exits.empty() && run_.records[own.exits.back()].address() <= end) {
            own.exits.pop_back();
        }
        own.exits.push_back(exit);

        std::map<ContextId, RecordIndex> last_uses;
        for (auto use = own.uses.begin(); use != own.uses.end() && use->first.first < end;) {
            RecordIndex& last = last_uses[use->first.second];
            last = std::max(last, use->second);
            use = own.uses.erase(use);
        }
        for (const auto& [user, use] : last_uses) {
            before_return.push_back({use, exit});
        }
    }

    void add_use(const Stack& own, RecordIndex use) {
        const uint64_t address = run_.records[use].address();
        const auto stack =
            std::ranges::find_if(stacks_, [&](const Stack& one) { return has(one, address); });
        if (stack == stacks_.end()) {
            return;
        }

        stack->uses[{address, run_.records[use].context()}] = use;
        const auto beyond = std::ranges::partition_point(
            stack->exits, [&](RecordIndex exit) { return run_.records[exit].address() > address; });
        if (beyond != stack->exits.begin() && *(beyond - 1) > own.spawn) {
            after_return.push_back({use, *(beyond - 1)});
        }
    }

    const Run& run_;
    std::vector<Stack> stacks_;
    uint64_t lowest_ = UINT64_MAX;
};

/// The pairs are in the order of their uses.
std::optional<UseAndReturn> first_unordered(const Trace& trace,
                                            std::span<const UseAndReturn> pairs) {
    HappensBefore order(trace.run(), trace.memory());
    std::span<const Touch> touches = trace.memory().touches();

    // The number of a thread that has been joined may be used again, for another strand.
    std::map<RecordIndex, Strand> strands;
    for (const UseAndReturn& pair : pairs) {
        strands[pair.exit] = no_strand;
    }

    auto next_exit = strands.begin();
    for (RecordIndex index = 0; !pairs.empty(); ++index) {
        order.add(index, trace[index]);
        for (; !touches.empty() && touches.front().record == index; touches = touches.subspan(1)) {
            order.add_touch(touches.front(), trace[index]);
        }

        const Clock& clock = order.clock_of(trace[index].context());
        if (next_exit != strands.end() && next_exit->first == index) {
            next_exit++->second = clock.owner();
        } else if (const UseAndReturn pair = pairs.front(); pair.use == index) {
            if (!clock.includes(strands[pair.exit], pair.exit)) {
                return pair;
            }
            pairs = pairs.subspan(1);
        }
    }
    return std::nullopt;
}

/// Several frames may have been in the place. The first to return since the user started is meant.
RecordIndex first_return(const Trace& trace, const UseAndReturn& pair) {
    RecordIndex first = pair.exit;
    for (RecordIndex index = pair.exit; index-- > 0;) {
        const Record& record = trace[index];
        if (record.is(RecordKind::Spawn) && record.other() == trace[pair.use].context()) {
            break;
        }
        if (record.is(RecordKind::Exit) && record.context() == trace[pair.exit].context() &&
            record.address() > trace[pair.use].address()) {
            first = index;
        }
    }
    return first;
}

} // namespace

std::vector<RecordIndex> find_frame_conflicts(const Run& run) {
    std::vector<RecordIndex> found;
    if (!run.semantics.traces_test_code) {
        return found;
    }

    for (const auto& [use, exit] : FrameUses(run).before_return) {
        found.insert(found.end(), {use, exit});
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
}

std::optional<Failure> find_use_after_return(const Run& run, const CodeMap& code) {
    const std::vector<UseAndReturn> suspects = FrameUses(run).after_return;
    if (suspects.empty()) {
        return std::nullopt;
    }

    const Trace trace(run, code);
    const std::optional<UseAndReturn> pair =
        shows_all_order(trace) ? first_unordered(trace, suspects) : std::nullopt;
    if (!pair) {
        return std::nullopt;
    }

    const CallTree& calls = trace.calls();
    const ContextId owner = trace[pair->exit].context();
    const RecordIndex before = trace.previous_point(owner, first_return(trace, *pair));
    const std::string function = calls.function_of(pair->use);
    return Failure{
        .kind = "use-after-return",
        .title = printable("use-after-return" + (function.empty() ? "" : " in " + function)),
        .report = printable(fmt::format(
            "A variable on the stack of {0} was used after its function had returned.\n\n"
            "Used by {1}:\n{2}\nThe last point of {0} before that return:\n{3}",
            trace.label(owner), trace.label(trace[pair->use].context()), calls.stack_of(pair->use),
            before == no_record ? "" : calls.stack_of(before)))};
}

} // namespace baton
