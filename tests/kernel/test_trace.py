"""What the runtime records, and what the analysis makes of it."""

import re
import unittest

from harness import ROOT, CommandTest

DUP = ROOT / "examples/kernel/dup-vs-close.c"
CASES = ROOT / "tests/kernel/cases"


def ending(points, text):
    return next(point for point in points if point["name"].endswith(text))


class Tracing(CommandTest):
    def test_points_have_their_protection_and_value(self):
        points = self.json("trace", DUP)["points"]

        locked = ending(points, "alloc_fd: write files->next_fd")
        self.assertEqual((locked["kind"], locked["size"], locked["value"]), ("write", 4, "0x4"))
        self.assertEqual(locked["protection"], "common lock")
        self.assertEqual(locked["common_lock"], "files->file_lock")
        self.assertRegex(locked["location"], r"^fs/file.c:\d+$")

        count = ending(points, ("__fget_files_rcu: write file->f_count",
                                "__fget_files_rcu: write file",
                                "__fget_files_rcu > file_ref_get: write ref->refcnt"))
        self.assertEqual((count["kind"], count["protection"]), ("atomic write", "atomic"))
        self.assertEqual(ending(points, "write fdt->fd[fd]")["protection"], "unprotected")

    def test_an_atomic_read_is_one_point(self):
        points = self.json("trace", DUP, "--all")["points"]
        reads = [one for one in points if one["kind"] == "atomic read"
                 and re.search(r"filp_flush|filp_close:", one["name"])]
        self.assertEqual(len(reads), 1)
        self.assertNotIn(reads[0]["id"] + 1, [one["id"] for one in points
                                              if one["address"] == reads[0]["address"]])

    def test_the_release_of_a_lock_is_no_point_of_its_own(self):
        test = self.write("binds.c", """
            #include <netinet/in.h>

            static int both;
            static struct sockaddr_in any = {AF_INET};

            void test_setup(void) { both = socket(AF_INET, SOCK_DGRAM, 0); }
            void test_thread1(void) { bind(both, (struct sockaddr *)&any, sizeof(any)); }
            void test_thread2(void) { test_thread1(); }
            """)
        points = self.json("trace", test)["points"]
        kinds = {one["kind"] for one in points if "sk_lock.slock" in one["name"]}
        self.assertEqual(kinds, {"lock"})

    def test_every_kind_of_event_is_recorded(self):
        traced = self.json("trace", CASES / "rename-vs-walk.c", "--all")
        piped = self.json("trace", CASES / "pipe.c", "--all")
        points = traced["points"] + piped["points"]

        kinds = {point["kind"] for point in points}
        self.assertLessEqual({"read", "write", "atomic read", "atomic write", "bulk write"}, kinds)
        self.assertLessEqual({"user copy read", "user copy write", "free", "lock", "unlock"}, kinds)
        self.assertEqual({point["storage"] for point in points}, {"global", "stack", "other"})
        self.assertIn("rename_lock", " ".join(point["variable"] or "" for point in points))
        self.assertNotEqual(traced["allocations"], [])

    def test_a_wait_queue_entry_communicates_from_the_stack(self):
        points = self.json("trace", CASES / "pipe.c")["points"]
        self.assertIn("thread 2", {one["context"] for one in points if one["storage"] == "stack"})

    def test_housekeeping_is_shown_only_on_request(self):
        hidden = self.json("trace", CASES / "contention.c")["points"]
        shown = self.json("trace", CASES / "contention.c", "--housekeeping")["points"]
        self.assertFalse(any(point["housekeeping"] for point in hidden))
        self.assertTrue(any(point["housekeeping"] for point in shown))

    def test_records_that_do_not_fit_are_counted(self):
        result = self.json("explore", DUP, "--max-records", 30)
        self.assertGreater(result["losses"]["records"], 0)
        self.assertFalse(result["complete"])
        self.assertIn("did not fit in the trace", result["warnings"][0])

    def test_output_that_does_not_fit_is_counted(self):
        source = """
            #include <unistd.h>
            static char text[1 << 20] = {[0 ...(1 << 20) - 1] = 'x'};
            void test_thread1(void) { close(dup(0)); }
            void test_thread2(void) { close(dup(0)); }
            void test_end(void) { write(1, text, sizeof(text)); write(1, text, 5); }
        """
        result = self.json("trace", self.write("flood.c", source))
        dropped = result["losses"]["output_bytes"]
        self.assertGreaterEqual(dropped, 5)
        self.assertEqual(result["output"].count("x") + dropped, 2**20 + 5)


if __name__ == "__main__":
    unittest.main()
