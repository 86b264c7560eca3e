#include "fuzz/syzkaller/threads.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/meetings.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>
#include <map>
#include <set>

namespace baton::fuzz {
namespace {

Call exit_call(const Descriptions& all) {
    Call call = {.type = all.find(exit_call_name)};
    for (const Type& argument : call.type->arguments) {
        call.arguments.push_back(default_argument(argument, all));
    }
    return call;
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

} // namespace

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
    if (!is_race(race)) {
        race.emplace_back(exit_call(*file.descriptions)).place = BATON_IN_THREAD_2;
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
    if (!file.async_calls.empty() || has_ended) {
        return {{always.begin(), always.end()}};
    }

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
    for (const auto& [rank, async] : ranked) {
        if (std::ranges::count(races, async) == 0) {
            races.push_back(async);
        }
    }
    return races;
}

} // namespace baton::fuzz
