#include "fuzz/syzkaller/threads.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/meetings.h"
#include "fuzz/calls/preparations.h"
#include "model/turns.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>
#include <map>
#include <ranges>
#include <set>

namespace baton::fuzz {
namespace {

Call built_in_call(const Descriptions& all, std::string_view name, baton_place place) {
    Call call = {.type = all.find(name), .place = place};
    for (const Type& argument : call.type->arguments) {
        call.arguments.push_back(default_argument(argument, all));
    }
    return call;
}

/// The search can reverse only what is traced, so an end that is to race goes into a thread.
void add_racing_end(Program& race, const Descriptions& all) {
    const baton_place last = std::max(race.back().place, BATON_IN_THREAD_2);
    const bool mounts =
        std::ranges::any_of(race, [](const Call& call) { return call.type->fits(mounting_calls); });

    race.emplace_back(built_in_call(all, exit_call_name, last)).follows_all_threads = true;
    if (mounts) {
        race.push_back(built_in_call(all, unmount_call_name, last));
    }
}

/// The numbers of the calls that slept until a timer woke them. syzkaller waits for a call only
/// for some milliseconds, and then goes on with the next in another thread. It waits for a mount.
std::set<size_t> calls_woken_by_timers(const Program& calls, const Trace& trial) {
    const std::vector<size_t> call_of = calls_of_records(trial);
    std::set<size_t> woken;

    for (const Turn& turn : trial.turns().all()) {
        const size_t call = call_of[turn.last()];
        if (turn.reason != Reason::Sleep || turn.woken == no_record || call >= calls.size() ||
            trial.kind_of(turn.context) != ContextKind::Thread) {
            continue;
        }

        const ContextKind waker = trial.kind_of(trial[turn.woken].context());
        if ((waker == ContextKind::Timer || waker == ContextKind::HrTimer) &&
            !calls[call].type->fits(mounting_calls)) {
            woken.insert(call + 1);
        }
    }
    return woken;
}

/// A smaller one is more promising: a pair with less protection, then a race of two different
/// calls, then more such pairs.
using Rank = std::tuple<Exposure, bool, std::ptrdiff_t>;

Rank rank_of(const Meeting& meeting) {
    const Exposure least = exposure_of(meeting.kinds.front());
    return {least, meeting.first == meeting.second,
            -std::ranges::count(meeting.kinds, least, exposure_of)};
}

/// A trial has a mark before each call.
size_t last_call_begun(const Run& trial, size_t call_count) {
    const auto marks = std::ranges::count_if(
        trial.records, [](const Record& record) { return record.is(RecordKind::Mark); });
    return std::clamp<size_t>(marks, 1, call_count);
}

/// Each has the calls of `always`, and one that has communicated with a later one.
std::vector<AsyncCalls> races_of_meetings(const Program& calls, const Trace& trial,
                                          std::set<size_t> always) {
    std::multimap<Rank, AsyncCalls> ranked;
    for (const Meeting& meeting : find_meetings(trial, calls.size())) {
        const bool is_copy = meeting.first == meeting.second;
        if (is_copy || !needs_of(calls, meeting.second)[meeting.first]) {
            std::multiset<size_t> async = {always.begin(), always.end()};
            async.erase(meeting.first + 1);
            std::fill_n(std::inserter(async, async.end()), is_copy ? 2 : 1, meeting.first + 1);
            ranked.emplace(rank_of(meeting), AsyncCalls(async.begin(), async.end()));
        }
    }

    // The last call can still race with the closing of what it uses.
    always.insert(calls.size());
    ranked.emplace(Rank(Exposure::Protected, true, 0), AsyncCalls(always.begin(), always.end()));

    std::vector<AsyncCalls> races;
    std::ranges::copy(ranked | std::views::values, std::back_inserter(races));
    return races;
}

} // namespace

std::vector<std::string> words_for(const AsyncCalls& async) {
    std::vector<std::string> words;
    for (const size_t call : async) {
        words.push_back(call == end_of_program ? std::string(word_for_end) : std::to_string(call));
    }
    return words;
}

Program in_threads(const ProgramFile& file, const AsyncCalls& async) {
    std::vector<size_t> indices;
    std::vector<size_t> threads;
    size_t thread = BATON_IN_SETUP;

    for (size_t index = 0; index < file.calls.size(); ++index) {
        const auto copies = static_cast<size_t>(std::ranges::count(async, index + 1));
        for (size_t copy = 0; copy < std::max<size_t>(copies, 1); ++copy) {
            thread = copies > 0 ? std::max<size_t>(thread, BATON_IN_THREAD_1) : thread;
            indices.push_back(index);
            threads.push_back(copies > 0 ? thread++ : thread);
        }
    }
    if (threads.back() > BATON_IN_LAST_THREAD) {
        throw bad_input(fmt::format("the program would have {} threads", threads.back()),
                        "Name the calls that are to race with --async.");
    }

    Program race = select(file.calls, indices);
    for (size_t index = 0; index < race.size(); ++index) {
        race[index].place = static_cast<baton_place>(threads[index]);
    }
    if (std::ranges::count(async, end_of_program) > 0) {
        add_racing_end(race, *file.descriptions);
    } else {
        race.push_back(built_in_call(*file.descriptions, exit_call_name,
                                     is_race(race) ? BATON_IN_END : BATON_IN_THREAD_2));
    }
    return race;
}

std::vector<int> errors_of_trial(const Run& trial, size_t call_count) {
    std::vector<int> errors(call_count, -1);
    const std::vector<std::string_view> lines = lines_of(trial.output);

    // The program may have printed something itself.
    for (size_t index = 0; index < call_count && lines.size() >= call_count; ++index) {
        const std::string_view line = lines[lines.size() - call_count + index];
        std::from_chars(line.data(), line.data() + line.size(), errors[index]);
    }
    return errors;
}

std::vector<AsyncCalls> find_races(const ProgramFile& file, const Trace& trial) {
    const Program& calls = file.calls;
    const std::vector<int> errors = errors_of_trial(trial.run(), calls.size());
    std::set<size_t> always = {file.async_calls.begin(), file.async_calls.end()};
    for (size_t index = 0; index < calls.size(); ++index) {
        if (errors[index] == EINTR) {
            always.insert(index + 1);
        }
    }

    // A call that ends the run without any race must not end up in the set-up.
    // One that only takes too long while it is traced can be there, as the set-up is not traced.
    const std::optional<Failure>& failure = trial.run().failure;
    const bool is_slow = failure && failure->kind == "hang" && !file.async_calls.empty();
    const bool has_ended = (failure && !is_slow) || trial.run().losses.early_exits > 0;
    if (const size_t last = last_call_begun(trial.run(), calls.size());
        has_ended && (always.empty() || last < *always.begin())) {
        always.insert(last);
    }

    // Such a call may have returned in time for syzkaller, or not.
    std::vector<AsyncCalls> races;
    std::set<size_t> with_sleepers = calls_woken_by_timers(calls, trial);
    with_sleepers.insert(always.begin(), always.end());
    if (with_sleepers != always) {
        races.emplace_back(with_sleepers.begin(), with_sleepers.end());
    }

    const std::vector<AsyncCalls> further =
        !file.async_calls.empty() || has_ended
            ? std::vector<AsyncCalls>{{always.begin(), always.end()}}
            : races_of_meetings(calls, trial, always);
    for (const AsyncCalls& async : further) {
        if (std::ranges::count(races, async) == 0) {
            races.push_back(async);
        }
    }

    // With the end in a race, every use of an object seems to race with its release, which would
    // crowd out the races between the calls. So the end gets a search of its own.
    if (!has_ended) {
        AsyncCalls with_end = races.front();
        with_end.push_back(end_of_program);
        races.push_back(std::move(with_end));
    }
    return races;
}

} // namespace baton::fuzz
