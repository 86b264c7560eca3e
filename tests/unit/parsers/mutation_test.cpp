#include "parsers/parsers.h"

#include "fuzz/dice.h"
#include "model/name.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

std::string mutated(const std::vector<std::string>& samples, fuzz::Dice& dice) {
    constexpr uint64_t longest_piece = 40;

    std::string bytes = dice.among(samples);
    do {
        const size_t place = dice.below(bytes.size() + 1);
        const std::string& donor = dice.among(samples);
        const uint64_t way = dice.below(4);
        if (way == 0) {
            bytes.erase(place, dice.below(longest_piece));
        } else if (way == 1) {
            bytes.insert(place, donor, dice.below(donor.size()), dice.below(longest_piece));
        } else {
            bytes.replace(place, 1, 1, static_cast<char>(dice.below(way == 2 ? 48 : 256)));
        }
    } while (dice.one_in(2));
    return bytes;
}

class Mutations : public testing::TestWithParam<const Parser*> {};

TEST_P(Mutations, AreAcceptedOrRefusedAndBreakNoProperty) {
    constexpr int count = 300;
    const Parser& parser = *GetParam();
    const std::vector<std::string> samples = parser.samples();
    fuzz::Dice dice(1);

    int accepted = 0;
    for (int number = 0; number < count; ++number) {
        const std::string bytes = mutated(samples, dice);
        ASSERT_NO_THROW(accepted += parser.check(bytes) ? 1 : 0) << testing::PrintToString(bytes);
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, count);
}

TEST(OddTexts, ReadBackTheSameOnceTheyAreWritten) {
    EXPECT_TRUE(name_parser.check("thread 3:: mark :a: b"));
    EXPECT_TRUE(name_parser.check("thread 1: f: read a#1#3"));
    EXPECT_TRUE(name_parser.check("thread 2: f#1\n> g: write"));
    EXPECT_EQ(to_string(parse_point("thread 2: f#1\n> g: write")), "thread 2: f#1 > g: write");
    EXPECT_TRUE(schedule_parser.check("format = 1\norder = ['work 1']\n"));
}

TEST(OddRunFiles, AreRefusedHoweverDeeplyTheyNest) {
    for (const char opening : {'\x81', '\x9f', '\x7f', '\xa1'}) {
        EXPECT_FALSE(run_file_parser.check(std::string(1 << 22, opening)));
    }
}

INSTANTIATE_TEST_SUITE_P(Parsers, Mutations,
                         testing::ValuesIn(all_parsers().begin(), all_parsers().end()),
                         [](const auto& test) { return std::string(test.param->name); });

} // namespace
} // namespace baton
