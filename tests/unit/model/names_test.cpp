#include "fixtures/checks.h"
#include "fixtures/run_builder.h"
#include "model/call_tree.h"

#include <array>
#include <random>

namespace baton {
namespace {

using Lines = std::vector<std::string>;

/// The names of all points, without the "thread 1: main" that they start with.
Lines names(const RunBuilder& run) {
    const Trace trace = run.trace();
    const CallTree& calls = trace.calls();
    Lines lines;

    for (RecordIndex index = 0; index < trace.size(); ++index) {
        if (trace[index].is_point()) {
            const std::string name = to_string(calls.name_of(index));
            lines.push_back(name.substr(std::string_view("thread 1: main").size()));
        }
    }
    return lines;
}

void read_in(RunBuilder& run, const std::string& function, const Access& call = {}) {
    run.enter(function, call);
    run.read({.field = "x"});
    run.leave();
}

TEST(Names, CountEachKindAndFieldApart) {
    RunBuilder run;
    run.read({.field = "x"});
    run.write({.field = "x"});
    run.read({.field = "y"});
    run.read({.field = "x", .instance = 1});
    run.read();

    EXPECT_EQ(names(run), (Lines{": read x", ": write x", ": read y", ": read x #2", ": read"}));
}

TEST(Names, CountCallsWithinTheirCaller) {
    RunBuilder run;
    read_in(run, "f");
    run.enter("g");
    read_in(run, "f");
    run.leave();
    read_in(run, "f", {.instance = 1});

    EXPECT_EQ(names(run), (Lines{" > f: read x", " > g > f: read x", " > f#2: read x"}));
}

TEST(Names, AreTheSameWhetherACallIsInlinedOrNot) {
    RunBuilder real;
    real.enter("f");
    read_in(real, "g");
    real.leave();
    read_in(real, "f");

    RunBuilder inlined;
    read_in(inlined, "g", {.inlined = "f"});
    inlined.read({.field = "x", .inlined = "f@2"});

    EXPECT_EQ(names(inlined), names(real));
}

TEST(Names, AnInlinedCallMayBeInterleavedWithItsCaller) {
    RunBuilder run;
    run.read({.field = "x", .inlined = "f"});
    run.read({.field = "y"});
    run.write({.field = "x", .inlined = "f"});

    EXPECT_EQ(names(run), (Lines{" > f: read x", ": read y", " > f: write x"}));
}

TEST(Names, EachTurnOfALoopIsANewInlinedCall) {
    RunBuilder run;
    for (int turn = 0; turn < 2; ++turn) {
        run.read({.field = "next"});
        run.write({.field = "x", .inlined = "f/g"});
    }

    EXPECT_EQ(names(run),
              (Lines{": read next", " > f > g: write x", ": read next #2", " > f#2 > g: write x"}));
}

TEST(Names, ALoopInsideAnInlinedCallStaysInIt) {
    RunBuilder run;
    run.read({.field = "x", .inlined = "f"});
    run.read({.field = "x", .inlined = "f"});

    EXPECT_EQ(names(run), (Lines{" > f: read x", " > f: read x #2"}));
}

TEST(Names, APointInAHelperIsNamedAfterTheCall) {
    RunBuilder run;
    read_in(run, "helper_get", {.field = "file->count"});
    run.read({.field = "file->count", .inlined = "helper_get/atomic_read"});

    EXPECT_EQ(names(run), (Lines{": read file->count", ": read file->count #2"}));
}

TEST(Names, LeaveOutHiddenFramesButStillCountAcrossThem) {
    RunBuilder run;
    read_in(run, "f");
    run.enter("hidden_dispatch");
    read_in(run, "f");
    run.leave();
    read_in(run, "f", {.inlined = "hidden_wrapper"});

    EXPECT_EQ(names(run), (Lines{" > f: read x", " > f#2: read x", " > f#3: read x"}));
}

TEST(Names, TheLayersOfAnEntryPointAreOneCall) {
    RunBuilder run;
    run.enter("__x64_sys_dup");
    run.read({.field = "x", .inlined = "__do_sys_dup"});
    run.leave();
    run.enter("__x64_sys_dup");
    read_in(run, "__do_sys_dup");

    EXPECT_EQ(names(run), (Lines{" > dup: read x", " > dup#2: read x"}));
}

TEST(Names, ACallWithoutHooksIsInferred) {
    RunBuilder run;
    run.enter_unseen("f");
    run.read({.field = "x"});

    EXPECT_EQ(names(run), (Lines{" > f: read x"}));
}

TEST(Names, ASystemCallOwesNothingToTheWayOutOfTheLastOne) {
    RunBuilder run;
    run.leave();
    run.enter_unseen("exit_to_user_mode");
    run.read();
    run.enter_unseen("hidden_do_syscall");
    run.enter("__x64_sys_close");
    const RecordIndex point = run.read({.field = "x"});
    const Trace trace = run.trace();

    EXPECT_EQ(to_string(trace.calls().name_of(point)), "thread 1: close: read x");
}

TEST(Names, AnAbsentOneIsExplainedByWhatIsThere) {
    RunBuilder run;
    read_in(run, "f");
    const Trace trace = run.trace();
    const CallTree& calls = trace.calls();
    const auto absence = [&](std::string_view text) {
        EXPECT_EQ(calls.find(parse_name(text)), no_record) << text;
        return calls.explain_absence(parse_name(text));
    };

    EXPECT_EQ(absence("thread 1: main > g: read x"), "main did not call g; it called: f");
    EXPECT_EQ(absence("thread 1: main > f#2: read x"), "main did not call f#2; it called: f");
    EXPECT_EQ(absence("thread 1: main > f: write x"), "f made no such access; it made: read x");
    EXPECT_EQ(absence("thread 1: main > f: read x #2"), "f made no such access; it made: read x");
    EXPECT_EQ(absence("thread 2: main > f: read x"), "main did not call f");
    EXPECT_EQ(absence("thread 3: main > f: read x"), "the test has no thread 3");
}

void add_random_calls(RunBuilder& run, std::mt19937& random) {
    constexpr std::array functions = {"f",        "g",           "hidden_h",
                                      "helper_k", "__x64_sys_s", "__do_sys_s"};
    constexpr std::array inlined = {"",    "",           "f",        "f@2",        "f/g",
                                    "g/f", "hidden_h/f", "helper_k", "f/helper_k", "__do_sys_s"};
    std::array<int, 2> depths = {};

    for (int step = 0; step < 150; ++step) {
        const size_t thread = random() % 2;
        const uint64_t choice = random() % 8;
        const Access access = {.field = random() % 2 == 0 ? "x" : "",
                               .inlined = inlined.at(random() % inlined.size())};
        run.thread(thread + 1);

        if (choice < 2) {
            run.enter(functions.at(random() % functions.size()), access);
            ++depths.at(thread);
        } else if (choice < 4 && depths.at(thread) > 0) {
            run.leave();
            --depths.at(thread);
        } else {
            run.add(choice % 2 == 0 ? BATON_READ : BATON_WRITE, access);
        }
    }
}

TEST(Names, EveryPointIsFoundByItsWrittenName) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        std::mt19937 random(seed);
        RunBuilder run;
        add_random_calls(run, random);
        const Trace trace = run.trace();
        const CallTree& calls = trace.calls();

