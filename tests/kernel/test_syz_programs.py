"""Programs of syzkaller's, with the descriptions in tests/syzlang."""

import base64
import shutil
import subprocess
import tomllib
import unittest
import zlib

from harness import BAD_INPUT, FAILURE, INCONCLUSIVE, KERNEL, ROOT, CommandTest, outputs, repeats

SYZLANG = ROOT / "tests/syzlang"
CHECKOUT = ("--syzkaller", SYZLANG)
RACY = (*CHECKOUT, "--kernel", "races")
FIXED = (*CHECKOUT, "--kernel", KERNEL)


class Races(CommandTest):
    def test_from_a_program_to_a_regression_test(self):
        shutil.copy(SYZLANG / "timer.syz", self.folder)
        [found] = self.json("explore", "timer.syz", *RACY, status=FAILURE)["failures"]
        self.assertIn("timerfd", found["title"])
        schedule = (self.folder / found["schedule"]).read_text()
        self.assertEqual(tomllib.loads(schedule)["async"], ["3"])

        self.write("timer.toml", schedule)
        self.baton("test", "timer.syz", *RACY, status=FAILURE)

        # The test case needs no checkout, and has only the calls that the failure needs.
        written = self.folder / found["test_case"]
        self.assertEqual(written.read_text().count("syscall("), 3)
        self.baton("test", written, "--kernel", "races", status=FAILURE)
        self.baton("test", written, "--kernel", KERNEL)

    def test_a_call_that_blocks_races_with_the_later_ones(self):
        program = self.write("pipe.syz", """
            pipe(&AUTO={<r0=>0xffffffffffffffff, <r1=>0xffffffffffffffff})
            read(r0, &AUTO=""/1, 0x1)
            write(r1, &AUTO='x', 0x1) (async)
        """)
        result = self.json("explore", program, *FIXED, "--preemptions", 0)
        self.assertEqual((result["complete"], result["warnings"]), (True, []))
        schedule = (self.folder / result["outcomes"][0]["schedule"]).read_text()
        self.assertEqual(tomllib.loads(schedule)["async"], ["2", "3"])

    def test_a_call_that_a_timer_wakes_is_not_interrupted_and_races_too(self):
        program = self.write("wait.syz", """
            r0 = timerfd_create(0x1, 0x0)
            timerfd_settime(r0, 0x0, &AUTO={[0x0, 0x0], [0x0, 0x1dcd6500]}, 0x0)
            read(r0, &(0x7f0000000000)=""/8, 0x8)
            write(0x1, &AUTO=ANY=[@ANYRES8=r0], 0x0) (async)
            getpid()
        """)
        done = self.baton("explore", program, *FIXED, "--preemptions", 0)
        self.assertIn("(--async 3,4)", done.stderr)
        self.assertIn("(--async 4)", done.stderr)

        run = self.json("trace", program, *FIXED, "--async", "3,4", "--all")
        names = "\n".join(point["name"] for point in run["points"])
        self.assertIn("timerfd_tmrproc", names)
        self.assertNotIn("get_signal", names)

    def test_the_end_of_a_program_races_with_its_deferred_work(self):
        """The mapping keeps the file open after its descriptor has been closed."""
        program = self.write("send.syz", """
            r0 = syz_open_dev$courier(&AUTO, 0x0, 0x2)
            mmap(&(0x7f0000100000/0x1000)=nil, 0x1000, 0x1, 0x1, r0, 0x0)
            ioctl$courier_send(r0, 0x6301) (async)
            getpid()
        """)
        courier = ("--module", ROOT / "tests/kernel/modules/courier")
        [found] = self.json("explore", program, *FIXED, *courier, status=FAILURE)["failures"]
        self.assertEqual(found["title"], "use-after-free in courier_deliver")
        self.baton("test", found["test_case"], "--kernel", KERNEL, *courier, status=FAILURE)

    def test_the_end_unmounts_what_the_program_has_mounted(self):
        program = self.write("mount.syz", """
            syz_mount_image(&AUTO='ramfs\\x00', &AUTO='./a\\x00', 0, nil, 1, 0, nil)
            getpid() (async)
            getpid()
        """)
        run = self.json("trace", program, *FIXED, "--async", "2,end", "--all")
        self.assertIn("ramfs_kill_sb", "\n".join(point["name"] for point in run["points"]))


