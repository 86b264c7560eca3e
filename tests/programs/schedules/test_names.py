"""How points are named, and how names, short forms and ids are matched."""

import unittest

from harness import FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest, outputs

LOST_UPDATE = ROOT / "examples/programs/lost-update.c"
STORE = "account->balance = balance + amount;"
BUILDS = [("gcc", "g++", "-O0"), ("clang-22", "clang++-22", "-O2")]

FIELDS = """
    #include <atomic>
    #include <cassert>
    #include <condition_variable>
    #include <mutex>
    #include <thread>
    struct Account { std::mutex mutex; long balance; std::atomic<bool> open; int* note; } one, two;
    std::condition_variable changed;
    [[gnu::noinline]] long work(Account* account, Account& to) {
        long balance = account->balance;
        { std::lock_guard guard(to.mutex); }
        { std::scoped_lock both(to.mutex, account->mutex); }
        std::unique_lock lock{account->mutex};
        changed.wait_for(lock, std::chrono::seconds(0));
        if (!account->open) account->open.store(true);
        assert(to.balance == 0);
        delete account->note;
        return balance;
    }
    int main() {
        one.note = new int;
        std::thread([] { two.balance = work(&one, two); }).join();
    }
"""

LOOP = """
    #include <pthread.h>
    #include <stdio.h>
    volatile int count;
    static inline void add(int step) { if (step) count = count + step; }
    void *many(void *unused) {
        add(0);
        for (volatile int step = 1; step <= 4; step++) add(step);
        return unused;
    }
    void *look(void *unused) { printf("%d", count); return unused; }
    int main(void) {
        pthread_t one, two;
        pthread_create(&one, NULL, many, NULL);
        pthread_create(&two, NULL, look, NULL);
        return pthread_join(one, NULL) + pthread_join(two, NULL);
    }
"""

GOOGLE_TEST = """
    #include <gtest/gtest.h>
    #include <thread>
    int count;
    void add() {
        int old = count;
        count = old + 1;
    }
    #ifdef MORE
    TEST(Counter, Other) { std::thread(add).join(); }
    #endif
    TEST(Counter, Race) {
        count = 0;
        std::thread one(add), two(add);
        one.join();
        two.join();
        EXPECT_EQ(count, 2);
    }
"""


class Fields(CommandTest):
    def test_are_the_same_for_gcc_and_clang(self):
        source = self.write("fields.cpp", FIELDS)
        expected = [
            "read account->balance", "lock to.mutex", "unlock to.mutex", "lock to.mutex #2",
            "lock account->mutex", "lock account->mutex #2", "read account->open",
            "write account->open", "read to.balance", "read account->note", "free account->note"]

        for _, cxx, level in BUILDS:
            run = self.json("trace", "--all", source, f"--cflag={level}", env={"BATON_CXX": cxx})
            names = {point["name"] for point in run["points"]}
            for access in expected:
                self.assertIn(f"thread 2: main::{{lambda}} > work: {access}", names, cxx)


class OtherBuilds(CommandTest):
    def setUp(self):
        super().setUp()
        self.original = LOST_UPDATE.read_text()
        self.schedule = self.json("explore", LOST_UPDATE, status=FAILURE)["failures"][0]["schedule"]

    def replay_after(self, *edits, status=FAILURE):
        text = self.original
        for old, new in edits:
            self.assertIn(old, text)
            text = text.replace(old, new)
        source = self.write(LOST_UPDATE.name, text)
        return self.json("replay", source, "--cflag=-O0", "--schedule", self.schedule,
                         status=status)

    def assert_inexact(self, result, remark):
        self.assertEqual(result["ordering"], "forced")
        self.assertRegex("\n".join(result["inexact"]), remark)

    def test_no_path_of_this_machine_is_saved(self):
        self.assertIn('location = "lost-update.c:17"', (self.folder / self.schedule).read_text())

    def test_a_call_added_to_the_path(self):
        wrapper = "static void pay(void *a) { deposit(a, 50); }\nstatic void *teller("
        result = self.replay_after(("deposit(account, 50)", "pay(account)"),
                                   ("static void *teller(", wrapper))
        self.assert_inexact(result, "teller > pay > deposit: write")

    def test_an_access_moved_into_a_helper(self):
        helper = "static void set(struct account *a, int n) { a->balance = n; }\n"
        result = self.replay_after((STORE, "set(account, balance + amount);"),
                                   ("static void deposit", helper + "static void deposit"))
        self.assert_inexact(result, "deposit > set: write a->balance")

    def test_a_like_access_added_before_it_is_not_taken_for_it(self):
        result = self.replay_after(("int balance =", "account->balance |= 0;\nint balance ="))
        self.assert_inexact(result, "taken to be .*write account->balance #2")

    def test_an_edited_statement(self):
        result = self.replay_after((STORE, "account->balance = amount + balance;"))
        self.assert_inexact(result, r"is now in `account->balance = amount \+ balance`")

    def test_two_candidates_are_stale(self):
        result = self.replay_after((STORE, "account->balance = balance;\n"
                                           "account->balance += amount;"), status=INCONCLUSIVE)
        self.assertEqual(result["ordering"], "stale")
        self.assertIn("fits 2 points", result["ordering_reason"])

    def test_a_program_without_its_source(self):
        source = self.write(LOST_UPDATE.name, self.original)
        self.baton("cc", "-O2", source, "-o", "lost-update")
        source.unlink()

        text = self.baton("replay", "./lost-update", "--schedule", self.schedule, status=FAILURE)
        self.assertRegex(text.stdout, "was forced.\nInexact: .* at lost-update.c:17")

    def test_another_test_needs_an_option(self):
        replay = ["replay", self.write("bank.c", self.original), "--schedule", self.schedule]
        self.assertRegex(self.refusal(*replay), r"toml:2: .* made for lost-update.c")
        self.baton(*replay, "--any-test", status=FAILURE)


