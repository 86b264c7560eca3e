#include "ui/draft.h"

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "replay/replay.h"

#include <gmock/gmock.h>

namespace baton::ui {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Drafts : public testing::Test {
protected:
    Drafts()
        : target_(two_increments()), run_(target_.execute({})), trace_(run_, target_.code()),
          calls_(trace_) {}

    RecordIndex point(const std::string& thread, const std::string& access) const {
        return calls_.find(parse_name("thread " + thread + ": main > increment: " + access + " x"));
    }

    Pick pick(const std::string& thread, const std::string& access) const {
        return pick_point(calls_, point(thread, access));
    }

    std::vector<OrderingResult> verdicts(const Schedule& schedule) {
        const Resolution resolution = resolve(target_, schedule);
        const baton::Run run = target_.execute(resolution.plan);
        return verify_each(resolution, Trace(run, target_.code()));
    }

    ToyTarget target_;
    baton::Run run_;
    Trace trace_;
    CallTree calls_;
    Draft draft_;
};

TEST_F(Drafts, RefuseWhatCannotHold) {
    draft_.add_constraint(pick("2", "read"), pick("1", "write"));
    const Schedule before = draft_.schedule();
    const auto problem = [&](const Pick& first, const Pick& then) {
        return bad_input_of([&] { draft_.add_constraint(first, then); });
    };

    EXPECT_THAT(problem(pick("2", "read"), pick("1", "write")), HasSubstr("already"));
    EXPECT_THAT(problem(pick("1", "read"), pick("1", "write")), HasSubstr("both accesses"));
    EXPECT_THAT(problem(pick("1", "write"), pick("2", "read")), HasSubstr("cycle"));
    EXPECT_EQ(draft_.schedule(), before);
}

TEST_F(Drafts, UndoEachChange) {
    draft_.add_constraint(pick("2", "read"), pick("1", "write"));
    const Schedule first = draft_.schedule();
    draft_.reverse(0);
    draft_.add_switch(calls_, point("1", "write"), thread_2);
    draft_.remove(1);
    EXPECT_EQ(draft_.schedule().switches.size(), draft_.size());

    for (int step = 0; step < 3; ++step) {
        draft_.undo();
    }
    EXPECT_EQ(draft_.schedule(), first);
}

TEST_F(Drafts, ForgetWhatAnEarlierOrderGave) {
    draft_.refresh({.failure = "assert", .expect = Expectation::Failure});
    draft_.start_with(thread_2);
    EXPECT_EQ(draft_.schedule(), (Schedule{.first = thread_2}));
}

TEST_F(Drafts, HaveAVerdictForEachItem) {
    draft_.add_constraint(pick("2", "read"), pick("1", "write"));
    Schedule schedule = draft_.schedule();
    schedule.constraints.push_back(
        {.first = parse_name("thread 1: main > gone: read x"), .then = pick("2", "write").name});

    EXPECT_THAT(verdicts(schedule), ElementsAre(Field(&OrderingResult::ordering, Ordering::Forced),
                                                Field(&OrderingResult::reason, HasSubstr("gone"))));
}

TEST_F(Drafts, NeedNoRunForPointsThatAreKnown) {
    draft_.add_constraint(pick("2", "read"), pick("1", "write"));
    Resolver resolver(draft_.schedule());
    resolver.take_as_found(
        std::array{trace_[point("2", "read")].hash(), trace_[point("1", "write")].hash()});

    EXPECT_FALSE(resolver.next());
    EXPECT_EQ(resolver.resolution().plan, resolve(target_, draft_.schedule()).plan);
}

} // namespace
} // namespace baton::ui
