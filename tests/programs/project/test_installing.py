"""The package, the man page, the completions and `baton doctor`."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BATON, BROKEN, FAILURE, CommandTest

BUILD = Path(BATON).parent


def output_of(*words, **options):
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, **options).stdout


class Package(CommandTest):
    def test_it_runs_its_example_for_a_user_who_is_not_root(self):
        place = Path(output_of("mktemp", "-d").strip())
        self.addCleanup(shutil.rmtree, place)
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", place)
        [package] = place.glob("baton_*.deb")

        depends = output_of("dpkg-deb", "--field", package, "Depends")
        self.assertRegex(depends, r"libdw1.*libsqlite3-0")
        self.assertNotRegex(depends, "qemu|clang")
        self.assertIn("qemu-system-x86", output_of("dpkg-deb", "--field", package, "Suggests"))

        output_of("dpkg-deb", "--extract", package, place)
        for name in ("bin/baton-cc", "include/baton.h", "share/man/man1/baton.1.gz",
                     "share/bash-completion/completions/baton", "share/doc/baton/copyright",
                     "share/zsh/vendor-completions/_baton", "share/cmake/baton/Baton.cmake"):
            self.assertTrue((place / "usr" / name).exists(), name)

        place.chmod(0o777)
        example = "usr/share/doc/baton/examples/programs/lost-update.c"
        finished = subprocess.run(
            ["usr/bin/baton", "explore", example], cwd=place, capture_output=True, text=True,
            env={"PATH": "/usr/bin", "HOME": str(place)},
            user="nobody" if os.geteuid() == 0 else None)
        self.assertEqual(finished.returncode, FAILURE, finished.stderr)
        self.assertIn("savings.balance == 200", finished.stdout)


class Manual(CommandTest):
    def commands(self):
        listing = self.baton("--help").stdout.split("Subcommands:")[1]
        names = set(re.findall(r"^  ([a-z]+) ", listing, re.M)) - {"cc", "kernel"}
        self.assertIn("explore", names)
        return [[name] for name in names] + [["kernel", one] for one in ("build", "list", "remove")]

    def test_each_command_has_an_example_and_all_its_options_in_the_man_page(self):
        page = self.write("baton.1", self.baton("manual", "man").stdout)
        self.assertEqual(output_of("groff", "-man", "-Tutf8", "-ww", "-z", page), "")
        text = output_of("groff", "-man", "-Tutf8", "-P-cbou", "-rLL=300n", page)

        for command in self.commands():
            with self.subTest(command):
                words = " ".join(command)
                help_text = self.baton(*command, "--help").stdout
                self.assertRegex(help_text, f"Example: .*baton {words}")
                section = text.split(f"\n   baton {words}\n")[1].split("\n   baton ")[0]
                for option in re.findall(r"^  (--[a-z-]+)", help_text, re.M):
                    self.assertIn(option, section)

    def test_bash(self):
        script = self.write("baton.bash", self.baton("manual", "bash").stdout)
        driver = """source "$0"; COMP_WORDS=(baton "$@"); COMP_CWORD=$#
                    _baton baton "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """

        for words, expected in [(["ex"], "explore export"), (["kernel", "b"], "build"),
                                (["kernel", "build", "--pa"], "--patch"),
                                (["explore", "a.c", "--kee"], "--keep-going"),
                                (["replay", "--executor", ""], "spin sched-ext"),
                                (["replay", "--schedule", ""], ""),
                                (["explore", "a.out", "--", "--kee"], "")]:
            self.assertEqual(output_of("bash", "-c", driver, script, *words).strip(), expected)

    def test_zsh(self):
        self.write("_baton", self.baton("manual", "zsh").stdout)
        self.write(".zshrc", """
            fpath=($ZDOTDIR $fpath); autoload compinit; compinit -u -D
            baton() { print -r -- "ran: $*" }
            """)
        driver = r"""zmodload zsh/zpty; zpty shell zsh -d -i
                     zpty -w shell $'baton kern\tb\t--pat\t'
                     zpty -w shell $'baton repl\t--execut\tsc\t'
                     zpty -w shell exit; zpty -r shell"""
        text = subprocess.run(["zsh", "-fc", driver], cwd=self.folder, capture_output=True,
                              text=True, env={**os.environ, "ZDOTDIR": str(self.folder)}).stdout
        self.assertIn("ran: kernel build --patch", text)
        self.assertIn("ran: replay --executor sched-ext", text)


class Doctor(CommandTest):
    def path_without(self, *prefixes):
        folder = self.folder / "bin"
        folder.mkdir()
        for program in Path("/usr/bin").iterdir():
            if not program.name.startswith(prefixes):
                (folder / program.name).symlink_to(program)
        return {"PATH": str(folder)}

    def test_a_machine_that_has_everything(self):
        self.assertIn("has all that it needs", self.baton("doctor").stdout)

    def test_one_command_mends_all_and_programs_need_none_of_it(self):
        env = self.path_without("qemu", "bison", "pahole")
        result = self.json("doctor", status=BROKEN, env=env)
        self.assertEqual(result["remedies"], ["sudo apt install qemu-system-x86 bison pahole"])
        self.assertTrue(self.json("doctor", "--user", env=env)["ready"])

    def test_qemu_img_is_optional(self):
        result = self.json("doctor", env=self.path_without("qemu-img"))
        [check] = [check for check in result["checks"] if check["name"] == "qemu-img"]
        self.assertEqual((check["ok"], check["for"], result["ready"]), (False, "optional", True))

    def test_with_dnf(self):
        env = self.path_without("apt", "pahole", "clang")
        (self.folder / "bin/dnf").symlink_to("/usr/bin/true")
        self.assertIn("sudo dnf install clang lld llvm dwarves\n",
                      self.baton("doctor", status=BROKEN, env=env).stdout)

    def test_what_no_package_mends(self):
        for env, remedy in [({"BATON_CC": "no-such-cc"}, "Set BATON_CC"),
                            ({"XDG_CACHE_HOME": str(self.write("file", ""))}, "XDG_CACHE_HOME"),
                            ({"XDG_CACHE_HOME": str(self.folder)}, "XDG_CACHE_HOME")]:
            [said] = self.json("doctor", status=BROKEN, env=env)["remedies"]
            self.assertIn(remedy, said)


if __name__ == "__main__":
    unittest.main()
