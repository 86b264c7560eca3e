"""A schedule's paths stay within its repository, or else the current folder and its own.

The kernel here does not exist, so a command whose paths are accepted ends by saying that.
"""

import unittest

from harness import BAD_INPUT, CommandTest

ACCEPTED = "there is no kernel named no-such-one"
SECRET = "the secret itself"


class SchedulePaths(CommandTest):
    def setUp(self):
        super().setUp()
        self.secret = self.write("private/secret.c", SECRET)
        self.folder /= "project"
        self.write("tests/a.c", "int main(void) { return 0; }")
        self.write("data/file", "fine")

    def answer(self, keys, *options, schedule="tests/a.toml"):
        self.write(schedule, f"format = 1\n{keys}\n")
        return self.refusal("replay", "tests/a.c", "--schedule", schedule, "--kernel",
                            "no-such-one", *options)

    def assert_refused(self, keys, **where):
        self.assertRegex(self.answer(keys, **where), "secret.c, which is outside")

    def test_each_key(self):
        (self.folder / "tests/link.c").symlink_to(self.secret)
        (self.folder / "tests/up").symlink_to(self.secret.parent)
        for path in (self.secret, "../../private/secret.c", "../private/secret.c", "./link.c",
                     "up/secret.c", "missing/../link.c"):
            for keys in ('copy = ["{}"]', 'disks = ["{}"]', 'setup = "{}"', 'modules = ["{} a=1"]'):
                with self.subTest(keys.format(path)):
                    self.assert_refused(keys.format(path))

    def test_each_command(self):
        self.write("tests/a.toml", f'format = 1\ntarget = "kernel"\nsetup = "{self.secret}"\n')
        for command in ("replay", "trace", "minimise", "export", "gui"):
            with self.subTest(command):
                message = self.refusal(command, "tests/a.c", "--schedule", "tests/a.toml")
                self.assertRegex(message, "(?s)is outside.*--setup ../private/secret.c")

        ktap = self.baton("test", "tests", "--junit", "junit.xml", status=BAD_INPUT).stdout
        self.assertIn("is outside", ktap)
        self.assertNotIn(SECRET, ktap + (self.folder / "junit.xml").read_text())

    def test_links_inside_a_folder(self):
        self.write("driver/driver.c", "")
        self.write("other/other.c", "")
        (self.folder / "driver/secret.h").symlink_to(self.secret)
        (self.folder / "other/headers").symlink_to(self.secret.parent)
        for keys in ('copy = ["../driver"]', 'modules = ["../driver"]', 'modules = ["../other"]',
                     'modules = ["../driver/driver.c"]'):
            with self.subTest(keys):
                self.assert_refused(keys)

    def test_the_test_itself(self):
        (self.folder / "tests/link.c").symlink_to(self.secret)
        self.write("tests/b.toml", 'format = 1\ntest = "link.c"\n')
        for path in ("tests", "tests/b.toml"):
            ktap = self.baton("test", path, status=BAD_INPUT).stdout
            self.assertIn("secret.c, which is outside", ktap)
            self.assertNotIn(SECRET, ktap)

    def test_what_is_inside_or_on_the_command_line(self):
        (self.folder / "data/link").symlink_to("../tests/a.c")
        self.assertIn(ACCEPTED, self.answer('copy = ["../data", "./a.c"]'))
        self.assertIn(ACCEPTED, self.answer(f'copy = ["{self.secret}"]', "--copy", self.secret))
        self.assertIn(ACCEPTED, self.answer('copy = ["./secret.c"]', schedule="../private/a.toml"))

    def test_a_repository_is_the_whole_bound(self):
        self.write("tests/.git/config", "a token")
        self.assertIn("is outside", self.answer('copy = ["../data/file"]'))
        self.assertIn("is outside", self.answer('copy = [".git/config"]'))
        self.assertIn(ACCEPTED, self.answer('copy = ["../a.c", ".."]', schedule="tests/in/a.toml"))

    def test_devices(self):
        for device in ("e1000,romfile=a", "loader,file=a", "usb-kbd,pcap=a", "cxl-type3,cdat=a",
                       "e1000,driver=guest-loader,kernel=a"):
            with self.subTest(device):
                self.assertIn("would reach outside the VM", self.answer(f'devices = ["{device}"]'))

    def test_a_colon_in_a_path(self):
        self.write("tests/12:30/log", "")
        self.assertIn(ACCEPTED, self.answer("", "--copy", "tests/12:30/log"))
        self.assertIn(ACCEPTED, self.answer("", "--copy", "tests/12:30:at:noon"))
        self.assertIn(ACCEPTED, self.answer('copy = ["12:30/log", "12:30:at:noon"]'))


if __name__ == "__main__":
    unittest.main()
