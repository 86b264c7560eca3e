"""Threads also share what the kernel and libc keep for them: mappings, paths, streams, clocks."""

import os
import time
import unittest

from harness import outputs
from test_system_calls import ProgramTest

MAPPED_FILE = """
static int file;
static volatile char *bytes;
static volatile char *map(void) {
    return mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}
static void make_file(void) {
    file = open("file", O_RDWR | O_CREAT, 0600);
    write(file, "aa", 2);
    bytes = map();
}
"""


class Mappings(ProgramTest):
    def mapped(self, **parts):
        return self.program(MAPPED_FILE, "make_file()", **parts)

    def test_two_mappings_of_a_file_are_one_memory(self):
        add = "volatile char *own = map(); %s; munmap((void *)own, 2)"
        check = "assert(*bytes == 'c')"
        racy, atomic = add % "*own = *own + 1", add % "__sync_fetch_and_add(own, 1)"
        self.found(self.mapped(main=racy, other=racy, after=check), "assert")
        self.covered(self.mapped(main=atomic, other=atomic, after=check), "--preemptions", 2)

    def test_a_new_file_with_the_inode_of_an_old_one_is_other_memory(self):
        work = """const int own = open(".", O_TMPFILE | O_RDWR, 0600);
                  ftruncate(own, 1);
                  volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, own, 0);
                  close(own);
                  *page = 1;
                  munmap((void *)page, 1)"""
        self.assertEqual(self.json("explore", self.program(main=work, other=work),
                                   "--preemptions", 1)["races"], [])

    def test_a_read_comes_between_two_stores_to_a_mapping(self):
        self.assertEqual(self.covered(self.mapped(
            main='char text[3] = ""; pread(file, text, 2, 0); puts(text)',
            other="bytes[0] = 'b'; bytes[1] = 'b'")), {"aa", "ba", "bb"})

    def test_a_call_takes_a_page_from_under_a_use(self):
        for call in ["ftruncate(file, 0); ftruncate(file, 2)", "munmap((void *)bytes, 2)",
                     "mprotect((void *)bytes, 2, 0); mprotect((void *)bytes, 2, PROT_READ)"]:
            with self.subTest(call):
                self.found(self.mapped(main="(void)*bytes", other=call), "signal")

    def test_a_page_is_taken_in_each_other_way(self):
        top = """static char *pages;
                 #define SIZE (5ul << 30)
                 #define MAP(rights, flags) \\
                     mmap(pages, SIZE, rights, flags | MAP_PRIVATE | MAP_ANON, -1, 0)"""
        for call in ["syscall(SYS_mprotect, pages, SIZE, 0)", "munmap(pages, SIZE)",
                     "MAP(PROT_NONE, MAP_FIXED)"]:
            with self.subTest(call):
                self.found(self.program(top, "pages = MAP(PROT_READ, 0)",
                                        main="(void)((volatile char *)pages)[SIZE - 1]",
                                        other=call + "; MAP(PROT_READ, MAP_FIXED)"), "signal")

    def test_a_private_mapping_shows_a_later_write_to_its_file(self):
        private = "bytes = mmap(NULL, 2, PROT_READ, MAP_PRIVATE, file, 0)"
        self.assertEqual(self.covered(self.program(
            MAPPED_FILE, "make_file(); munmap((void *)bytes, 2);" + private,
            main='printf("%c", *bytes)', other='pwrite(file, "b", 1, 0); pwrite(file, "c", 1, 0)')),
            {"a", "b", "c"})

    def test_mappings_that_cannot_be_related_are_a_loss(self):
        for mapping, warning in [("mmap(NULL, 2, 1, MAP_PRIVATE, file, 0)", "as private"),
                                 ("for (int left = 300; left; left--) map()", "can tell apart")]:
            result = self.json("explore", self.mapped(main=mapping))
            self.assertFalse(result["complete"])
            self.assertIn(warning, "".join(result["warnings"]))

    def test_advice_that_drops_a_page(self):
        self.assertEqual(self.covered(self.program(
            "static volatile char *page;",
            "page = mmap(NULL, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); *page = 1",
            main='printf("%d", *page)', other="madvise((void *)page, 1, MADV_DONTNEED)")),
            {"0", "1"})


class Buffers(ProgramTest):
    def test_one_that_is_freed_before_it_is_written(self):
        self.found(self.program("static char *block;", "block = calloc(1, 64)",
                                main="write(ends[1], block, 64)", other="free(block)"),
                   "use-after-free")

    def test_a_read_races_with_a_use_of_its_buffer(self):
        parts = {"top": "static char byte;", "before": 'write(ends[1], "x", 1)',
                 "other": "read(ends[0], &byte, 1)"}
        self.found(self.program(main='printf("%d", byte)', **parts), "data-race")
        self.assertEqual(self.covered(self.program(after='printf("%c", byte)', **parts)), {"x"})

    def test_the_message_hands_its_buffer_over(self):
        self.covered(self.program("static char *block;", "block = calloc(1, 1)",
                                  main="write(ends[1], block, 1)",
                                  other="read(ends[0], &(char){0}, 1); free(block)"))

    def test_a_bad_one_is_an_error_of_the_call(self):
        self.covered(self.program(
            main="assert(write(ends[1], (void *)0x10000, 1) < 0 && errno == EFAULT)"))


