#include "model/communication.h"

#include "program_run.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

using Indices = std::vector<RecordIndex>;

Indices communicating(const ProgramRun& run) {
    Indices indices;
    for (const CommunicationPoint& point : find_communication(run.trace(), Housekeeping::Hide)) {
        indices.push_back(point.point);
    }
    return indices;
}

std::optional<Protection> between(baton_record_kind first, baton_record_kind second,
                                  const Access& access = {}) {
    ProgramRun run;
    run.add(first, access);
    run.thread(2);
    run.add(second, access);

    const std::vector<CommunicationPoint> points =
        find_communication(run.trace(), Housekeeping::Hide);
    if (points.empty()) {
        return std::nullopt;
    }
    return points.front().protection;
}

TEST(ThreadCommunication, LeavesOutSetUpAndFinalChecks) {
    ProgramRun run;
    run.write();
    run.spawn(2);
    const RecordIndex early = run.write();
    run.thread(2);
    const RecordIndex read = run.read();
    run.thread(1);
    const RecordIndex late = run.write();
    run.join(2);
    run.write();

    EXPECT_EQ(communicating(run), Indices({early, read, late}));
}

TEST(ThreadCommunication, PartnersAreThoseThatRunAtTheSameTime) {
    ProgramRun run(4);
    run.spawn(2);
    run.spawn(3);
    run.thread(2);
    const RecordIndex first = run.write();
    run.thread(3);
    run.write();
    run.thread(1);
    run.join(3);
    run.spawn(4);
    run.thread(4);
    run.write();

    const std::vector<CommunicationPoint> points =
        find_communication(run.trace(), Housekeeping::Hide);
    ASSERT_EQ(points.size(), 3U);
    EXPECT_EQ(points[0].partners, 0b1100);
    EXPECT_EQ(points[1].partners, 0b0010);
    EXPECT_EQ(points[2].partners, 0b0010);
    EXPECT_EQ(points[2].predecessor, first);
}

TEST(ThreadCommunication, OrderThatAScheduleCanChangeDoesNotCount) {
    ProgramRun run;
    const RecordIndex write = run.write();
    run.order(0x9000, BATON_RELEASES);
    run.thread(2);
    run.order(0x9000, BATON_ACQUIRES);
    const RecordIndex read = run.read();

    EXPECT_EQ(communicating(run), Indices({write, read}));
}

TEST(ThreadCommunication, WaitsAndNotificationsMeetEachOtherAndAFree) {
    EXPECT_EQ(between(BATON_WAIT, BATON_WAIT), Protection::Synchronisation);
    EXPECT_EQ(between(BATON_WAIT, BATON_NOTIFY), Protection::Synchronisation);
    EXPECT_EQ(between(BATON_NOTIFY, BATON_NOTIFY), Protection::Synchronisation);
    EXPECT_EQ(between(BATON_NOTIFY, BATON_FREE), Protection::Unprotected);
    EXPECT_EQ(between(BATON_FREE, BATON_WAIT), Protection::Unprotected);

    EXPECT_EQ(between(BATON_WAIT, BATON_READ), std::nullopt);
    EXPECT_EQ(between(BATON_WAIT, BATON_LOCK), std::nullopt);
    EXPECT_EQ(between(BATON_WAIT, BATON_WAIT, {.address = 0, .size = 0}), std::nullopt);
}

TEST(ThreadCommunication, HugeRangesAreNotTakenApart) {
    EXPECT_EQ(between(BATON_WRITE, BATON_FREE, {.size = UINT32_MAX}), Protection::Unprotected);
}

} // namespace
} // namespace baton
