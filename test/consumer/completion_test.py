"""Presses Tab in real shells. The arguments are the program's path, then the shells; by default only bash."""

import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
SHELLS = sys.argv[2:] or ["bash"]

# How each shell starts with none of the user's settings, and how it loads the script.
START = {
    "bash": ("bash --norc --noprofile", "source <(stowage completion bash)"),
    "zsh": ("zsh -f", "autoload compinit; compinit -u -D; source <(stowage completion zsh)"),
    "fish": ("fish --no-config", "stowage completion fish | source"),
}
CASES = {
    "conso": "consolidate",
    "--vers": "--version",
    "plan --time-l": "plan --time-limit",
    "plan --effort th": "plan --effort thorough",
    "plan --effort=th": "plan --effort=thorough",
    "plan --stats -o ya": "plan --stats -o yaml",
    "verify --plan my": "verify --plan my plan.json",
    "plan --catalog pri": "plan --catalog prices",
    "simulate --sce": "simulate --scenario",
    "completion z": "completion zsh",
}


def output(*arguments):
    return subprocess.check_output([PROGRAM, *arguments], text=True)


def press_tab(shell, lines):
    """What the program is given when each line is typed, then Tab and Enter."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "prices").mkdir()
        (folder / "primer.txt").touch()
        (folder / "my plan.json").touch()
        stand_in = folder / "stowage"
        stand_in.write_text(f'#!/bin/sh\n[ -e loaded ] || exec "{PROGRAM}" "$@"\necho "$*" >>given\necho RAN\n')
        stand_in.chmod(0o755)
        ours, theirs = pty.openpty()
        start, load = START[shell]
        environment = {"PATH": f"{name}:{os.environ['PATH']}", "HOME": name, "TERM": "xterm", "LANG": "C.UTF-8"}
        process = subprocess.Popen(
            ["setsid", "--ctty", *start.split()], stdin=theirs, stdout=theirs, stderr=theirs, cwd=name, env=environment
        )
        try:
            for line in [f"{load}; touch loaded; stowage", *(f"stowage {line}\t" for line in lines)]:
                os.write(ours, line.encode() + b"\r")
                screen = b""
                while b"RAN\r" not in screen:
                    assert select.select([ours], [], [], 120)[0], f"{shell} is stuck at {screen!r}"
                    screen += os.read(ours, 4096)
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)
        return [line.rstrip("/") for line in (folder / "given").read_text().splitlines()[1:]]


class Completion(unittest.TestCase):
    def test_tab_completes_commands_flags_and_values(self):
        for shell in SHELLS:
            with self.subTest(shell):
                self.assertEqual(press_tab(shell, CASES), list(CASES.values()))

    def test_every_flag_of_the_help_is_in_every_script(self):
        commands = re.findall(r"^  (\w+)", output("--help").partition("Subcommands:")[2], re.MULTILINE)
        self.assertIn("plan", commands)
        flags = {flag for each in commands for flag in re.findall(r"^  (?:-\w,)?--([\w-]+)", output(each, "-h"), re.M)}
        self.assertIn("filename", flags)
        for shell, spelling in (("bash", "--"), ("zsh", "--"), ("fish", "-l ")):
            script = output("completion", shell)
            self.assertEqual([flag for flag in flags if spelling + flag not in script], [], shell)


unittest.main(argv=sys.argv[:1])
