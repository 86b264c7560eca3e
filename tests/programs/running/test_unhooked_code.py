"""Inline assembly, prebuilt libraries, and accesses for which the compiler calls no hook."""

import subprocess
import unittest

from harness import FAILURE
from test_system_calls import ProgramTest

EXCHANGE = """
static long exchange(volatile long *word, long value) {
    __asm__ volatile("xchgq %0, %1" : "+r"(value), "+m"(*word) : : "memory");
    return value;
}
"""

# Its unlock is a plain store, which has no trap.
SPIN_LOCK = """
#include <stdatomic.h>
static atomic_int busy;
void take(void) { while (atomic_exchange(&busy, 1)) while (busy) __builtin_ia32_pause(); }
void give(void) { atomic_store_explicit(&busy, 0, memory_order_release); }
"""

CXX = """
#include <cassert>
#include <iostream>
#include <list>
#include <map>
#include <sstream>
#include <string>
#include <thread>
%s;
int main() {
    auto work = [] { %s; };
    std::thread other(work);
    work();
    other.join();
    %s;
}
"""

OPENMP = """
#include <assert.h>
int main(void) {
    int squares[4], sum = 0;
#pragma omp parallel for num_threads(2)
    for (int n = 0; n < 4; n++) squares[n] = n * n;
#pragma omp parallel for num_threads(2) %s
    for (int n = 0; n < 4; n++) sum += squares[3 - n];
    assert(sum == 14);
}
"""


class Assembly(ProgramTest):
    def test_a_spin_lock_keeps_control_and_makes_no_race(self):
        for unlock in ("exchange(&busy, 0)", '__asm__ volatile("" ::: "memory"); busy = 0'):
            add = f"while (exchange(&busy, 1)) while (busy) continue; total++; {unlock}"
            self.covered(self.program(EXCHANGE + "volatile long busy, total;", main=add, other=add,
                                      after="assert(total == 2)"), "--preemptions", 2)

    def test_a_race_beside_it_is_still_found(self):
        add = "total = 1; exchange(&busy, 1)"
        self.found(self.program(EXCHANGE + "volatile long busy, total;", main=add, other=add),
                   "data-race")

    def test_an_exchange_is_a_point(self):
        self.found(self.program(EXCHANGE + "volatile long current;",
                                "current = (long)calloc(1, 4)",
                                "free((void *)exchange(&current, (long)calloc(1, 4)))",
                                "assert(*(int *)current == 0)"), "use-after-free")

    def test_the_time_stamp_counter_repeats(self):
        path = self.program(main='printf("%llu", __builtin_ia32_rdtsc())')
        self.assertEqual(len(self.covered(path) | self.covered(path)), 1)

    def test_an_invalid_instruction_of_the_program_is_its_own(self):
        self.assertIn("SIGILL", self.found(self.program(EXCHANGE, main="__builtin_trap()"),
                                           "signal")["title"])
        path = self.program("static void leave(int signal) { puts(\"caught\"); exit(0); }",
                            "signal(SIGILL, leave)", "__builtin_trap()")
        self.assertEqual(self.covered(path), {"caught"})

    def test_a_child_has_no_traps(self):
        self.json("explore", self.program(EXCHANGE + "volatile long word;", main="""
            int status;
            if (!fork()) { signal(SIGILL, SIG_DFL); _exit(exchange(&word, 1)); }
            wait(&status);
            assert(status == 0)"""))


