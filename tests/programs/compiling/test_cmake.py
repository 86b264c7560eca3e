"""A project that uses find_package(baton), with its own compiler, CTest and GoogleTest."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BATON, FAILURE, ROOT, CommandTest

BUILD = Path(BATON).parent

C_PROJECT = """
    cmake_minimum_required(VERSION 3.21)
    project(bank C)
    find_package(baton 0.1 REQUIRED)
    enable_testing()

    add_library(account SHARED account.c)
    baton_instrument(account)
    add_executable(bank bank.c)
    target_link_libraries(bank account)
    baton_add_test(NAME two-tellers COMMAND bank "50 coins" SCHEDULES kept)
    baton_add_test(NAME from-source COMMAND lost-notify.c OPTIONS --max-runs 100)

    add_executable(plain bank.c account.c)
    target_link_libraries(plain baton::header)
"""

ACCOUNT = """
    int balance;

    void deposit(int amount)
    {
        balance += amount;
    }
"""

BANK = """
    #include <baton.h>
    #include <pthread.h>

    extern int balance;
    void deposit(int amount);

    static void *teller(void *amount)
    {
        deposit(atoi(amount));
        return NULL;
    }

    int main(int count, char **words)
    {
        pthread_t other;

        pthread_create(&other, NULL, teller, words[count - 1]);
        teller(words[count - 1]);
        pthread_join(other, NULL);
        BATON_CHECK(balance == 100, "it is %d", balance);
        return 0;
    }
"""

GTEST_PROJECT = """
    cmake_minimum_required(VERSION 3.21)
    project(counter CXX)
    find_package(baton REQUIRED)
    find_package(GTest REQUIRED)
    enable_testing()

    add_executable(counter_test counter_test.cpp)
    target_link_libraries(counter_test GTest::gtest_main)
    baton_discover_tests(counter_test FILTER "Race*" PREFIX baton. SCHEDULES kept)
"""

GTEST = """
    #include <gtest/gtest.h>
    #include <thread>

    int total;

    void add() {
        total += 1;
    }

    // MORE

    TEST(Race, NAME) {
        std::thread other(add);
        add();
        other.join();
        EXPECT_EQ(total, 2);
    }

    TEST(Plain, HasOneThread) {}
"""

MORE = """
    TEST(Race, Added) {
        add();
        std::thread(add).join();
    }

    TEST(Race, DISABLED_Later) {}
"""


class Package(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "kept").mkdir()

    def call(self, *words, fails=False):
        done = subprocess.run(
            list(map(str, words)),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode != 0, fails, done.stdout)
        return done.stdout

    def build(self, prefix, *options):
        self.call("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
        self.call("cmake", "--build", "build")

    def ctest(self, *options, fails):
        return self.call("ctest", "--test-dir", "build", "-V", *options, fails=fails)

    def check_c_project(self, prefix, *options):
        self.write("CMakeLists.txt", C_PROJECT)
        self.write("account.c", ACCOUNT)
        self.write("bank.c", BANK)
        shutil.copy(ROOT / "examples/programs/lost-notify.c", self.folder)
        self.build(prefix, *options)
        self.call("build/plain", "50")

        output = self.ctest(fails=True)
        self.assertEqual(re.findall(r"not ok 1 .*/(\S+) # explored", output),
                         ["bank", "lost-notify.c"])

        saved = re.search(r"Schedule: (\S+)", output)[1]
        shutil.copy(self.folder / "build" / saved, self.folder / "kept/lost.toml")
        self.assertIn("lost.toml # forced, failed", self.ctest("-R", "tellers", fails=True))

        atomic = "__atomic_fetch_add(&balance, amount, __ATOMIC_SEQ_CST)"
        self.write("account.c", ACCOUNT.replace("balance += amount", atomic))
        self.call("cmake", "--build", "build")
        self.assertRegex(self.ctest("-R", "tellers", fails=False), r"lost.toml # \w+, explored")

    def test_from_the_build_folder_with_gcc_and_a_launcher(self):
        self.check_c_project(BUILD, "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_C_COMPILER_LAUNCHER=env")

    def test_installed_and_moved_with_clang(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "installed")
        prefix = (self.folder / "installed").rename(self.folder / "moved")
        options = ["-GNinja", "-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_BUILD_TYPE=Release"]
        self.check_c_project(prefix, *options)

    def test_with_the_wrapper_as_the_compiler(self):
        self.check_c_project(BUILD, f"-DCMAKE_C_COMPILER={BUILD}/baton-cc")

    def test_googletest(self):
        self.write("CMakeLists.txt", GTEST_PROJECT)
        self.write("counter_test.cpp", GTEST.replace("NAME", "Adds"))
        self.build(BUILD, "-GNinja")

        test = ["build/counter_test", "--out", "kept", "--", "--gtest_filter=Race.Adds"]
        self.json("explore", *test, status=FAILURE)
        for outcome in self.folder.glob("kept/outcome-*"):
            outcome.unlink()

        self.write("counter_test.cpp", GTEST.replace("NAME", "Adds").replace("// MORE", MORE))
        self.call("cmake", "--build", "build")
        output = self.ctest(fails=True)
        self.assertIn("counter_test: Race.Adds: failure-1.toml # forced, failed", output)
        self.assertRegex(output, r"baton.Race.Added \.* +Passed")
        self.assertRegex(output, r"baton.Race.DISABLED_Later \(Disabled\)")
        self.assertNotIn("HasOneThread", output)

        # The schedule of a test that is gone does not drop out.
        kept = self.folder / "kept/failure-1.toml"
        kept.write_text(kept.read_text().replace("Race.Adds", "Race.Gone"))
        self.assertRegex(self.ctest("-R", "Gone", fails=True), r"# stale, .*inconclusive")


if __name__ == "__main__":
    unittest.main()
