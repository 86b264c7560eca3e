#include "fuzz/syzkaller/reducer.h"

#include "fuzz/calls/arrangement.h"
#include "fuzz/calls/test_writer.h"

namespace baton::fuzz {
namespace {

/// An input has one of these for each call.
constexpr char kept = '+';
constexpr char dropped = '-';

} // namespace

std::string CallReducer::whole() const {
    std::string input(race_.size(), kept);
    return input;
}

Program CallReducer::program_of(const std::string& input) const {
    std::vector<size_t> indices;
    for (size_t index = 0; index < input.size(); ++index) {
        if (input[index] == kept) {
            indices.push_back(index);
        }
    }
    return select(race_, indices);
}

std::string CallReducer::encode(const std::string& input) const {
    return reproducer(input, "").source;
}

std::vector<std::string> CallReducer::simpler_than(const std::string& input) const {
    std::vector<std::string> inputs;
    for (size_t call = input.size(); call-- > 0;) {
        if (input[call] == dropped) {
            continue;
        }

        const std::vector<bool> goes = dependants_of(race_, call);
        std::string& simpler = inputs.emplace_back(input);
        for (size_t index = 0; index < simpler.size(); ++index) {
            simpler[index] = goes[index] ? dropped : simpler[index];
        }
    }
    return inputs;
}

std::string CallReducer::summary_of(const std::string& input) const {
    return describe_race(program_of(input));
}

Reproducer CallReducer::reproducer(const std::string& input, std::string_view title) const {
    return {write_test_case(program_of(input), all_, title)};
}

} // namespace baton::fuzz