        for (RecordIndex index = 0; index < trace.size(); ++index) {
            if (trace[index].is_point()) {
                const std::string name = to_string(calls.name_of(index));
                ASSERT_EQ(calls.find(parse_name(name)), index) << "seed " << seed << ", " << name;
            }
        }
    }
}

TEST(ParseName, ReadsEveryPartWithAnySpacing) {
    const Name expected = {.context = ContextId{1},
                           .path = {{"dup"}, {"alloc_fd", 2}},
                           .access = RecordKind::Write,
                           .field = "fdt->fd[fd]",
                           .occurrence = 3};

    EXPECT_EQ(parse_name("thread 2: dup > alloc_fd#2: write fdt->fd[fd] #3"), expected);
    EXPECT_EQ(parse_name(" thread  2:dup\n > alloc_fd #2 :\twrite fdt->fd[fd]#3\r\n"), expected);
}

TEST(ParseName, IsTheReverseOfWritingOne) {
    for (const char* text : {
             "thread 1: free",
             "thread 256: f: unlock #2",
             "thread 1: ns::Queue<std::pair<int, int>>::push > operator> > operator->#2: read *p",
             "thread 1: main::{lambda()#1}::operator(): lock a ? b : c",
             "thread 1: (unknown): read table[i > 1]",
             "thread 1: read table[a ? b : c]",
         }) {
        EXPECT_EQ(to_string(parse_name(text)), text);
    }
}

TEST(ParseName, SaysWhatIsWrong) {
    const auto problem = [](std::string_view text) -> std::string {
        try {
            return "accepted " + to_string(parse_name(text));
        } catch (const std::invalid_argument& error) {
            return error.what();
        }
    };

    for (const char* text : {"", "f: read x", "thread 0: read", "thread 257: read", "thread 1:"}) {
        EXPECT_CONTAINS(problem(text), "does not start with a context");
    }
    EXPECT_CONTAINS(problem("thread 1: f: peek x"), "\"peek\" is not read");
    EXPECT_CONTAINS(problem("thread 1: f#0: read x"), "\"#0\" is no count");
    EXPECT_CONTAINS(problem("thread 1: f: read x #99999999999"), "is no count");
    EXPECT_CONTAINS(problem("thread 1: f > > g: read x"), "a function is missing");
    EXPECT_CONTAINS(problem("thread 1: f > : read x"), "a function is missing");
}

} // namespace
} // namespace baton
