#include "fuzz/calls/arrangement.h"
#include "fuzz/calls/encoder.h"
#include "fuzz/calls/generator.h"
#include "fuzz/syzkaller/fuzzed_calls.h"
#include "target/test/source_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace baton::fuzz {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr const char* own_checkout = BATON_TESTS_DIR "/syzlang";

std::vector<std::string> names_in(const CallIndex::Calls& calls) {
    std::vector<std::string> names;
    for (const CallType* call : calls) {
        names.push_back(call->name);
    }
    return names;
}

std::vector<std::string> names_in(const FuzzedCalls& fuzzed) {
    std::vector<std::string> names;
    for (const CallType& call : fuzzed.descriptions().calls) {
        names.push_back(call.name);
    }
    return names;
}

TEST(FuzzedCalls, AChosenCallBringsItsMakerAndClose) {
    const FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"timerfd_s*"});
    EXPECT_THAT(names_in(fuzzed),
                UnorderedElementsAre("timerfd_settime", "timerfd_create", "close"));
    EXPECT_TRUE(fuzzed.mistakes().empty());
}

TEST(FuzzedCalls, WhatCannotBeMadeIsSkippedAndAMistakeHasItsLine) {
    const FuzzedCalls fuzzed(own_checkout, {});
    for (const char* name : {"exit_group", "tkill", "syz_usb_connect", "syz_mount_image",
                             "syz_unmount_all", "ioctl$courier_of_another_machine"}) {
        EXPECT_THAT(names_in(fuzzed), Not(Contains(name)));
    }

    EXPECT_EQ(fuzzed.mistakes().size(), 4);
    EXPECT_THAT(fuzzed.mistakes(), Contains(HasSubstr("mistakes.txt:14")));
    EXPECT_THAT(names_in(fuzzed), Contains("ioctl$chain"));
    EXPECT_THROW(FuzzedCalls(own_checkout, std::vector<std::string>{"no_such_file"}), Error);
}

TEST(FuzzedCalls, ACallIsUsableOnceItsResourceHasBeenMade) {
    FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"timerfd_*"});
    const Program program = fuzzed.notation().read("1 r0 = timerfd_create(0x0, 0x0)\n");
    CallIndex index(fuzzed.descriptions());

    index.note_results(program, "-");
    EXPECT_THAT(names_in(index.usable()), ElementsAre("timerfd_create"));
    EXPECT_GT(index.rarity_of(*program[0].type), 1);

    index.note_results(program, "+");
    EXPECT_THAT(names_in(index.usable()),
                UnorderedElementsAre("timerfd_create", "timerfd_settime", "close"));
    EXPECT_EQ(index.rarity_of(*program[0].type), 1);
}

TEST(FuzzedCalls, ACallThatAlwaysFailedIsStillMadeOnItsOwnResource) {
    FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"vault"});
    const Program program = fuzzed.notation().read("1 r0 = syz_open_dev$vault(&AUTO, 0x0, 0x2)\n"
                                                   "1 ioctl$vault_unlock(r0, 0x7601, 0x1)\n"
                                                   "1 ioctl$vault_visit(r0, 0x7602, 0x0)\n");
    Dice dice(1);
    Generator generator(fuzzed.descriptions(), dice);
    for (int run = 0; run < 100; ++run) {
        generator.note_run(program, "++-");
    }

    std::ptrdiff_t visits = 0;
    for (int round = 0; round < 100; ++round) {
        visits += std::ranges::count(generator.extend({program[0]}), program[2].type, &Call::type);
    }
    EXPECT_GT(visits, 10);
}

TEST(FuzzedCalls, EveryProgramIsStoredAsItRuns) {
    FuzzedCalls fuzzed(own_checkout, {});
    const Descriptions& all = fuzzed.descriptions();
    const Notation notation = fuzzed.notation();
    Dice dice(1);
    Generator generator(all, dice);
    std::set<const CallType*> made;

    Program program;
    for (int round = 0; round < 400; ++round) {
        program = round % 4 == 0 ? generator.fresh() : generator.mutate(program, program);
        generator.note_run(program, std::string(program.size(), BATON_SUCCEEDED));

        const std::string text = notation.write(program);
        const Program stored = notation.read(text);
        ASSERT_TRUE(encode(program, all)) << text;
        ASSERT_EQ(encode(stored, all), encode(program, all)) << text;
        for (const Call& call : program) {
            made.insert(call.type);
        }
    }
    EXPECT_EQ(made.size(), all.calls.size());
}

