#include "fuzz/calls/meetings.h"

#include "fixtures/run_builder.h"

#include <gtest/gtest.h>
#include <set>

namespace baton::fuzz {
namespace {

using Found = std::set<std::tuple<size_t, size_t, Exposure>>;

const Access object = {.address = 0x5000, .size = 64};
constexpr uint64_t mutex = 0x9000;

/// One thread makes a program's calls, each after a mark.
class CallsRun : public RunBuilder {
public:
    void next_call() {
        add(BATON_MARK, {.address = 0, .size = 0});
        ++call_count_;
    }

    Found meetings() const {
        Found found;
        for (const Meeting& meeting : find_meetings(trace(), call_count_)) {
            for (const PairKind kind : meeting.kinds) {
                found.emplace(meeting.first, meeting.second, exposure_of(kind));
            }
        }
        return found;
    }

private:
    size_t call_count_ = 0;
};

TEST(Meetings, AreTheConflictsThatCallsWouldHaveInTwoThreads) {
    CallsRun run;
    run.next_call();
    run.add(BATON_ALLOCATE, object);
    run.write();
    run.next_call();
    run.read();
    run.next_call();
    run.read();
    run.read({.address = object.address + 8});

    EXPECT_EQ(run.meetings(),
              (Found{{0, 1, Exposure::Unprotected}, {0, 2, Exposure::Unprotected}}));
}

TEST(Meetings, ACallMeetsItselfInAnObjectThatItHasNotMade) {
    CallsRun run;
    run.next_call();
    run.lock(mutex);
    run.write();
    run.unlock(mutex);

    EXPECT_EQ(run.meetings(), (Found{{0, 0, Exposure::Protected}}));
}

TEST(Meetings, AtomicWritesAreProtectedAndOtherAnnouncedOnesAreNot) {
    for (const auto& [function, exposure] : {std::pair("atomic_inc", Exposure::Protected),
                                             std::pair("copy_from_user", Exposure::Unprotected)}) {
        CallsRun run;
        run.next_call();
        run.write({.flags = BATON_ANNOUNCED, .inlined = function});

        EXPECT_EQ(run.meetings(), (Found{{0, 0, exposure}}));
    }
}

TEST(Meetings, AFreeMeetsTheUsesOfItsObjectAndNotThoseOfTheNext) {
    CallsRun run;
    run.next_call();
    run.read();
    run.next_call();
    run.add(BATON_FREE, object);
    run.next_call();
    run.add(BATON_ALLOCATE, object);
    run.write();

    EXPECT_EQ(run.meetings(), (Found{{0, 1, Exposure::Freed}, {1, 1, Exposure::Unprotected}}));
}

} // namespace
} // namespace baton::fuzz
