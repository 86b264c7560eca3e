"""baton cc and baton c++ in the place of a compiler, and what they build run without Baton."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BAD_INPUT, BATON, PASS, CommandTest, files_under

CC = str(Path(BATON).with_name("baton-cc"))
CXX = str(Path(BATON).with_name("baton-c++"))

COUNTER = """
    #include <pthread.h>

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int counter;

    __attribute__((visibility("default"))) int count(void)
    {
        pthread_mutex_lock(&lock);
        int value = ++counter;
        pthread_mutex_unlock(&lock);
        return value;
    }
"""

MAIN = """
    #include <pthread.h>
    #include <stdio.h>

    int count(void);

    static void *work(void *unused)
    {
        count();
        return unused;
    }

    int main(void)
    {
        pthread_t thread;

        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        printf("%d\\n", count());
        return 0;
    }
"""

CXX_MAIN = """
    #include <stdio.h>

    extern "C" int count();

    int main() {
        static int* first = new int(count());
        try {
            throw *first;
        } catch (int value) {
            printf("%d\\n", value + count() - 1);
        }
    }
"""

INCREMENT = "int x; volatile int y; int main(void) { x++; y = 1; return 0; }\n"


class WrapperTest(CommandTest):
    compilers = {"BATON_CC": "gcc", "BATON_CXX": "g++"}

    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.env = {**self.compilers, "XDG_CACHE_HOME": str(self.cache)}
        self.write("counter.c", COUNTER)
        self.write("main.c", MAIN)
        self.write("main.cpp", CXX_MAIN)
        self.write("increment.c", INCREMENT)

    def call(self, *words, status=PASS, stdin="", env=None):
        result = subprocess.run(
            list(map(str, words)),
            cwd=self.folder,
            env={**os.environ, **self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stderr + result.stdout)
        return result

    def cc(self, *arguments, **options):
        result = self.call(BATON, "cc", *arguments, **options)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def script(self, name, text):
        path = self.write(name, "#!/bin/sh\n" + text)
        path.chmod(0o755)
        return path

    def sections(self, file):
        return re.findall(r"\] (\.\S+)", self.call("readelf", "-SW", file).stdout)

    def symbols(self, file, *options):
        return {line.split()[-1] for line in self.call("nm", *options, file).stdout.splitlines()}

    def calls_in(self, file, function):
        code = self.call("objdump", f"--disassemble={function}", file).stdout
        return set(re.findall(r"(?:call|jmp).*<(\w+)", code))

    def assert_counts(self, program):
        self.assertIn(".baton", self.sections(program))
        self.assertNotIn("tsan", self.call("readelf", "-d", program).stdout)
        self.assertEqual(self.call(self.folder / program).stdout, "2\n")

    def assert_increment_is_seen(self, program):
        hooks = {"__tsan_read4", "__tsan_write4", "__tsan_volatile_write4"}
        self.assertLessEqual(hooks, self.calls_in(program, "main"))


class WithGcc(WrapperTest):
    def test_programs_run_without_baton_and_its_cache(self):
        self.cc("main.c", "counter.c", "-o", "pie", "-fPIE", "-pie")
        self.cc("main.c", "counter.c", "-o", "fixed", "-fno-PIE", "-no-pie", "-O2")
        shutil.rmtree(self.cache)

        self.assert_counts("pie")
        self.assert_counts("fixed")
        self.assertIn("NOW", self.call("readelf", "-d", "pie").stdout)

    def test_cxx_with_either_form_of_its_library(self):
        self.cc("-c", "counter.c")
        for options in [], ["-static-libstdc++", "-static-libgcc"]:
            with self.subTest(options):
                self.call(CXX, "main.cpp", "counter.o", *options)
                self.assert_counts("a.out")

    def test_accesses_are_instrumented(self):
        for options in ["-O0"], ["-O2"], ["-O2", "-save-temps"], ["-O2", "-fno-sanitize=all"]:
            with self.subTest(options):
                self.call(CC, "increment.c", *options)
                self.assert_increment_is_seen("a.out")

    def test_link_time_optimisation(self):
        self.cc("-c", "increment.c", "-O2", "-flto")
        self.cc("increment.o", "-O2", "-flto", "-rdynamic")
        self.assert_increment_is_seen("a.out")
        self.call("./a.out")

    def test_string_functions_are_not_expanded_unseen(self):
        uses = {
            "memcpy": "memcpy(to, from, 24)",
            "memmove": "memmove(to, from, 24)",
            "memset": "memset(to, 0, 24)",
            "memcmp": "memcmp(to, from, 16) == 0",
            "strcpy": 'strcpy(to, "some text")',
            "strncpy": 'strncpy(to, "some text", 24)',
            "strcat": 'strcat(to, "some text")',
            "strcmp": 'strcmp(from, "a")',
            "strncmp": 'strncmp(from, "ab", 2)',
        }
        source = "#include <string.h>\nchar to[32], from[32];\nint main(void) { return 0; }\n"
        for name, use in uses.items():
            source += f"long use_{name}(void) {{ return (long)({use}); }}\n"

        self.cc(self.write("uses.c", source), "-O2", "-Wp,-D_FORTIFY_SOURCE=2")
        for name in uses:
            calls = " ".join(self.calls_in("a.out", f"use_{name}"))
            self.assertRegex(calls, r"(mem|str|b)(cpy|move|set|cmp|cat|ncpy|ncmp)\b", name)

    def test_a_file_may_decline_the_hooks(self):
        self.cc("-c", "increment.c", "-fno-sanitize=thread")
        self.assertEqual(self.symbols("increment.o", "--undefined-only"), set())

    def test_the_runtime_is_exported_by_every_linker(self):
        self.cc("-c", "main.c", "counter.c", "-fvisibility=hidden", "-ffunction-sections")
        # gcc looks for an ld.lld without a version.
        llvm = f"-B{Path(shutil.which('ld.lld-22')).resolve().parent}"
        for linker in "bfd", "gold", "lld":
            with self.subTest(linker):
                self.cc("main.o", "counter.o", llvm, f"-fuse-ld={linker}", "-Wl,--gc-sections")
                self.assert_counts("a.out")

                (listed,) = self.cache.glob("**/baton-exports.list")
                wanted = set(re.findall(r"(\w+);", listed.read_text()))
                self.assertIn("pthread_create", wanted)
                self.assertEqual(wanted - self.symbols("a.out", "-D", "--defined-only"), set())

    def test_a_shared_library_works_in_any_program(self):
        self.cc("-shared", "-fPIC", "counter.c", "-o", "libcounter.so", "-Wl,--no-undefined")
        self.assertNotIn(".baton", self.sections("libcounter.so"))

        link = ["main.c", "-L.", "-lcounter", "-Wl,-rpath,$ORIGIN"]
        self.cc(*link)
        self.assert_counts("a.out")

        self.call("gcc", *link)
        self.assertEqual(self.call("./a.out").stdout, "2\n")

    def test_dlopen_finds_the_runtime(self):
        source = """
            #include <dlfcn.h>
            #include <stdio.h>

            int main(void)
            {
                int (*count)(void) = dlsym(dlopen("./counter.so", RTLD_NOW), "count");

                count();
                printf("%d\\n", count());
            }
        """
        self.cc("-shared", "-fPIC", "counter.c", "-o", "counter.so")
        self.cc(self.write("loader.c", source))
        self.assert_counts("a.out")

        bindings = self.call("./a.out", env={"LD_DEBUG": "bindings"}).stderr
        self.assertRegex(bindings, r"counter.so .* to ./a.out .*baton_hook_")
        self.assertRegex(bindings, r"counter.so .* to ./a.out .*pthread_mutex_lock")

    def test_a_partial_link_gets_no_runtime(self):
        self.cc("-r", "main.c", "counter.c", "-o", "both.o")
        self.assertIn("__tsan_func_entry", self.symbols("both.o", "--undefined-only"))

        self.cc("both.o")
        self.assert_counts("a.out")

    def test_make(self):
        rules = [
            "program: main.o libcounter.a\n\t$(CC) $^ -o $@",
            "libcounter.a: counter.o increment.o\n\tar rc $@ counter.o",
        ]
        self.write("Makefile", "\n".join(rules) + "\n")
        self.call("make", "-j3", f"CC={CC}", "CFLAGS=-O2 -Wall -Werror -MMD")
        self.assert_counts("program")

    def test_cmake_with_both_languages(self):
        project = """
            cmake_minimum_required(VERSION 3.25)
            project(mixed C CXX)
            find_package(Threads REQUIRED)
            add_library(shared SHARED counter.c)
            add_library(static STATIC counter.c)
            add_executable(mixed main.cpp counter.c)
            add_executable(with_shared main.cpp)
            add_executable(with_static main.c)
            target_link_libraries(with_shared shared)
            target_link_libraries(with_static static Threads::Threads)
        """
        self.write("CMakeLists.txt", project)
        self.call("cmake", "-G", "Ninja", "-B", "out", env={"CC": CC, "CXX": CXX})
        self.call("cmake", "--build", "out")

        for program in "mixed", "with_shared", "with_static":
            self.assert_counts(f"out/{program}")

    def test_questions_get_the_compilers_own_answers(self):
        for question in "--version", "-v", "-dumpmachine", "-print-search-dirs":
            answer = self.call(self.compilers["BATON_CC"], question)
            result = self.call(CC, question)
            self.assertEqual((result.stdout, result.stderr), (answer.stdout, answer.stderr))

        self.assertRegex(self.cc("--help"), "(?i)usage: (gcc|clang)")
        self.assertFalse(self.cache.exists())

    def test_calls_that_do_not_link(self):
        self.write("header.h", "int count(void);\n")
        self.write("plain.s", "nop\n")
        self.write("macros.S", "#define NOTHING nop\nNOTHING\n")

        self.assertIn("int x;", self.cc("-Werror", "-E", "increment.c"))
        self.assertEqual(self.cc("-Werror", "-MM", "increment.c"), "increment.o: increment.c\n")
        self.cc("-Werror", "-c", "plain.s", "macros.S")
        self.cc("-Werror", "-S", "increment.c")
        self.cc("-Werror", "-c", "increment.s")
        self.cc("-Werror", "-fsyntax-only", "increment.c")
        self.cc("-Werror", "-x", "c-header", "header.h", "-o", "header.h.gch")

    def test_a_fence_is_no_warning(self):
        source = "void fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }"
        self.cc("-Wall", "-Wextra", "-Werror", "-c", self.write("fence.c", source))

    def test_source_on_standard_input(self):
        self.cc("-Werror", "-x", "c", "-", stdin=INCREMENT)
        self.assert_increment_is_seen("a.out")

    def test_response_files(self):
        self.write("inner", "'-c' -o \"an object.o\"")
        self.write("outer", "increment.c\n@inner")
        self.cc("-Werror", "@outer")

        self.write("link", "an\\ object.o -fsanitize=thread")
        self.cc("-Werror", "@link")
        self.assert_increment_is_seen("a.out")

    def test_debug_information_is_added_unless_refused(self):
        self.cc("-c", "increment.c")
        self.assertIn(".debug_info", self.sections("increment.o"))

        self.cc("-c", "increment.c", "-g0")
        self.assertNotIn(".debug_info", self.sections("increment.o"))

    def test_thread_and_undefined_sanitizers_may_stay(self):
        self.cc("main.c", "counter.c", "-fsanitize=thread,undefined")
        self.assert_counts("a.out")
        self.assertIn("__tsan_write4", self.calls_in("a.out", "count"))

    def test_a_compiler_of_unknown_name_is_asked_once(self):
        script = self.script("compiler", f'echo >>calls; exec {self.compilers["BATON_CC"]} "$@"')
        for _ in range(2):
            self.cc("increment.c", env={"BATON_CC": f"./{script.name}"})

        self.assert_increment_is_seen("a.out")
        self.assertEqual((self.folder / "calls").read_text(), "\n" * 3)

    def test_ccache_keeps_plain_objects_apart(self):
        compiler = self.compilers["BATON_CC"]
        env = {"BATON_CC": f"ccache {compiler}", "CCACHE_DIR": str(self.folder / "ccache")}
        self.call("ccache", compiler, "-g", "-c", "increment.c", env=env)
        for _ in range(2):
            self.cc("-c", "increment.c", env=env)
            self.assertIn("__tsan_read4", self.symbols("increment.o"))

        self.assertIn("direct_cache_hit\t1", self.call("ccache", "--print-stats", env=env).stdout)

    def test_failures_are_the_compilers_own(self):
        result = self.call(BATON, "cc", "--json", "increment.c", status=1)
        self.assertEqual(result.stdout, "")

        result = self.call(CC, "increment.c", "-o", status=1)
        self.assertRegex(result.stderr, "missing.*-o|-o.*missing")


class WithClang(WithGcc):
    compilers = {"BATON_CC": "clang-22", "BATON_CXX": "clang++-22"}


class Wrappers(WrapperTest):
    def refused(self, *arguments, env=None):
        message = self.refusal("cc", *arguments, env={**self.env, **(env or {})})
        self.assertFalse((self.folder / "a.out").exists())
        return message

    def test_they_are_in_the_help(self):
        self.assertRegex(self.baton("--help").stdout, r"\n  cc .*\n  c\+\+ ")

    def test_a_damaged_cache_is_mended(self):
        self.cc("increment.c")
        for file in files_under(self.cache / "baton/wrappers"):
            file.write_text("")

        self.cc("increment.c")
        self.assert_increment_is_seen("a.out")

    def test_objects_copied_from_a_verbose_link_are_not_linked_twice(self):
        self.cc("-shared", "-fPIC", "counter.c")
        self.cc("-shared", "-fPIC", "counter.c", *self.cache.glob("**/baton-library.o"))

    def test_a_program_may_start_with_look_ups_that_fail(self):
        source = """
            #include <dlfcn.h>

            int main(void)
            {
                return dlsym(RTLD_DEFAULT, "missing") || dlsym(RTLD_DEFAULT, "missing");
            }
        """
        self.cc("-D_GNU_SOURCE", self.write("missing.c", source))
        self.call("./a.out")

    def test_static_executables_are_refused(self):
        for option in "-static", "-static-pie":
            self.assertIn(f"Link without {option}.", self.refused("increment.c", option))
        self.cc("-c", "increment.c", "-static")

    def test_other_machines_are_refused(self):
        self.assertIn("without -m32", self.refused("increment.c", "-m32"))

    def test_other_sanitizers_are_refused(self):
        for name in "address", "leak", "memory", "hwaddress":
            message = self.refused("-c", "increment.c", f"-fsanitize=undefined,{name}")
            self.assertIn(f"-fsanitize={name} clashes", message)

        self.assertIn("clashes", self.refused("main.c", env={"BATON_CC": "gcc -fsanitize=leak"}))
        self.cc("-c", "increment.c", "-fsanitize=address", "-fno-sanitize=address")

    def test_a_wrong_compiler_is_refused(self):
        self.assertIn("was not found", self.refused("main.c", env={"BATON_CC": "no-compiler"}))
        self.assertIn("gcc or clang does", self.refused("main.c", env={"BATON_CC": "true"}))

    def test_a_compiler_that_leads_back_is_refused(self):
        self.script("gcc", f'exec "{BATON}" cc "$@"')
        for compiler in CC, f"{BATON} cc", "./gcc":
            self.assertIn("leads back", self.refused("main.c", env={"BATON_CC": compiler}))

        self.call(CC, "--version", env={"BATON_CC": CC}, status=BAD_INPUT)


if __name__ == "__main__":
    unittest.main()