class Campaigns(CommandTest):
    def test_a_seed_leads_to_a_regression_test(self):
        fuzz = ["fuzz", SYZLANG / "timer.syz", *RACY, "--only", "timerfd_*"]
        result = self.json(*fuzz, "--max-findings", 1, "--max-runs", 100000, status=FAILURE)
        [found] = result["failures"]
        self.assertIn("timerfd", found["title"])
        self.assertNotIn("--syzkaller", found["replay"])
        self.baton("test", "baton-campaign/findings", "--kernel", "races", status=FAILURE)
        self.baton("test", "baton-campaign/findings", "--kernel", KERNEL)

        self.assertIn("with syzkaller's calls", self.refusal("fuzz", "--kernel", "races"))

    def test_a_race_of_three_calls_behind_a_magic_number(self):
        vault = ("--module", ROOT / "tests/kernel/modules/vault")
        result = self.json("fuzz", *FIXED, *vault, "--only", "vault", "--max-findings", 1,
                           "--max-runs", 100000, status=FAILURE)
        [found] = result["failures"]
        self.assertIn("out-of-bounds access in vault_visit", found["title"])
        self.assertEqual(found["calls"].split(" against "), ["ioctl$vault_visit"] * 3)
        self.assertIn("0x5eca1e57", (self.folder / found["test"]).read_text())
        self.baton("test", "baton-campaign/findings", "--kernel", KERNEL, *vault, status=FAILURE)

    def test_a_device_that_never_opens_is_named(self):
        result = self.json("fuzz", *FIXED, "--only", "syz_open_dev$missing,getpid",
                           "--max-runs", 100)
        self.assertIn("among them syz_open_dev$missing", "\n".join(result["warnings"]))

    def test_all_calls_run_without_a_finding_and_the_campaign_goes_on(self):
        first = self.baton("fuzz", *FIXED, "--max-runs", 200)
        self.assertIn("mistakes.txt:4", first.stderr)

        result = self.json("fuzz", *FIXED, "--max-runs", 50)
        self.assertEqual((result["runs"], result["spoilt_runs"]), (250, 0))
        self.assertGreater(result["branches"], 1000)
        self.assertGreater(result["pairs"], 0)


class PseudoCalls(CommandTest):
    def test_each_opens_what_it_names(self):
        self.write("files/greeting", "hello")
        subprocess.run(["/sbin/mkfs.ext4", "-q", "-O", "^has_journal", "-d", "files", "disk", "1M"],
                       cwd=self.folder, check=True, capture_output=True)
        image = base64.b64encode(zlib.compress((self.folder / "disk").read_bytes())).decode()

        program = self.write("open.syz", f"""
            r0 = syz_open_dev$null(&AUTO, 0x0, 0x2)
            r1 = syz_open_procfs(0x0, &AUTO='comm\\x00')
            r2 = syz_genetlink_get_family_id(&AUTO='nlctrl\\x00')
            syz_mount_image(&AUTO='ext4\\x00', &AUTO='./a\\x00', 0, nil, 1, AUTO, &AUTO="${image}")
            r3 = openat(0xffffffffffffff9c, &AUTO='greeting\\x00', 0x0)
            read(r3, &(0x7f0000000000)=""/5, AUTO)
            write(0x1, &(0x7f0000000000)="", 0x5)
            write(0x1, &AUTO=ANY=[@ANYRESHEX=r2], AUTO)
            close(r0) (async)
            close(r1) (async)
        """)
        result = self.json("explore", program, *FIXED, "--max-runs", 1)
        self.assertEqual(outputs(result), {"hello0x0000000000000010"})
        self.assertNotIn("failed", "".join(result["warnings"]))