class LeftOutByTheCompiler(ProgramTest):
    def lose_update(self, top, add, total):
        return self.program(top, main=add, other=add, after=f"assert({total} == 2)")

    def test_a_function_that_is_not_to_be_sanitized(self):
        top = "int total; __attribute__((no_sanitize_thread, noinline)) void add() { total++; }"
        self.found(self.lose_update(top, "add()", "total"), "assert")
        self.covered(self.program(top, main="add()", other="add()"))

    def test_a_struct_that_is_passed_by_value(self):
        for words in (4, 100):
            self.found(self.lose_update(f"""
                struct row {{ long words[{words}]; }} shared;
                __attribute__((noipa)) struct row add(struct row row) {{
                    row.words[0]++;
                    return row;
                }}""", "shared = add(shared)", "shared.words[0]"), "assert")

    def test_a_long_double_under_clang(self):
        path = self.lose_update("long double total;", "total += 1", "total")
        result = self.json("explore", path, env={"BATON_CC": "clang-22"}, status=FAILURE)
        self.assertEqual(result["failures"][0]["kind"], "assert")

    def test_one_that_runs_too_often_is_a_loss(self):
        path = self.program("""
            static volatile long total;
            __attribute__((no_sanitize_thread, noinline)) void add(void) { total++; }""",
                            main="for (int n = 0; n < 10000000; n++) add()")
        result = self.json("explore", path, "--max-runs", 1)
        self.assertGreater(result["losses"]["unhooked_instructions"], 0)
        self.assertIn("too often to be followed in add", "".join(result["warnings"]))

    def test_strings_and_streams(self):
        self.found(self.write("string.cpp", CXX % ("std::string text", 'text += "a"',
                                                   "assert(text.size() == 2)")), "assert")
        self.found(self.write("stream.cpp", CXX % ("std::ostringstream text", "text << 1", "")),
                   "data-race")
        self.covered(self.write("own.cpp", CXX % (
            "", "std::ostringstream text; text << 1; std::cout << text.str()", "")))

    def test_a_standard_stream_that_has_been_redirected(self):
        self.found(self.write("program.cpp", CXX % (
            "std::stringbuf text; auto old = std::cout.rdbuf(&text)", "std::cout << 1 << 2",
            'std::cout.rdbuf(old); assert(text.str() == "1212")')), "assert")

    def test_the_links_of_lists_and_maps(self):
        top = "%s; const auto first = std::this_thread::get_id()"
        work = "if (std::this_thread::get_id() == first) %s; else %s"
        for container, look, change in [
                ("std::list<int> all", "std::cout << all.empty()", "all.push_back(1)"),
                ("std::list<int> all{1, 2}", "std::cout << all.front()",
                 "all.splice(all.end(), all, all.begin())"),
                ("std::map<int, int> all", "std::cout << all.count(1)", "all[1]"),
                ("std::map<int, int> all{{1, 1}}; auto next = all.begin()",
                 "std::cout << (++next == all.end())", "all[2]")]:
            with self.subTest(change):
                self.found(self.write("program.cpp", CXX % (
                    top % container, work % (look, change), "")), "data-race")

    def test_races_that_the_program_calls_intended(self):
        top = """int word;
                 void AnnotateBenignRaceSized(char *, int, void *, long, char *);
                 void AnnotateIgnoreWritesBegin(char *, int), AnnotateIgnoreWritesEnd(char *, int);
              """
        ignored = "AnnotateIgnoreWritesBegin(0, 0); word = 1; AnnotateIgnoreWritesEnd(0, 0)"
        self.covered(self.program(top, "AnnotateBenignRaceSized(0, 0, &word, 4, 0)", "word = 1",
                                  "word = 2"))
        self.covered(self.program(top, main=ignored, other="word = 2"))
        self.found(self.program(top, main=ignored + "; word = 3", other="word = 2"), "data-race")


class PrebuiltLibraries(ProgramTest):
    def setUp(self):
        super().setUp()
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-s", self.write("lock.c", SPIN_LOCK),
                        "-o", self.folder / "liblock.so"], check=True)

    def linked(self, add):
        path = self.program("void take(void), give(void); volatile int total;", main=add, other=add,
                            after="assert(total == 2)")
        self.baton("cc", path, "-L.", "-llock", "-Wl,-rpath,$ORIGIN", "-o", "program")
        return "./program"

    def test_its_lock_excludes_and_the_bound_names_it(self):
        result = self.json("explore", self.linked("take(); total++; give()"), "--preemptions", 2)
        self.assertEqual((result["complete"], result["warnings"]), (True, []))
        self.assertIn("the plain accesses of liblock.so race with nothing", result["bound"])

    def test_a_static_one_is_treated_alike(self):
        subprocess.run(["cc", "-O2", "-c", "lock.c"], check=True, cwd=self.folder)
        add = "take(); total++; give()"
        self.baton("cc", self.program("void take(void), give(void); int total;", "", add, add),
                   "lock.o", "-o", "static")
        result = self.json("explore", "./static", "--preemptions", 2)
        self.assertEqual((result["complete"], result["warnings"]), (True, []))
        self.assertIn("the plain accesses of the library with take race", result["bound"])

    def test_a_thread_can_be_stopped_inside_it(self):
        self.found(self.linked("take(); int old = total; give(); take(); total = old + 1; give()"),
                   "assert")

    def test_one_that_is_loaded_later(self):
        add = "take(); total++; give()"
        load = """void *library = dlopen("./liblock.so", RTLD_NOW);
                  take = dlsym(library, "take"), give = dlsym(library, "give");
                  sem_post(&loaded);"""
        self.covered(self.program(
            "#include <dlfcn.h>\nvoid (*take)(void), (*give)(void); int total; sem_t loaded;",
            main=load + add, other="sem_wait(&loaded);" + add), "--preemptions", 2)

    def test_an_allocator_with_operators_of_its_own(self):
        link = "--cflag=-Wl,--no-as-needed,-ljemalloc"
        self.found(self.write("program.cpp", CXX % (
            "static int *volatile block = new int", "delete block", "")), "double-free", link)
        self.covered(self.write("program.cpp", CXX % (
            "#include <unistd.h>\nstatic int *volatile block",
            "delete new std::string(99, 'x'); if (!fork()) _exit(!new int)", "")),
            link, "--preemptions", 1)

    def test_openmp(self):
        result = self.json("explore", self.write("sum.c", OPENMP % "reduction(+ : sum)"),
                           "--cflag=-fopenmp", "--preemptions", 1)
        self.assertEqual((result["complete"], result["races"]), (True, []))
        self.baton("cc", "-fopenmp", self.write("racy.c", OPENMP % ""), "-o", "racy")
        self.found("./racy", "assert")


if __name__ == "__main__":
    unittest.main()