class Paths(ProgramTest):
    def test_a_link_leads_to_the_entry_of_its_target(self):
        for target in ['"folder/file"', 'realpath("folder/file", NULL)']:
            parts = {"before": f'mkdir("folder", 0700); creat("folder/file", 0600);'
                               f'symlink({target}, "link"); symlink("link", "other-link")',
                     "main": 'assert(!access("other-link", F_OK))'}
            with self.subTest(target):
                self.found(self.program(
                    other='unlink("folder/file"); creat("folder/file", 0600)', **parts), "assert")
                self.covered(self.program(
                    other='creat("new", 0600); rename("new", "folder/file")', **parts))

    def test_the_ends_of_a_fifo_wait_for_each_other(self):
        parts = {"before": 'mkfifo("fifo", 0600)',
                 "main": 'printf("%zd", read(open("fifo", O_RDONLY), &(char){0}, 1))'}
        for writer, length in [('write(open("fifo", O_WRONLY), "x", 1)', "1"),
                               ('close(open("fifo", O_WRONLY))', "0")]:
            self.assertEqual(self.covered(self.program(other=writer, **parts)), {length})
        self.assertIn("the other end of a FIFO",
                      self.found(self.program(**parts), "deadlock")["report"])

    def test_a_copy_by_another_program_is_undone(self):
        self.write("folder/file", "text")
        result = self.json("explore", self.program(
            after='assert(!system("mkdir work && cp -a folder work"))'), "--max-runs", 3)
        self.assertEqual((result["warnings"], (self.folder / "work").exists()), ([], False))


class StateOfLibc(ProgramTest):
    def test_calls_on_a_stream_interleave_unless_it_is_locked(self):
        def outputs_with(lock, unlock):
            work = lock + '; fprintf(file, "%d", 1); fputs("-", file);' + unlock
            return self.covered(self.program(
                "static FILE *file;", "file = tmpfile()", work, work,
                'rewind(file); puts(fgets((char[9]){0}, 9, file))'), "--preemptions", 2)

        self.assertEqual(outputs_with("", ""), {"1-1-", "11--"})
        self.assertEqual(outputs_with("flockfile(file)", "funlockfile(file)"), {"1-1-"})

    def test_the_environment(self):
        self.assertEqual(self.covered(self.program(
            main='puts(getenv("MODE") ?: "none")',
            other='setenv("MODE", "set", 1); unsetenv("MODE")')), {"none", "set"})

    def test_the_random_numbers(self):
        for call in ["rand()", "drand48()"]:
            self.assertEqual(len(self.covered(self.program(main=f'printf("%f", 1.0 * {call})',
                                                           other=f"{call}; {call}"))), 3)

    def test_each_way_to_read_a_stream_moves_its_position(self):
        for read in ['fscanf(file, "%*c")', "fseeko(file, 1, SEEK_CUR)"]:
            with self.subTest(read):
                self.assertEqual(self.covered(self.program(
                    "static FILE *file;", 'file = fmemopen("123", 3, "r")',
                    main='printf("%c", fgetc(file))', other=f"{read}; {read}")), {"1", "2", "3"})

    def test_a_record_that_the_next_call_overwrites(self):
        look_up = "assert(getpwuid(0)->pw_uid == 0)"
        self.found(self.program("#include <pwd.h>", look_up, look_up, "getpwuid(1)"), "assert")


class Clocks(ProgramTest):
    def test_a_sleep_takes_no_cpu_time(self):
        self.assertEqual(self.covered(self.program(main="""
            struct timespec own;
            sleep(5);
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
            printf("%ld %ld", own.tv_sec, clock() / CLOCKS_PER_SEC)""")), {"0 0"})

    def test_files_go_by_the_virtual_clock(self):
        age = "static long age(const char *path) {\n" \
              "    struct stat file; stat(path, &file); return time(NULL) - file.st_mtime; }"
        hour_ago = time.time() - 3600
        os.utime(self.write("old", ""), (hour_ago, hour_ago))
        result = self.json("explore", self.program(age, after="""
            const int file = creat("new", 0600);
            sleep(7);
            printf("%ld %ld", age("new"), age("."));
            write(file, "x", 1);
            printf(" %ld %ld", age("new"), age("old") / 1800);
            futimens(file, (struct timespec[]){{0}, {time(NULL) - 50}});
            printf(" %ld", age("new"))"""))
        self.assertEqual(outputs(result), {"7 7 0 2 50"})


if __name__ == "__main__":
    unittest.main()