class FailingAllocations(CommandTest):
    def explore(self, kernel, **keywords):
        program = self.write("faults.syz", """
            timerfd_create(0x0, 0x0) (fail_nth: 1)
            timerfd_create(0x0, 0x0) (fail_nth: 1000)
            timerfd_create(0x0, 0x0) (async)
            timerfd_create(0x0, 0x0)
        """)
        return self.json(
            "explore", program, *CHECKOUT, "--kernel", kernel, "--max-runs", 20, **keywords
        )

    def test_a_kernel_without_fault_injection_gives_no_pass(self):
        result = self.explore(KERNEL, status=INCONCLUSIVE)
        self.assertIn("lacks CONFIG_FAULT_INJECTION", result["inconclusive_because"])

    # It needs a kernel of its own, and the option changes nearly every file of one.
    if repeats(False, True):
        def test_only_the_named_allocation_fails(self):
            small = ROOT / "tests/kernel/small.config"
            self.baton("kernel", "build", "--name", "faults", *self.source_options(),
                       "--config", "fault-injection", "--config", small)
            result = self.explore("faults")
            self.assertIn("1 failed call:\n  call 1, timerfd_create: Cannot allocate memory",
                          "".join(result["warnings"]))
            self.assertEqual({kind for kind, count in result["losses"].items() if count}, set())


class Verdicts(CommandTest):
    def test_a_kernel_that_lacks_an_option_gives_no_pass(self):
        program = self.write("vsock.syz", "r0 = socket(0x28, 0x1, 0x0)\nclose(r0) (async)\n")
        result = self.json("explore", program, *FIXED, "--max-runs", 1, status=INCONCLUSIVE)
        self.assertIn("lacks CONFIG_VSOCKETS", result["inconclusive_because"])
        self.assertIn("--config vsock", "".join(result["warnings"]))
        self.assertIn("call 1, socket: Address family not supported", "".join(result["warnings"]))

    def test_the_program_s_own_exit_is_no_failure(self):
        program = self.write("exit.syz", "close(0x9) (async)\nexit_group(0x7)\n")
        result = self.json("explore", program, *FIXED, "--max-runs", 2, status=INCONCLUSIVE)
        self.assertEqual(result["failures"], [])

    def test_nor_is_its_own_stop(self):
        program = self.write("stop.syz", "r0 = getpid()\nclose(0x9) (async)\ntkill(r0, 0x13)\n")
        result = self.json("explore", program, *FIXED, "--max-runs", 1, "--run-timeout", 2,
                           status=INCONCLUSIVE)
        self.assertEqual(result["failures"], [])

    def test_a_protocol_that_the_kernel_lacks_starts_no_helper(self):
        program = self.write("lacks.syz", "socket(0x10, 0x3, 0x14) (async)\ngetpid()\n")
        run = self.json("trace", program, *FIXED, "--all")
        names = "\n".join(point["name"] for point in run["points"])
        self.assertIn("netlink_create", names)
        self.assertNotIn("usermodehelper", names)

    def test_a_program_whose_calls_all_fail_gives_no_pass(self):
        program = self.write("bad.syz", "close(0x9) (async)\nclose(0xa)\n")
        result = self.json("explore", program, *FIXED, "--max-runs", 1, status=INCONCLUSIVE)
        self.assertIn("every call of the program failed", result["inconclusive_because"])

    def test_only_the_calls_that_fail_in_a_first_run_are_listed(self):
        program = self.write("messy.syz", """
            12:34:56 executing program 3:
            close(0x1)
            msgget(0x1234, 0x600)
            munmap(&(0x7f0000001000/0x1000)=nil, 0x1000)
            openat(0xffffffffffffff9c, &(0x7f0000001000)='gone\\x00', 0x0)
            msgget(0x1235, 0x600) (async)
            msgget(0x1236, 0x600)
        """)
        result = self.json("explore", program, *FIXED, "--max-runs", 3)
        self.assertIn("1 failed call:\n  call 4, openat: Bad address", "".join(result["warnings"]))

    def test_wrong_options(self):
        program = SYZLANG / "timer.syz"
        for words, message in [
                (["explore", "--syzkaller", self.folder], "has no descriptions"),
                (["explore", *CHECKOUT, "--user"], "runs only in a VM"),
                (["explore", *CHECKOUT, "--async", 6], "has no call number 6"),
                (["trace", *CHECKOUT], "does not say which of its calls race")]:
            self.assertIn(message, self.baton(*words, program, status=BAD_INPUT).stderr)


if __name__ == "__main__":
    unittest.main()
