// After Snowboard (Gong et al., SOSP 2021): calls that ran one after the other show where they
// would meet if they ran at once.

#include "fuzz/calls/meetings.h"

#include "model/lock_sets.h"
#include "runtime/core/hash.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace baton::fuzz {
namespace {

constexpr uint64_t word_size = 8;
/// The start of a copy tells as much as all of it.
constexpr uint64_t most_words_of_an_access = 4;
constexpr uint64_t most_words_of_an_object = 1024;
constexpr size_t most_kinds = 256;
constexpr size_t no_call = SIZE_MAX;

class MeetingFinder {
public:
    MeetingFinder(const Trace& trace, size_t call_count)
        : trace_(trace), call_count_(call_count), calls_(BATON_MAX_CONTEXTS, no_call),
          allocations_(call_count), locks_(BATON_MAX_CONTEXTS) {}

    std::vector<Meeting> run() {
        for (RecordIndex index = 0; index < trace_.size(); ++index) {
            add(index);
        }

        std::vector<Meeting> meetings;
        for (auto& [calls, kinds] : kinds_) {
            std::ranges::sort(kinds);
            kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());
            kinds.resize(std::min(kinds.size(), most_kinds));
            meetings.push_back({calls.first, calls.second, std::move(kinds)});
        }
        return meetings;
    }

private:
    /// What one instruction of one call did to a word.
    struct Use {
        uint64_t pc;
        uint8_t call;
        uint8_t bytes;
        bool writes;
        bool frees;
        bool is_atomic;
        LockSets::Id locks;
    };

    Use use_of(const Record& record, size_t call, uint8_t bytes) const {
        return {.pc = record.pc,
                .call = static_cast<uint8_t>(call),
                .bytes = bytes,
                .writes = record.kind != BATON_READ,
                .frees = record.kind == BATON_FREE,
                .is_atomic = has_flag(record, BATON_ANNOUNCED) && record.kind == BATON_WRITE,
                .locks = locks_.held_by(context_of(record))};
    }

    Exposure exposure_between(const Use& one, const Use& other) const {
        if ((one.is_atomic && other.is_atomic) || locks_.common_lock(one.locks, other.locks) != 0) {
            return Exposure::Protected;
        }
        return one.frees != other.frees ? Exposure::Freed : Exposure::Unprotected;
    }

    void add(RecordIndex index) {
        const Record& record = trace_[index];
        size_t& call = calls_[record.context];
        locks_.add(record);

        if (record.kind == BATON_MARK) {
            ++call;
        } else if (record.kind == BATON_QUEUED) {
            calls_[index_of(other_context_of(record)) % BATON_MAX_CONTEXTS] = call;
        }
        if (call >= call_count_ || record.size == 0) {
            return;
        }

        if (record.kind == BATON_ALLOCATE) {
            allocations_[call].emplace_back(record.address, record.size);
            each_word(record, most_words_of_an_object,
                      [&](uint64_t word, uint8_t) { words_.erase(word); });
        } else if (record.kind == BATON_FREE) {
            each_word(record, most_words_of_an_object, [&](uint64_t word, uint8_t bytes) {
                if (const auto known = words_.find(word); known != words_.end()) {
                    meet(known->second, use_of(record, call, bytes), word);
                }
            });
        } else if (is_worth_a_race(index)) {
            each_word(record, most_words_of_an_access, [&](uint64_t word, uint8_t bytes) {
                meet(words_[word], use_of(record, call, bytes), word);
            });
        }
    }

    bool is_worth_a_race(RecordIndex index) const {
        const Record& record = trace_[index];
        const bool is_access = record.kind == BATON_READ || record.kind == BATON_WRITE ||
                               is_on_deferred_work(record.kind);
        return is_access && !has_flag(record, BATON_INSIDE_LOCK) && !trace_.stack_owner(index) &&
               !trace_.is_housekeeping(index);
    }

    template <typename Visit>
    static void each_word(const Record& record, uint64_t most, Visit visit) {
        const uint64_t first = record.address / word_size;
        const uint64_t end = record.address % word_size + record.size;

        for (uint64_t count = 0; count * word_size < end && count < most; ++count) {
            const uint64_t low = count == 0 ? record.address % word_size : 0;
            const uint64_t high = std::min(end - count * word_size, word_size);
            visit(first + count, static_cast<uint8_t>((1U << high) - (1U << low)));
        }
    }

    bool has_made(size_t call, uint64_t word) const {
        return std::ranges::any_of(allocations_[call], [&](const auto& block) {
            return word * word_size - block.first < block.second;
        });
    }

    void meet(std::vector<Use>& uses, const Use& use, uint64_t word) {
        const auto is_same = [&](const Use& other) {
            return other.call == use.call && other.pc == use.pc && other.bytes == use.bytes;
        };
        if (std::ranges::any_of(uses, is_same)) {
            return;
        }

        uses.push_back(use);
        for (const Use& other : uses) {
            if ((other.writes || use.writes) && (other.bytes & use.bytes) != 0 &&
                (other.call != use.call || !has_made(use.call, word))) {
                const uint64_t hash =
                    baton_mix(baton_mix(0, std::min(use.pc, other.pc)), std::max(use.pc, other.pc));
                kinds_[std::minmax<size_t>({other.call, use.call})].push_back(
                    make_kind(exposure_between(use, other), hash));
            }
        }
    }

    const Trace& trace_;
    size_t call_count_;
    /// By context. The first mark makes thread 1's wrap round to 0.
    std::vector<size_t> calls_;
    /// By call: the start and the size of each.
    std::vector<std::vector<std::pair<uint64_t, uint64_t>>> allocations_;
    LockSets locks_;
    std::unordered_map<uint64_t, std::vector<Use>> words_;
    std::map<std::pair<size_t, size_t>, std::vector<PairKind>> kinds_;
};

} // namespace

std::vector<Meeting> find_meetings(const Trace& trace, size_t call_count) {
    return MeetingFinder(trace, call_count).run();
}

} // namespace baton::fuzz