class Inlining(CommandTest):
    def test_a_turn_of_a_loop_stays_the_same_turn(self):
        source = self.write("loop.c", LOOP)
        for (made, _, made_level), (used, _, used_level) in [BUILDS, BUILDS[::-1]]:
            self.baton("replay", source, f"--cflag={made_level}", "--save", "loop.toml",
                       "--before", "look: count", "add: write count #3", env={"BATON_CC": made})
            result = self.json("replay", source, f"--cflag={used_level}", "--schedule", "loop.toml",
                               env={"BATON_CC": used})
            self.assertEqual((result["ordering"], outputs(result)), ("forced", {"3"}))
            self.assertEqual(len(result["inexact"]), 1)


class GoogleTest(CommandTest):
    def test_another_test_in_the_binary(self):
        test = [self.write("counter.cpp", GOOGLE_TEST), "--cflag=-lgtest_main", "--cflag=-lgtest"]
        [failure] = self.json("explore", *test, status=FAILURE)["failures"]

        again = self.json("replay", *test, "--cflag=-DMORE", "--schedule", failure["schedule"],
                          status=FAILURE)
        self.assertEqual(again["ordering"], "forced")
        self.assertEqual(again["inexact"], ["thread 2 is now thread 3", "thread 3 is now thread 4"])


class Before(CommandTest):
    def before(self, *points):
        pairs = zip(points[::2], points[1::2])
        return [LOST_UPDATE, *(word for pair in pairs for word in ("--before", *pair))]

    def test_short_forms_prove_a_suspect_and_are_saved_in_full(self):
        order = self.before("thread 3: deposit: read balance", "lost-update.c:17",
                            "thread 2: lost-update.c:15", "deposit write balance")
        result = self.json("replay", *order, "--save", "race.toml", status=FAILURE)
        self.assertEqual((result["ordering"], result["inexact"]), ("forced", []))
        self.assertIn('then = "thread 2: teller > deposit: write account->balance"',
                      (self.folder / "race.toml").read_text())

        again = self.json("replay", LOST_UPDATE, "--schedule", "race.toml", status=FAILURE)
        self.assertEqual((again["ordering"], again["inexact"]), ("forced", []))

    def test_ids(self):
        ids = {point["name"]: point["id"] for point in self.json("trace", LOST_UPDATE)["points"]}
        read = ids["thread 3: teller > deposit: read account->balance"]
        write = ids["thread 2: teller > deposit: write account->balance"]

        result = self.json("replay", *self.before(read, write), "--out", "out", status=FAILURE)
        self.baton("replay", LOST_UPDATE, "--schedule", result["failures"][0]["schedule"],
                   status=FAILURE)
        self.assertIn("not the id of a point", self.refusal("replay", *self.before(read, 99999)))

    def test_a_first_point_that_exists_only_while_the_other_waits(self):
        path = self.write("claim.c", """
            #include <pthread.h>
            static volatile int claimed, owners;
            static void *claim(void *unused) {
                if (!claimed) {
                    owners++;
                    claimed = 1;
                }
                return unused;
            }
            int main(void) {
                pthread_t other;
                pthread_create(&other, NULL, claim, NULL);
                claim(NULL);
                pthread_join(other, NULL);
                return owners - 1;
            }
        """)
        result = self.json("replay", path, "--before", "thread 2: claim: write owners",
                           "thread 1: claim: write claimed", status=FAILURE)
        self.assertEqual(result["ordering"], "forced")

    def test_a_harmless_order_passes(self):
        order = self.before("thread 3: deposit: write", "deposit: read")
        self.assertEqual(self.json("replay", *order, status=PASS)["ordering"], "forced")

    def test_a_failure_between_the_points_is_forced(self):
        test = ROOT / "examples/programs/one-hour-timeout.cpp"
        result = self.json("replay", test, "--before", "wait_for_reason: read reason",
                           "set_reason: lock", status=FAILURE)
        self.assertEqual(result["ordering"], "forced")

    def test_an_unclear_one_lists_the_candidates(self):
        order = self.before("deposit: balance", "thread 2: deposit: read")
        message = self.refusal("replay", *order)
        self.assertRegex(message, "fits 2 points: .*read account->balance.*write account->balance")

    def test_one_that_is_not_there_is_stale(self):
        order = self.before("thread 3: deposit: read", "lost-update.c:16")
        result = self.json("replay", *order, "--save", "race.toml", status=INCONCLUSIVE)
        self.assertRegex(result["ordering_reason"], "nearest: .*lost-update.c:17")
        self.assertFalse((self.folder / "race.toml").exists())

    def test_a_cycle_through_each_thread_is_refused(self):
        order = self.before("thread 3: deposit: write", "thread 2: deposit: read",
                            "thread 2: deposit: write", "thread 3: deposit: read")
        self.assertIn("form a cycle", self.refusal("replay", *order))


if __name__ == "__main__":
    unittest.main()