TEST(FuzzedCalls, ASeedLosesOnlyWhatCannotBeMade) {
    const TemporaryDirectory scratch;
    write_file(scratch.path() / "seed.syz", "pipe(&(0x7f0000000100)={<r1=>0x0, <r2=>0x0})\n"
                                            "exit_group(0x0)\n"
                                            "write(r2, &(0x7f0000000000)='ab', 0x2) (async)\n");
    FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"getpid"});
    std::vector<std::string> left_out;

    const Program seed = fuzzed.read_seed(scratch.path() / "seed.syz", left_out);
    EXPECT_EQ(fuzzed.notation().write(seed), "1 pipe(&AUTO={<r0=>0x0, <r1=>0x0})\n"
                                             "1 write(r1, &AUTO='ab', 0x2)\n");
    EXPECT_THAT(left_out, ElementsAre("exit_group"));
}

TEST(FuzzedCalls, ASeedReadsAlikeHoweverItWasSaved) {
    const TemporaryDirectory scratch;
    const fs::path path = scratch.path() / "SEED.SYZ";
    FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"getpid"});
    std::vector<std::string> left_out;
    EXPECT_TRUE(is_syz_program(path));

    for (const char* end : {"\n", "\r\n", "\r"}) {
        write_file(path, fmt::format("\ufeff# A comment.{0}getpid(){0}{0}close(0x9){0}", end));
        EXPECT_EQ(fuzzed.notation().write(fuzzed.read_seed(path, left_out)),
                  "1 r0 = getpid()\n1 close(0x9)\n");
    }
}

TEST(FuzzedCalls, ASeedNeedsNoSecondReadingOfTheCheckout) {
    const TemporaryDirectory scratch;
    fs::copy(own_checkout, scratch.path() / "checkout", fs::copy_options::recursive);
    FuzzedCalls fuzzed(scratch.path() / "checkout", std::vector<std::string>{"getpid"});
    std::vector<std::string> left_out;

    fs::remove_all(scratch.path() / "checkout");
    write_file(scratch.path() / "seed.syz", "pipe(&AUTO={<r0=>0x0, <r1=>0x0})\nclose(r0)\n");
    EXPECT_EQ(fuzzed.read_seed(scratch.path() / "seed.syz", left_out).size(), 2);
}

TEST(FuzzedCalls, EachCallOfASeedWithoutARaceMeetsItselfAndTheNext) {
    FuzzedCalls fuzzed(own_checkout, std::vector<std::string>{"pipe", "write"});
    const Program seed = fuzzed.notation().read("1 pipe(&AUTO={<r0=>0x0, <r1=>0x0})\n"
                                                "1 write(r1, &AUTO='ab', 0x2)\n"
                                                "1 close(r0)\n");
    std::vector<std::string> races;
    std::ranges::transform(races_of_neighbours(seed), std::back_inserter(races), describe_race);

    EXPECT_THAT(races,
                ElementsAre("write against write", "close against write", "close against close"));
}

TEST(FuzzedCalls, ARaceOfThreeLosesAThreadOnlyToANewSearch) {
    FuzzedCalls fuzzed(own_checkout, {});
    const Program race = fuzzed.notation().read("1 getpid()\n2 close(0x9)\n3 msgget(0x0, 0x0)\n");
    EXPECT_EQ(describe_race(race), "close against getpid against msgget");
    EXPECT_THAT(simpler_than(race), testing::Each(testing::Truly(has_third_thread)));

    std::vector<std::string> pairs;
    for (const Program& pair : races_of_two_threads(race)) {
        EXPECT_FALSE(has_third_thread(pair));
        pairs.push_back(describe_race(pair));
    }
    EXPECT_THAT(pairs, ElementsAre("close against getpid", "getpid against msgget",
                                   "close against msgget"));
}

} // namespace
} // namespace baton::fuzz
