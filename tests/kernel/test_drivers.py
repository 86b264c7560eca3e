"""What a driver does besides system calls: its init, its unloading, its device's interrupts."""

import unittest

from harness import FAILURE, KERNEL, ROOT, CommandTest, outputs, repeats, up_to

MODULES = ROOT / "tests/kernel/modules"
HEADERS = "".join(f"#include <{name}.h>\n" for name in
                  ("assert", "fcntl", "glob", "libgen", "stdio", "string", "sys/ioctl",
                   "sys/syscall", "unistd"))


class DriverTest(CommandTest):
    def find(self, test, options):
        """Returns the failure of a default search, once it has replayed."""
        [failure] = self.json("explore", test, "--kernel", KERNEL, *options,
                              status=FAILURE)["failures"]

        count = repeats(2, 100)
        again = self.json("replay", test, "--kernel", KERNEL, *options, "--repeat", count,
                          "--schedule", failure["schedule"], status=FAILURE)
        self.assertEqual((again["failed_runs"], again["ordering"]), (count, "forced"))
        return failure

    def cover(self, test, options, preemptions=1):
        """Returns the result of a search that has to pass, and to leave nothing out."""
        result = self.json("explore", test, "--kernel", KERNEL, *options, *up_to(preemptions))
        self.assertEqual({kind for kind, count in result["losses"].items() if count}, set())
        self.assertTrue(result["complete"])
        return result


class Beacon(DriverTest):
    BROKEN = ["--module", MODULES / "beacon"]
    FIXED = ["--module", f"{MODULES / 'beacon'} fixed=1"]

    def case(self, first, second, set_up=""):
        return self.write("beacon.c", HEADERS + """
            static int file;
            static char text[1 << 16];
            static void open_beacon(void) { file = open("/dev/beacon", O_RDWR); }
            void test_setup(void) { assert(access("/dev/beacon", F_OK) == 0); %s }
            void test_thread1(void) { %s }
            void test_thread2(void) { %s }""" % (set_up, first, second))

    def test_work_that_the_init_has_started_belongs_to_every_run(self):
        test = self.case("", "read(file, text, 1);", "open_beacon(); write(file, text, 4);")
        failure = self.find(test, self.BROKEN)
        self.assertEqual(failure["title"], "use-after-free in beacon_send")
        self.assertIn('"set-up: beacon_send"', (self.folder / failure["schedule"]).read_text())
        self.cover(test, self.FIXED)

    def unloading(self):
        return self.case("open_beacon(); ioctl(file, 0x100); close(file);",
                         'syscall(SYS_delete_module, "beacon", O_NONBLOCK);')

    def test_unloading_under_an_open_file(self):
        failure = self.find(self.unloading(), self.BROKEN)
        self.assertRegex(failure["title"], " in beacon_")
        self.assertRegex(failure["report"], r"beacon_\w+ \[unloaded module\]")

    def test_an_unloaded_module_is_loaded_again_in_the_same_vm(self):
        twin = self.json("explore", self.unloading(), "--kernel", KERNEL, *self.FIXED,
                         "--max-runs", 20)
        self.assertEqual(twin["isolation"], "fork")

        # Each new VM has a warm-up. The checks that runs start alike may take up to eight more.
        self.assertLessEqual(twin["warm_up_runs"], twin["runs"] // 2)

    def test_an_allocation_of_pages_can_fail(self):
        test = self.case('printf("%zd", write(file, text, sizeof(text)));', "read(file, text, 1);",
                         "open_beacon();")
        result = self.cover(test, [*self.FIXED, "--fail-allocation", "beacon_write"], 0)
        self.assertEqual(outputs(result), {"-1"})


class Doorbell(DriverTest):
    RING = "ioctl(file, DOORBELL_RING);"
    END_LOGS = "ioctl(file, DOORBELL_END_LOGS);"
    COUNT = 'printf("%d", ioctl(file, DOORBELL_COUNT));'

    def driver(self, bug):
        return ["--device", "e1000", "--module", f"{MODULES / 'doorbell'} bug={bug}"]

    def case(self, first, second, set_up=""):
        return self.write("doorbell.c", HEADERS + """
            #include "%s/doorbell/doorbell.h"
            #define DRIVER "/sys/bus/pci/drivers/doorbell/"
            static int file, unbind;
            static char slot[32];
            void test_setup(void) {
                glob_t devices;
                assert(glob(DRIVER "0000:*", 0, NULL, &devices) == 0);
                strcpy(slot, basename(devices.gl_pathv[0]));
                unbind = open(DRIVER "unbind", O_WRONLY);
                file = open("/dev/doorbell", O_RDWR);
                assert(ioctl(file, DOORBELL_START_LOGS) == 0);
                ioctl(file, DOORBELL_COUNT);
                %s
            }
            void test_thread1(void) { %s }
            void test_thread2(void) { %s }""" % (MODULES, set_up, first, second))

    def test_a_handler_and_the_thread_that_it_wakes(self):
        test = self.case(self.RING, self.END_LOGS)
        handler = self.find(test, self.driver(1))
        self.assertEqual(handler["title"], "use-after-free in doorbell_log")
        self.assertRegex(handler["report"], "doorbell_interrupt")
        self.assertRegex(handler["diagram"], r"\(irq \d\)")

        self.assertRegex(self.find(test, self.driver(2))["report"], "doorbell_thread")
        self.cover(test, self.driver(0))

    def test_an_interrupt_on_top_of_the_holder_of_its_lock(self):
        test = self.case(self.RING, self.COUNT)
        failure = self.find(test, self.driver(3))
        self.assertEqual(failure["title"], "deadlock in doorbell_count and doorbell_interrupt")
        self.assertRegex(failure["report"], r"thread 2 has been interrupted by irq \d")
        self.assertEqual(outputs(self.cover(test, self.driver(0))), {"0", "1"})

    def test_an_interrupt_that_the_set_up_has_raised(self):
        test = self.case("", self.COUNT, self.RING)
        self.assertEqual(outputs(self.cover(test, self.driver(0))), {"0", "1"})

    def test_unbinding_under_an_open_file(self):
        test = self.case(self.RING, "assert(write(unbind, slot, strlen(slot)) > 0);")
        self.assertIn("doorbell_carry_out", self.find(test, self.driver(4))["report"])

        twin = self.json("explore", test, "--kernel", KERNEL, *self.driver(0), "--max-runs", 30)
        self.assertEqual(twin["isolation"], "reset")
        self.assertLess(twin["warm_up_runs"], 4 + twin["runs"] // 16)


if __name__ == "__main__":
    unittest.main()
