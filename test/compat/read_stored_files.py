"""Runs the program, whose path is the argument, on the files that release 0.1 stored."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

FILES = Path(__file__).parent / "files"
PROGRAM = Path(sys.argv.pop(1)).resolve()
MANIFESTS = "-f manifests.yaml --catalog catalog --now 2026-03-01T09:00:00Z"

# Each stored document, with the command that printed it and its exit code.
DOCUMENTS = {
    "plan.json": (f"plan {MANIFESTS}", 3),
    "catalog.json": ("catalog --config providers.yaml --sort name", 0),
    "consolidation.json": (f"consolidate {MANIFESTS}", 3),
    "simulation.json": (f"simulate {MANIFESTS} --scenario scenario.yaml", 3),
}
# The keys below these are data, which a better plan may change.
MAPS = {"labels", "capacity", "allocatable", "requested", "hugepages"}


def stowage(command, exit_code=0):
    ran = subprocess.run([PROGRAM, *command.split()], cwd=FILES, capture_output=True, text=True)
    assert ran.returncode == exit_code, f"{command} ended in {ran.returncode}:\n{ran.stdout}{ran.stderr}"
    return ran.stdout


def stored(name):
    return json.loads((FILES / name).read_text())


def lost_keys(old, new, path=""):
    """The places where a script that could read `old` would fail on `new`."""
    numbers = {type(old), type(new)} <= {int, float}
    if old is None or new is None or numbers:
        return []
    if type(old) is not type(new):
        return [path]
    if isinstance(old, list):
        return [lost for item in new for example in old[:1] for lost in lost_keys(example, item, path + "[]")]
    if not isinstance(old, dict) or path.rpartition(".")[2] in MAPS:
        return []
    return [
        lost
        for key in old
        for lost in (lost_keys(old[key], new[key], f"{path}.{key}") if key in new else [f"{path}.{key}"])
    ]


class StoredFiles(unittest.TestCase):
    def test_the_stored_plan_is_still_valid(self):
        for source in (MANIFESTS, "-f problem.pb"):
            for plan in ("plan.json", "plan.yaml"):
                stowage(f"verify {source} --plan {plan}")

    def test_the_saved_problem_is_solved_as_its_manifests_are(self):
        plan = json.loads(stowage("plan -f problem.pb -o json", 3))
        self.assertEqual(plan["nodes"], json.loads(stowage(f"plan {MANIFESTS} -o json", 3))["nodes"])
        self.assertEqual([refusal["pod"] for refusal in plan["unschedulable"]], ["default/giant"])
        self.assertEqual(plan["unschedulable"][0]["reason"], stored("plan.json")["unschedulable"][0]["reason"])

    def test_each_command_still_prints_every_key(self):
        for name, (command, exit_code) in DOCUMENTS.items():
            with self.subTest(name):
                self.assertEqual(lost_keys(stored(name), json.loads(stowage(command + " -o json", exit_code))), [])

    def test_offerings_keep_their_ids_and_prices(self):
        def prices(listing):
            return {offering["id"]: offering["pricePerHour"] for offering in listing["offerings"]}

        listed = json.loads(stowage(DOCUMENTS["catalog.json"][0] + " -o json"))
        self.assertEqual(prices(listed), prices(stored("catalog.json")))

    def test_a_lost_key_is_noticed(self):
        old = {"nodes": [{"name": "a", "price": 1, "labels": {"x": "y"}}], "status": "OPTIMAL"}
        new = {"nodes": [{"price": 0.5, "labels": {}, "added": 1}], "status": 1}
        self.assertEqual(lost_keys(old, new), [".nodes[].name", ".status"])


unittest.main()
