#include "ui/outline.h"

#include "fixtures/checks.h"
#include "fixtures/run_builder.h"
#include "ui/lines.h"
#include "ui/timeline.h"

#include <gmock/gmock.h>

namespace baton::ui {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Access shared = {.address = 0x5000, .field = "shared"};
const Access neighbour = {.address = 0x5008, .field = "neighbour"};
const Access own = {.address = 0x9000, .field = "own"};

void hand_over(RunBuilder& builder, baton_reason reason, size_t to) {
    builder.hand_over(reason, to);
    builder.thread(to);
}

std::shared_ptr<const RunView> view_of(const RunBuilder& builder) {
    const Trace trace = builder.trace();
    return std::make_shared<const RunView>(detach_run(trace.calls(), "test.c"));
}

/// Thread 1 sleeps between two reads, and thread 2 writes meanwhile.
std::shared_ptr<const RunView> sample(size_t own_reads = 1) {
    RunBuilder builder;
    builder.add(BATON_ALLOCATE, {.address = 0x5000, .size = 32});
    builder.enter("check");
    for (size_t count = 0; count < own_reads; ++count) {
        builder.read(own);
    }
    builder.read(shared);
    builder.read(neighbour);
    hand_over(builder, BATON_REASON_SLEEP, 2);

    builder.write({.address = 0x5000, .field = "shared", .inlined = "update"});
    builder.read({.address = 0x5000, .field = "again"});
    hand_over(builder, BATON_REASON_FINISH, 1);

    builder.read(shared);
    return view_of(builder);
}

std::vector<std::string> rows_in(const Outline& outline) {
    std::vector<std::string> rows;
    rows.reserve(outline.size());
    for (size_t place = 0; place < outline.size(); ++place) {
        rows.push_back(std::string(outline[place].depth, ' ') +
                       words_of(*outline.view(), outline[place]));
    }
    return rows;
}

class Outlines : public testing::Test {
protected:
    Outlines() { outline_.show(sample(), {}); }

    std::string selected() const { return words_of(*outline_.view(), *outline_.selection()); }

    Outline outline_;
};

TEST_F(Outlines, ShowCommunicationAndWaitsWithinTheirCalls) {
    EXPECT_THAT(rows_in(outline_),
                ElementsAre("main", " check", "  read shared", "  sleeps in check", "main",
                            " update", "  write shared", "finishes", "  goes on", "  read shared"));
    EXPECT_THAT(line_at(outline_, 6, {}, nullptr).standings,
                ElementsAre(Standing::Blocked, Standing::Running));
}

TEST_F(Outlines, LeaveInlinedCallsOut) {
    outline_.set_filter({.inlined = false});
    EXPECT_THAT(rows_in(outline_), testing::Contains(" write shared"));
    EXPECT_FALSE(outline_.find("update", Direction::Forwards));
}

TEST_F(Outlines, ShowAWholeAllocation) {
    outline_.find("read shared", Direction::Forwards);
    outline_.show_object();
    EXPECT_EQ(outline_.filter().label(), "the object of 32 bytes at 0x5000");
    EXPECT_EQ(selected(), "read shared");
    EXPECT_TRUE(outline_.find("neighbour", Direction::Forwards));
    EXPECT_FALSE(outline_.find("own", Direction::Forwards));
}

TEST_F(Outlines, HideAllTurnsOfAFoldedCallButNotItsHandOvers) {
    outline_.find("check", Direction::Forwards);
    outline_.toggle_fold();
    EXPECT_THAT(rows_in(outline_),
                ElementsAre("main", " check", "  sleeps in check", "main", " update",
                            "  write shared", "finishes", "  goes on"));

    ASSERT_TRUE(outline_.find("read shared", Direction::Backwards));
    EXPECT_EQ(outline_.selected(), 9);
}

TEST_F(Outlines, JumpThroughTheConflictsOfOneAccessAndBack) {
    outline_.find("write", Direction::Forwards);
    std::vector<size_t> places;
    while (places.size() < 3 && outline_.jump_to_conflict(Direction::Forwards)) {
        places.push_back(outline_.selected());
    }
    EXPECT_THAT(places, ElementsAre(9, 2, 6));
}

TEST_F(Outlines, KeepTheSelectionAndTheFoldsInAnotherRun) {
    outline_.set_filter({.kind = Filter::Kind::Everything});
    outline_.find("update", Direction::Forwards);
    outline_.toggle_fold();
    outline_.find("read shared", Direction::Forwards);

    outline_.show(sample(5), {});
    EXPECT_EQ(outline_.selected(), outline_.size() - 1);
    EXPECT_THAT(rows_in(outline_), testing::Not(testing::Contains("  write shared")));
}

TEST_F(Outlines, MindCaseOnlyForACapital) {
    EXPECT_FALSE(outline_.find("Check", Direction::Forwards));
    EXPECT_TRUE(outline_.find("heck", Direction::Forwards));
}

TEST_F(Outlines, HaveATimeline) {
    const Timeline timeline = timeline_of(outline_);
    std::vector<std::tuple<size_t, size_t, size_t, Standing>> stretches;
    stretches.reserve(timeline.stretches.size());
    for (const Timeline::Stretch& stretch : timeline.stretches) {
        stretches.emplace_back(stretch.lane, stretch.begin, stretch.end, stretch.standing);
    }

    EXPECT_THAT(stretches, ElementsAre(std::tuple(0, 0, 4, Standing::Running),
                                       std::tuple(0, 4, 8, Standing::Blocked),
                                       std::tuple(1, 4, 8, Standing::Running),
                                       std::tuple(0, 8, 10, Standing::Running)));
    ASSERT_EQ(timeline.arrows.size(), 2);
    EXPECT_EQ(std::pair(timeline.arrows[0].from, timeline.arrows[0].to), std::pair(2UL, 6UL));
}

TEST(Conflicts, EndWhereTheBytesBecomeAnotherObject) {
    RunBuilder builder;
    std::vector<RecordIndex> writes;
    for (size_t object = 0; object < 2; ++object) {
        builder.add(BATON_ALLOCATE, shared);
        writes.push_back(builder.write(shared));
        hand_over(builder, BATON_REASON_SWITCH, 2);
        writes.push_back(builder.write(shared));
        hand_over(builder, BATON_REASON_SWITCH, 1);
    }

    const auto view = view_of(builder);
    EXPECT_THAT(find_partners(view->trace(), writes[0]), ElementsAre(writes[1]));
    EXPECT_THAT(find_partners(view->trace(), writes[3]), ElementsAre(writes[2]));
}

TEST(Ranges, AreReadInThreeForms) {
    for (const char* text : {"0x1000+16", "1000+0x10", " 0x1000 - 0x1010"}) {
        const Extent range = parse_range(text);
        EXPECT_EQ(std::pair(range.address, range.size), std::pair(0x1000UL, 16UL)) << text;
    }
    for (const char* text : {"", "0x", "10+", "10+0", "20-10", "-5", "1ffffffffffffffff"}) {
        EXPECT_THAT(bad_input_of([&] { parse_range(text); }), HasSubstr("no address range"))
            << text;
    }
}

} // namespace
} // namespace baton::ui
