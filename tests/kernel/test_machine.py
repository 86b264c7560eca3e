"""The VM's CPUs, and what a user adds to it. Each set of devices and arguments costs a boot."""

import subprocess
import unittest

from harness import KERNEL, ROOT, CommandTest, outputs

DUP = ROOT / "examples/kernel/dup-vs-close.c"
ON_KERNEL = ("--kernel", KERNEL)


class MachineTest(CommandTest):
    def shell_case(self, script):
        return self.write("shell.c", f"""
            #include <stdlib.h>
            #include <unistd.h>
            void test_thread1(void) {{ close(dup(0)); }}
            void test_thread2(void) {{ close(dup(0)); }}
            void test_end(void) {{ system("{script}"); }}""")

    def qemu_img(self, *arguments):
        subprocess.run(["qemu-img", *arguments], cwd=self.folder, check=True, capture_output=True)

    def refuse(self, *options):
        return self.refusal("trace", DUP, *options, *ON_KERNEL)


class Layout(MachineTest):
    def test_what_can_move_is_on_the_last_cpu(self):
        test = self.shell_case("cat /sys/devices/system/cpu/isolated /proc/irq/default_smp_affinity"
                               " /sys/devices/virtual/workqueue/cpumask;"
                               "grep Cpus_allowed_list /proc/2/status")
        result = self.json("explore", test, "--max-runs", 2, *ON_KERNEL)
        self.assertEqual(outputs(result), {"0-6\n80\n80\nCpus_allowed_list:\t7"})


class Equipped(MachineTest):
    def test_every_vm_starts_from_the_set_up(self):
        (self.folder / "seed").mkdir()
        self.write("seed/greeting", "from the image\n")
        subprocess.run(["/sbin/mkfs.ext4", "-q", "-d", "seed", "seed.img", "4M"], cwd=self.folder,
                       check=True, stdout=subprocess.DEVNULL)
        image = (self.folder / "seed.img").read_bytes()

        # The file systems are unmounted, so that what a run reads has come from the disks.
        self.write("setup.sh", """
            mkfs.ext4 -q /dev/vdb
            mkdir /a /b
            mount /dev/vda /a; mount /dev/vdb /b
            echo from the set-up >> /a/greeting
            cp /a/greeting /b
            umount /a /b""")
        test = self.shell_case("mount /dev/vdb /b; cat /b/greeting; echo from a run >> /b/greeting;"
                               "umount /b; cat /sys/block/vdb/size;"
                               "cat /sys/module/loop/parameters/max_loop;"
                               "cat /proc/irq/*/virtio1/../effective_affinity_list;"
                               "grep -c 8086100e /proc/bus/pci/devices")
        expected = {"from the image\nfrom the set-up\n16384\n3\n7\n1"}

        usual = (test, "--isolation", "snapshot", "--run-timeout", 60, *ON_KERNEL)
        result = self.json("explore", *usual, "--max-runs", 2, "--disk", "seed.img", "--disk", "8M",
                           "--setup", "setup.sh", "--append", "loop.max_loop=3",
                           "--device", "e1000,romfile=")
        self.assertEqual((result["runs"], outputs(result)), (2, expected))

        again = self.json("replay", *usual, "--schedule", result["outcomes"][0]["schedule"])
        self.assertEqual(outputs(again), expected)
        self.assertEqual((self.folder / "seed.img").read_bytes(), image)

    def test_each_kind_of_image_has_its_size_and_contents(self):
        self.write("odd.img", "a part of a sector\n")
        self.write("plain.img", "from qcow2\n".ljust(4096, "."))
        self.qemu_img("convert", "-c", "-O", "qcow2", "plain.img", "packed.img")
        image = (self.folder / "packed.img").read_bytes()

        test = self.shell_case("cat /sys/block/vd?/size; head -qn1 /dev/vda /dev/vdb;"
                               "echo written | dd of=/dev/vdb conv=fsync 2>/dev/null")
        result = self.json("explore", test, "--max-runs", 2, "--isolation", "snapshot",
                           "--disk", "odd.img", "--disk", "packed.img", "--disk", "1T",
                           "--run-timeout", 60, *ON_KERNEL)
        self.assertEqual(outputs(result), {f"1\n8\n{2**31}\na part of a sector\nfrom qcow2"})
        self.assertEqual((self.folder / "packed.img").read_bytes(), image)


class Refused(MachineTest):
    def test_a_set_up_that_fails(self):
        message = self.refuse("--setup", self.write("bad.sh", "echo so far\ncat /none\ntrue\n"))
        self.assertRegex(message, r"(?s)bad.sh exited with 1.*so far.*/none")

    def test_a_set_up_that_never_ends(self):
        script = self.write("slow.sh", "sleep 1000\n")
        self.assertIn("had not finished", self.refuse("--setup", script, "--setup-timeout", 2))

    def test_what_would_reach_the_host(self):
        for device in ("e1000,netdev=net0", "virtio-9p-pci", "e1000,romfile=rom.bin"):
            self.assertIn("would reach outside the VM", self.refuse("--device", device))
        self.assertIn("is not a plain file", self.refuse("--disk", self.folder))

    def test_an_image_that_refers_to_another_file(self):
        self.write("base.img", "data")
        for option in ("backing_file=base.img,backing_fmt=raw", "data_file=data.img"):
            self.qemu_img("create", "-f", "qcow2", "-o", option, "top.img", "1M")
            self.assertIn("keeps its data in another file", self.refuse("--disk", "top.img"))

    def test_an_image_that_is_damaged_empty_or_too_large(self):
        (self.folder / "cut.img").write_bytes(b"QFI\xfb")
        self.assertIn("QEMU cannot open the disk", self.refuse("--disk", "cut.img"))

        for size, complaint in (("0", "is empty"), ("2T", "is too large")):
            self.qemu_img("create", "-f", "qcow2", "sized.img", size)
            self.assertIn(complaint, self.refuse("--disk", "sized.img"))

    def test_wrong_values(self):
        self.assertIn("neither a size nor an image", self.refuse("--disk", "64"))
        self.assertIn("cannot read the disk", self.refuse("--disk", "./missing.img"))
        self.assertIn("missing.sh", self.refuse("--setup", "missing.sh"))
        self.assertIn("not a valid device model", self.refuse("--device", "no-such-device"))
        self.assertIn("not yours to set", self.refuse("--append", "panic_on_warn=0"))


if __name__ == "__main__":
    unittest.main()
