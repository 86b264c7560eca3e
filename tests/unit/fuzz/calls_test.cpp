#include "fuzz/calls/arrangement.h"
#include "fuzz/calls/costs.h"
#include "fuzz/calls/encoder.h"
#include "fuzz/calls/generator.h"
#include "fuzz/calls/race_queue.h"
#include "fuzz/calls/test_writer.h"
#include "target/test/source_file.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace baton::fuzz {
namespace {

const Descriptions& shipped() {
    static const Descriptions all = load_descriptions({}, {}, {});
    return all;
}

/// Each is made from nothing or from the one before.
std::vector<Program> programs(size_t count) {
    Dice dice(1);
    Generator generator(shipped(), dice);
    std::vector<Program> made = {generator.fresh()};
    while (made.size() < count) {
        made.push_back(made.size() % 2 == 0 ? generator.fresh()
                                            : generator.mutate(made.back(), dice.among(made)));
    }
    return made;
}

TEST(Generator, MakesEveryShippedCallWithResourcesOfTheRightSort) {
    std::set<const CallType*> seen;
    for (const Program& program : programs(4000)) {
        ASSERT_TRUE(encode(program, shipped()));
        ASSERT_EQ(to_text(parse_program(to_text(program), shipped())), to_text(program));

        for (size_t index = 0; index < program.size(); ++index) {
            seen.insert(program[index].type);
            visit_chosen(program[index], [&](const Argument& argument) {
                const Type& part = *argument.type;
                const std::optional<Variable> used =
                    part.kind == Type::Kind::Use ? Variable::of(argument.choice) : std::nullopt;
                EXPECT_TRUE(!used || (used->call < index &&
                                      shipped().is_a(program[used->call].results.at(used->result),
                                                     part.resource)))
                    << to_text(program);
            });
        }
    }
    EXPECT_EQ(seen.size(), shipped().calls.size());
}

TEST(TestWriter, WritesCThatCompilesForEveryShippedCall) {
    const TemporaryDirectory scratch;
    std::set<const CallType*> seen;

    for (const Program& program : programs(4000)) {
        const size_t known = seen.size();
        for (const Call& call : program) {
            seen.insert(call.type);
        }
        if (seen.size() == known) {
            continue;
        }

        const fs::path path = scratch.path() / "test.c";
        write_file(path, write_test_case(program, shipped(), "A test"));
        const CommandResult result =
            run_command({{"cc", "-fsyntax-only", "-Wall", "-Werror", path}});
        ASSERT_TRUE(result.succeeded) << result.output << read_file(path);
    }
}

TEST(Program, AnyStoredTextGivesOneThatCanBeRun) {
    const Program program = parse_program("1 no_such_call 1\n"
                                          "\n"
                                          "7 close 1\n"
                                          "1 eventfd2 99999999999 x\n"
                                          "1 close 13\n"
                                          "1 close 14\n"
                                          "1 close 1\n"
                                          "1 close 999\n",
                                          shipped());
    EXPECT_EQ(to_text(program),
              "1 eventfd2 99999999999 0\n1 close 1\n1 close 0\n1 close 0\n1 close 0\n");
    EXPECT_TRUE(encode(program, shipped()));
}

TEST(Arrangement, AChangeKeepsTheFirstSettingInTheSetUp) {
    const Program program = parse_program("setup eventfd2 0 0\n"
                                          "setup fcntl.set_flags 1 1\n"
                                          "setup fcntl.get_flags 1\n"
                                          "setup close 1\n",
                                          shipped());
    Call again = program[1];
    again.arguments.back().choice = 2;

    Dice dice(1);
    for (int count = 0; count < 20; ++count) {
        EXPECT_EQ(to_text(arrange_change(program, {1, 2}, again, dice)),
                  "setup eventfd2 0 0\nsetup fcntl.set_flags 1 1\n"
                  "1 fcntl.get_flags 1\n2 fcntl.set_flags 1 2\n");
    }
}

TEST(RaceQueue, GivesTheRarestKindFirstAndOneThatWasTriedLast) {
    const auto program = parse_program("1 fsync 0\n", shipped());
    RaceQueue queue;
    queue.add_tries({{3, 1}});
    for (const std::vector<PairKind>& kinds : {std::vector<PairKind>{3}, {1}, {1}, {2}}) {
        queue.offer({program, kinds});
    }

    Ledger::Tries tries;
    std::vector<PairKind> order;
    while (const std::optional<RaceQueue::Entry> entry = queue.take(tries)) {
        order.push_back(entry->kinds.front());
    }
    EXPECT_EQ(order, (std::vector<PairKind>{2, 1, 3, 1}));
    EXPECT_EQ(tries.at(1), 2);
}

TEST(RaceQueue, PutsOffProtectedKindsAndCallsThatHaveHadTheirTime) {
    const Program fresh = parse_program("1 dup 0\n2 dup 0\n", shipped());
    const Program worn = parse_program("1 close 0\n2 fsync 0\n", shipped());
    const PairKind guarded = make_kind(Exposure::Protected, 1);
    RaceQueue queue;
    queue.offer({worn, {2}});
    queue.offer({fresh, {guarded}});
    queue.offer({fresh, {3}});
    for (int count = 0; count < 10; ++count) {
        queue.charge(parse_program("1 fsync 0\n2 close 0\n", shipped()), 1);
    }

    Ledger::Tries tries;
    for (const PairKind expected : {PairKind{3}, guarded, PairKind{2}}) {
        EXPECT_EQ(queue.take(tries).value_or(RaceQueue::Entry{.kinds = {0}}).kinds[0], expected);
    }
}

TEST(Costs, FindOutWhichCallOfAProgramIsTheDearOne) {
    const auto program = [](const char* text) {
        return parse_program(text, shipped());
    };
    Costs costs;
    for (int round = 0; round < 200; ++round) {
        costs.learn(program("1 fsync 0\n1 close 0\n"), 0.1);
        costs.learn(program("1 dup 0\n1 close 0\n"), 0.002);
    }
    EXPECT_GT(costs.seconds_of(program("1 fsync 0\n")), 0.08);
    EXPECT_LT(costs.seconds_of(program("1 close 0\n")), 0.004);
}

} // namespace
} // namespace baton::fuzz
