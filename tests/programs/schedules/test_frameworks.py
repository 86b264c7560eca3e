"""`baton test` on whole GoogleTest, Catch2 and doctest programs, and on a folder of CTest's."""

import subprocess
import unittest
from pathlib import Path

from harness import BATON, FAILURE, INCONCLUSIVE, CommandTest

BODY = """
#include <atomic>
#include <thread>
static int add_twice(bool is_atomic) {
    std::atomic<int> total{0};
    auto add = [&] { is_atomic ? total++ : total = total + 1; };
    std::thread other(add);
    add();
    other.join();
    return total;
}
"""

GOOGLETEST = "#include <gtest/gtest.h>" + BODY + """
// MORE
TEST(Sum, Alone) { EXPECT_TRUE(true); }
TEST(Sum, Atomic) { EXPECT_EQ(add_twice(true), 2); }
TEST(Sum, Racy) { EXPECT_EQ(add_twice(false), 2); }
TEST(Sum, DISABLED_Later) { FAIL(); }
TEST(Sum, Elsewhere) { add_twice(true); GTEST_SKIP(); }
TEST(SumDeathTest, Aborts) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    add_twice(true);
    EXPECT_DEATH(std::abort(), "");
}
"""

CASES = BODY + """
// MORE
TEST_CASE("alone") { CHECK(true); }
TEST_CASE("atomic; [or] not") { CHECK(add_twice(true) == 2); }
TEST_CASE("racy, é") { CHECK(add_twice(false) == 2); }
"""

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(example C)
enable_testing()
add_executable(check check.c)
file(WRITE ${CMAKE_BINARY_DIR}/there/marker "")
add_test(NAME placed COMMAND check 0 WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/there)
set_tests_properties(placed PROPERTIES ENVIRONMENT "WANTED=1")
add_test(NAME misplaced COMMAND check 0)
add_test(NAME skips COMMAND check 77)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME inverted COMMAND check 1)
set_tests_properties(inverted PROPERTIES WILL_FAIL TRUE)
add_test(NAME script COMMAND sh -c false)
"""

CHECK = """
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    return atoi(words[1]) ?: !getenv("WANTED") || access("marker", F_OK);
}
"""


class Frameworks(CommandTest):
    def build(self, source, *flags, more=""):
        path = self.write("sum.cpp", source.replace("// MORE", more))
        self.baton("c++", path, *flags, "-o", "sum")

    def results(self, *arguments, status=FAILURE):
        return {one["name"]: one for one in self.json("test", *arguments, status=status)["tests"]}

    def check(self, source, flags, more, verdicts, title):
        self.build(source, *flags)
        results = self.results("sum", "--max-runs", 100)
        self.assertEqual({name: one["verdict"] for name, one in results.items()}, verdicts)
        for name, one in results.items():
            self.assertEqual(one["explored"], "lone" not in name and one["verdict"] != "skip")

        [racy] = [one for one in results.values() if one["failure"]]
        self.assertEqual(racy["failure"]["title"], title)

        # The schedule stands in for its test, and a new test above that does not disturb it.
        self.build(source, *flags, more=more)
        results = self.results("sum", "--schedules", "baton-out", "--max-runs", 100)
        self.assertEqual(len(results), len(verdicts) + 1)
        self.assertEqual(results[racy["name"]]["ordering"], "forced")

    def test_googletest(self):
        self.check(GOOGLETEST, ["-lgtest_main", "-lgtest"], "TEST(Sum, New) {}",
                   {"Sum.Alone": "pass", "Sum.Atomic": "pass", "Sum.Racy": "fail",
                    "Sum.DISABLED_Later": "skip", "Sum.Elsewhere": "skip",
                    "SumDeathTest.Aborts": "pass"},
                   "check(add_twice(false) == 2) failed in Sum.Racy")

        self.assertEqual(self.baton("test", "sum", "--list", "--filter", "Sum.A*-*ic").stdout,
                         "sum: Sum.Alone\n")
        self.assertIn("matches Nothing", self.refusal("test", "sum", "--filter", "Nothing"))
        self.assertIn("ok 1 sum: Sum.Alone # no threads",
                      self.baton("test", "sum", "--", "--gtest_filter=Sum.Alone").stdout)
        self.baton("test", "sum", "--", "--gtest_filter=Sum.Misspelt", status=INCONCLUSIVE)

        # A schedule may expect the exit status in place of the check.
        kept = self.folder / "baton-out/failure-1.toml"
        lines = [line for line in kept.read_text().splitlines() if not line.startswith("failure")]
        kept.write_text("\n".join(['expect = "failure"', 'failure = "exit status 1"', *lines]))
        self.baton("test", "sum", "--schedules", "baton-out", "--filter", "*Racy")

    def check_cases(self, head, *flags):
        self.check(head + CASES, flags, 'TEST_CASE("new") {}',
                   {"alone": "pass", "atomic; [or] not": "pass", "racy, é": "fail"},
                   "CHECK( add_twice(false) == 2 ) failed in racy, é")

    def test_doctest(self):
        self.check_cases("#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>")

    def test_catch2(self):
        if Path("/usr/include/catch2/catch_test_macros.hpp").exists():
            self.check_cases("#include <catch2/catch_test_macros.hpp>", "-lCatch2Main", "-lCatch2")
        else:
            main = self.write("main.cpp", "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>")
            subprocess.run(["c++", "-c", main], cwd=self.folder, check=True)
            self.check_cases("#include <catch2/catch.hpp>", "main.o")

    def configure(self, folder, compiler):
        self.write("CMakeLists.txt", PROJECT)
        self.write("check.c", CHECK)
        for words in (["-B", folder, f"-DCMAKE_C_COMPILER={compiler}"], ["--build", folder]):
            subprocess.run(["cmake", *words], cwd=self.folder, check=True, capture_output=True)

    def test_a_folder_of_ctest(self):
        self.configure("build", Path(BATON).with_name("baton-cc"))
        results = self.results("build", "--junit", "junit.xml")
        self.assertEqual({name: one["verdict"] for name, one in results.items()},
                         {"placed": "pass", "misplaced": "fail", "skips": "skip",
                          "inverted": "skip", "script": "skip"})
        self.assertEqual((self.folder / "junit.xml").read_text().count("<skipped "), 3)

    def test_a_folder_that_was_built_without_the_wrappers_is_refused(self):
        self.configure("plain", "cc")
        self.assertIn("CC=baton-cc", self.refusal("test", "plain"))


if __name__ == "__main__":
    unittest.main()
