#include "fuzz/calls/prefixes.h"

#include "fuzz/calls/arrangement.h"

#include <utility>

namespace baton::fuzz {
namespace {

Program prefix_of(const Program& program, size_t call) {
    const std::vector<bool> related = relatives_of(program, call);
    const std::vector<bool> needed = needs_of(program, call);

    std::vector<size_t> indices;
    for (size_t index = 0; index <= call; ++index) {
        if (needed[index] || (related[index] && program[index].place == BATON_IN_SETUP)) {
            indices.push_back(index);
        }
    }

    Program prefix = select(program, indices);
    for (Call& one : prefix) {
        one.place = BATON_IN_THREAD_1;
    }
    return prefix;
}

} // namespace

std::vector<Prefixes::Path> Prefixes::learn(const Program& program, const Trace& trace) {
    std::vector<Path> paths(program.size());
    size_t marks = 0;
    size_t last_prefix = 0;

    for (RecordIndex index = 0; index < trace.size() && marks <= program.size(); ++index) {
        const Record& record = trace[index];
        marks += record.is(RecordKind::Mark) ? 1 : 0;
        if (record.is(RecordKind::Mark) || record.context() != ContextId{} || marks == 0 ||
            !record.is_point()) {
            continue;
        }

        const auto [known, is_new] = known_.try_emplace(record.pc());
        if (is_new && has_its_resources(program, marks - 1) && !trace.is_housekeeping(index)) {
            if (std::exchange(last_prefix, marks) != marks) {
                prefixes_.push_back({prefix_of(program, marks - 1)});
            }
            known->second = static_cast<Path>(prefixes_.size());
        }
        paths[marks - 1] = std::max(paths[marks - 1], known->second);
    }
    return paths;
}

const Program& Prefixes::take(Dice& dice) {
    Prefix& one = prefixes_[dice.below(prefixes_.size())];
    Prefix& other = prefixes_[dice.below(prefixes_.size())];
    Prefix& chosen = one.turns <= other.turns ? one : other;
    ++chosen.turns;
    return chosen.program;
}

} // namespace baton::fuzz
