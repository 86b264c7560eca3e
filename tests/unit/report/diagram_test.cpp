#include "report/diagram.h"

#include "fixtures/checks.h"
#include "fixtures/run_builder.h"
#include "fixtures/toy_target.h"
#include "report/columns.h"
#include "support/unicode.h"

#include <algorithm>

namespace baton {
namespace {

constexpr const char* first_write = "thread 1: main > increment: write x";

std::string diagram_of(const ToyProgram& program, std::string_view switch_point) {
    ToyTarget target(program);
    const Run run = target.execute({.actions = {target.switch_before(switch_point, thread_2)}});
    const Trace trace(run, target.code());
    return draw_diagram(trace.calls());
}

TEST(Diagram, HasAColumnForEachThreadAndMarksTheFailure) {
    EXPECT_EQ(diagram_of(double_read(), "thread 1: main: read x #2"),
              "thread 1                         thread 2\n"
              "========                         ========\n"
              "main\n"
              "  read x = 0\n"
              "                                 main\n"
              "                                   write x = 1 (was 0)\n"
              "  read x = 1\n"
              "  *** assert ***\n");
}

TEST(Diagram, ShowsWhereAThreadHadToWait) {
    const std::string diagram = diagram_of(two_increments(BATON_SPINNING_LOCK), first_write);

    EXPECT_CONTAINS(diagram, "(waits for L, held by thread 1)");
    EXPECT_CONTAINS(diagram, "write x = 1 (was 0) [holds L]");
}

TEST(Diagram, LeavesOutWhatIsPrivateOrHousekeeping) {
    ToyProgram program = two_increments();
    for (ToyThread& thread : program.threads) {
        thread = [old = thread](Toy& toy) {
            toy.call("housekeeping_tick", [&] { toy.write("jiffies", 1); });
            toy.call("scribble", [&] { toy.write_own_stack(1); });
            old(toy);
        };
    }

    EXPECT_EQ(diagram_of(program, first_write), diagram_of(two_increments(), first_write));
}

TEST(Diagram, ShowsAThreadThatNeverWentOnWhereItStands) {
    ToyProgram program = two_increments();
    program.threads[1] = [](Toy& toy) {
        toy.write("x", 1);
        toy.fail("broken");
    };

    EXPECT_CONTAINS(diagram_of(program, first_write), "(stopped before write x)");
}

TEST(Diagram, StaysShortForManyThreadsAndRecords) {
    RunBuilder builder(BATON_MAX_CONTEXTS);
    for (size_t turn = 0; builder.run().records.size() < 500000; ++turn) {
        const size_t context = turn % BATON_MAX_CONTEXTS;
        builder.thread(context + 1);
        for (int lap = 0; lap < 50; ++lap) {
            builder.read({.field = "count"});
            builder.write({.field = "count"});
        }
        builder.hand_over(BATON_REASON_SWITCH, (context + 1) % BATON_MAX_CONTEXTS + 1);
    }

    const Trace trace = builder.trace();
    const std::string diagram = draw_diagram(trace.calls());

    EXPECT_LT(lines_of(diagram).size(), 60) << diagram;
    EXPECT_LT(lines_of(diagram).front().size(), 160) << diagram;
    EXPECT_CONTAINS(diagram, "later preemptions");
}

TEST(Columns, AreNarrowAndPrintableWhateverTheNames) {
    const std::string name = "outer::inner::größe<" + std::string(200, 'x') + ">::数量\u200b";
    std::vector<Row> rows;
    for (const ContextId context : {thread_1, thread_2, thread_3}) {
        for (size_t depth = 0; depth < 40; depth += 3) {
            rows.push_back({context, depth, {"read " + name, "= 1 ", "", "[holds \xff\t\n😀]"}});
        }
    }

    const std::string text = lay_out(rows);
    for (const std::string_view line : lines_of(text)) {
        EXPECT_LE(display_width(line), 72) << line;
        EXPECT_FALSE(line.empty() || line.ends_with(' '));
        EXPECT_EQ(one_line(line), line);
    }
    EXPECT_CONTAINS(text, ">::数量\\u200b");
    EXPECT_CONTAINS(text, "😀]");
}

TEST(Columns, AreFilledByDisplayWidth) {
    const auto repeated = [](std::string_view text, size_t count) {
        std::string result;
        for (size_t index = 0; index < count; ++index) {
            result += text;
        }
        return result;
    };
    const auto drawn = [](const std::string& name) {
        return std::string(lines_of(lay_out({{thread_1, 0, {name}}})).back());
    };

    EXPECT_EQ(drawn(repeated("ö", 72)), repeated("ö", 72));
    EXPECT_EQ(drawn(repeated("o\u0308", 72)), repeated("o\u0308", 72));
    EXPECT_EQ(drawn(repeated("数", 36)), repeated("数", 36));
    EXPECT_EQ(drawn(repeated("数", 37)), repeated("数", 11) + "..." + repeated("数", 23));
}

TEST(Columns, HaveNoLineThatMeansSomethingToGit) {
    for (const char* text : {"#1", "---", "diff -u", "From here", "Index: x"}) {
        EXPECT_TRUE(lay_out({{thread_1, 0, {text}}}).ends_with("\n " + std::string(text) + "\n"));
    }
    EXPECT_LACKS(lay_out({{thread_1, 1, {"--- >8 ---"}}}), ">8");
}

} // namespace
} // namespace baton
