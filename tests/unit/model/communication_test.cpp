#include "model/communication.h"

#include "fixtures/run_builder.h"

#include <gtest/gtest.h>
#include <random>

namespace baton {
namespace {

using Indices = std::vector<RecordIndex>;

constexpr uint64_t word = 0x5000;
constexpr uint64_t lock_a = 0x9000;
constexpr uint64_t lock_b = 0x9100;

Indices communicating(const RunBuilder& run, Housekeeping housekeeping = Housekeeping::Hide) {
    Indices indices;
    for (const CommunicationPoint& point : find_communication(run.trace(), housekeeping)) {
        indices.push_back(point.point);
    }
    return indices;
}

CommunicationPoint at(const RunBuilder& run, RecordIndex index) {
    for (const CommunicationPoint& point : find_communication(run.trace(), Housekeeping::Show)) {
        if (point.point == index) {
            return point;
        }
    }

    ADD_FAILURE() << "record " << index << " does not communicate";
    return {};
}

bool conflict(baton_record_kind first_kind, const Access& first, baton_record_kind second_kind,
              const Access& second) {
    RunBuilder run;
    run.add(first_kind, first);
    run.thread(2);
    run.add(second_kind, second);
    return communicating(run).size() == 2;
}

TEST(Communication, NeedsAWriteOrAFree) {
    EXPECT_TRUE(conflict(BATON_WRITE, {}, BATON_READ, {}));
    EXPECT_TRUE(conflict(BATON_READ, {}, BATON_WRITE, {}));
    EXPECT_TRUE(conflict(BATON_WRITE, {}, BATON_WRITE, {}));
    EXPECT_TRUE(conflict(BATON_READ, {}, BATON_FREE, {}));
    EXPECT_TRUE(conflict(BATON_FREE, {}, BATON_FREE, {}));
    EXPECT_FALSE(conflict(BATON_READ, {}, BATON_READ, {}));
}

TEST(Communication, NeedsTwoContexts) {
    RunBuilder run;
    run.write();
    run.read();
    run.thread(2);
    run.write({.address = word + 8});

    EXPECT_EQ(communicating(run), Indices());
}

TEST(Communication, GoesByBytes) {
    const auto overlap = [](uint64_t address, uint32_t size) {
        return conflict(BATON_WRITE, {.address = word, .size = 4}, BATON_READ,
                        {.address = address, .size = size});
    };

    EXPECT_TRUE(overlap(word + 3, 1));
    EXPECT_TRUE(overlap(word - 3, 4));
    EXPECT_TRUE(overlap(word - 10000, 20000));
    EXPECT_FALSE(overlap(word + 4, 4));
    EXPECT_FALSE(overlap(word - 4, 4));
    EXPECT_FALSE(overlap(word, 0));
}

TEST(Communication, AnAccessMayRunOffTheEndOfMemory) {
    EXPECT_TRUE(conflict(BATON_WRITE, {.address = UINT64_MAX - 3, .size = 64}, BATON_READ,
                         {.address = UINT64_MAX, .size = 1}));
}

TEST(Communication, ALateUseMeetsItsFreeButNotTheNextObjectThere) {
    const Access object = {.address = word, .size = 64};
    RunBuilder run;
    run.add(BATON_ALLOCATE, object);
    const RecordIndex free = run.add(BATON_FREE, object);

    run.thread(2);
    const RecordIndex use = run.read({.address = word + 40});
    run.add(BATON_ALLOCATE, object);
    run.write({.address = word + 40});

    EXPECT_EQ(communicating(run), (Indices{free, use}));
    EXPECT_EQ(at(run, use).predecessor, free);
}

TEST(Communication, LockCallsConflictWhereTheirOrderMatters) {
    const Access shared = {.flags = BATON_SHARED};
    const Access inside = {.flags = BATON_INSIDE_LOCK};

    EXPECT_TRUE(conflict(BATON_LOCK, {}, BATON_LOCK, {}));
    EXPECT_TRUE(conflict(BATON_LOCK, {}, BATON_LOCK, shared));
    EXPECT_TRUE(conflict(BATON_UNLOCK, {}, BATON_LOCK, {.flags = BATON_TRY}));
    EXPECT_TRUE(conflict(BATON_FREE, {}, BATON_WRITE, inside));
    EXPECT_FALSE(conflict(BATON_LOCK, shared, BATON_LOCK, shared));
    EXPECT_FALSE(conflict(BATON_WRITE, inside, BATON_WRITE, inside));
}

CommunicationPoint write_under(uint64_t first_lock, uint64_t second_lock, uint16_t first_flags,
                               uint16_t second_flags) {
    RunBuilder run;
    run.lock(first_lock, first_flags);
    const RecordIndex write = run.write();
    run.unlock(first_lock);

    run.thread(2);
    run.lock(second_lock, second_flags);
    run.read();
    run.unlock(second_lock);
    return at(run, write);
}

TEST(Protection, ALockProtectsOnlyIfItKeepsBothApart) {
    EXPECT_EQ(write_under(lock_a, lock_a, 0, 0).protection, Protection::CommonLock);
    EXPECT_EQ(write_under(lock_a, lock_a, 0, 0).lock, lock_a);
    EXPECT_EQ(write_under(lock_a, lock_a, 0, BATON_SHARED).protection, Protection::CommonLock);
    EXPECT_EQ(write_under(lock_a, lock_b, 0, 0).protection, Protection::Unprotected);
    EXPECT_EQ(write_under(lock_a, lock_a, BATON_SHARED, BATON_SHARED).protection,
              Protection::Unprotected);
}

TEST(Protection, IsTheWeakestAmongAPointsConflicts) {
    RunBuilder run;
    const RecordIndex lock = run.lock(lock_a);
    const RecordIndex write = run.write();
    run.unlock(lock_a);

    run.thread(2);
    run.lock(lock_a);
    const RecordIndex locked_read = run.read();
    run.unlock(lock_a);
    run.read();

    EXPECT_EQ(at(run, lock).protection, Protection::Synchronisation);
    EXPECT_EQ(at(run, locked_read).protection, Protection::CommonLock);
    EXPECT_EQ(at(run, write).protection, Protection::Unprotected);
    EXPECT_EQ(at(run, write).lock, 0);
}

TEST(Protection, AtomicNeedsBothSidesToBe) {
    const auto against_an_atomic = [](const Access& access) {
        RunBuilder run;
        const RecordIndex write = run.write({.flags = BATON_ATOMIC});
        run.thread(2);
        run.read(access);
        return at(run, write).protection;
    };

    EXPECT_EQ(against_an_atomic({.flags = BATON_ATOMIC}), Protection::Atomic);
    EXPECT_EQ(against_an_atomic({.flags = BATON_ANNOUNCED, .inlined = "atomic_read"}),
              Protection::Atomic);
    EXPECT_EQ(against_an_atomic({.flags = BATON_ANNOUNCED}), Protection::Unprotected);
    EXPECT_EQ(against_an_atomic({}), Protection::Unprotected);
}

TEST(Housekeeping, IsHiddenWithAllThatItCallsUnlessAskedFor) {
    RunBuilder run;
    const RecordIndex inlined = run.write({.inlined = "housekeeping_stats"});
    run.enter("housekeeping_rcu");
    run.enter("list_add");
    const RecordIndex nested = run.write();
    run.leave();
    run.leave();
    const RecordIndex after = run.write({.address = word + 8});

    run.thread(2);
    const RecordIndex read = run.read({.size = 16});

    EXPECT_EQ(communicating(run), (Indices{after, read}));
    EXPECT_EQ(communicating(run, Housekeeping::Show), (Indices{inlined, nested, after, read}));
}

TEST(Housekeeping, NeverHidesAFree) {
    EXPECT_TRUE(conflict(BATON_FREE, {.inlined = "housekeeping_slab"}, BATON_READ, {}));
}

TEST(Conflicts, OnlyTheLaterIterationsOfTheLoopThatSpinsAreRepeats) {
    RunBuilder run;
    for (int count = 0; count < 5; ++count) {
        run.read({.address = word + 16});
    }
    Indices expected;
    for (int count = 0; count < 10; ++count) {
        const Indices iteration = {run.read(), run.read({.address = word + 8})};
        expected.insert(expected.end(), iteration.begin() + (count < 2 ? 2 : 0), iteration.end());
    }
    run.hand_over(BATON_REASON_SPIN, 2);
    run.thread(2);
    run.write({.size = 24});

    const Trace trace = run.trace();
    Indices repeats;
    for (const Event& event : trace.conflicts().all()) {
        EXPECT_NE(event.contested, event.repeats);
        if (event.repeats) {
            repeats.push_back(event.record);
        }
    }
    EXPECT_EQ(repeats, expected);
    EXPECT_EQ(trace.communication().size(), 26);
}

TEST(Communication, IsFoundUnderThousandsOfDifferentLocks) {
    RunBuilder run;
    Indices writes;
    for (uint64_t number = 0; number < 5000; ++number) {
        run.lock(lock_a + 8 * number);
        writes.push_back(run.write());
        run.unlock(lock_a + 8 * number);
    }
    run.thread(2);
    writes.push_back(run.read());

    EXPECT_EQ(communicating(run), writes);
    EXPECT_EQ(at(run, writes.front()).protection, Protection::Unprotected);
    EXPECT_EQ(at(run, writes.back()).predecessor, writes[4999]);
}

/// Accesses of any alignment and objects of whole words, around the edge between two pages.
void add_random_records(RunBuilder& run, std::mt19937& random) {
    constexpr uint64_t first_byte = word - 48;

    for (int step = 0; step < 30; ++step) {
        run.thread(1 + random() % 3);
        const uint64_t choice = random() % 10;
        const uint64_t offset = random() % 96;
        const auto size = static_cast<uint32_t>(1 + random() % 12);

        if (choice < 8) {
            run.add(choice < 5 ? BATON_READ : BATON_WRITE,
                    {.address = first_byte + offset, .size = size});
        } else {
            run.add(choice == 8 ? BATON_ALLOCATE : BATON_FREE,
                    {.address = first_byte + offset / 8 * 8, .size = (1 + size % 4) * 8});
        }
    }
}

RecordIndex allocation_of(const Trace& trace, uint64_t byte, RecordIndex when) {
    for (RecordIndex index = when; index-- > 0;) {
        if (trace[index].is(RecordKind::Allocate) && trace[index].covers(byte)) {
            return index;
        }
    }
    return no_record;
}

bool conflict_by_definition(const Trace& trace, RecordIndex one, RecordIndex other) {
    const Record& first = trace[one];
    const Record& second = trace[other];
    if (!first.is_point() || !second.is_point() || first.context() == second.context() ||
        (first.is(RecordKind::Read) && second.is(RecordKind::Read))) {
        return false;
    }

    for (uint64_t byte = first.address(); first.covers(byte); ++byte) {
        if (second.covers(byte) &&
            allocation_of(trace, byte, one) == allocation_of(trace, byte, other)) {
            return true;
        }
    }
    return false;
}

Indices partners_by_definition(const Trace& trace, RecordIndex point) {
    Indices partners;
    for (RecordIndex other = 0; other < trace.size(); ++other) {
        if (conflict_by_definition(trace, point, other)) {
            partners.push_back(other);
        }
    }
    return partners;
}

std::vector<CommunicationPoint> compare_every_pair(const Trace& trace) {
    std::vector<CommunicationPoint> points;
    for (RecordIndex one = 0; one < trace.size(); ++one) {
        CommunicationPoint point = {.point = one};
        for (const RecordIndex other : partners_by_definition(trace, one)) {
            point.partners.set(index_of(trace[other].context()));
            point.predecessor = other < one ? other : point.predecessor;
        }

        if (point.partners.any()) {
            points.push_back(point);
        }
    }
    return points;
}

TEST(Communication, AgreesWithComparingEveryPair) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        RunBuilder run(3);
        add_random_records(run, random);

        const Trace trace = run.trace();
        const std::span<const CommunicationPoint> found = trace.communication();
        const std::vector<CommunicationPoint> expected = compare_every_pair(trace);

        ASSERT_EQ(found.size(), expected.size());
        for (size_t index = 0; index < found.size(); ++index) {
            ASSERT_EQ(found[index].point, expected[index].point);
            ASSERT_EQ(found[index].partners, expected[index].partners);
            ASSERT_EQ(found[index].predecessor, expected[index].predecessor);
            ASSERT_EQ(find_partners(trace, found[index].point),
                      partners_by_definition(trace, found[index].point));
        }
    }
}

} // namespace
} // namespace baton
