"""The program without Clp, beside the usual one: their paths are the two arguments."""

import json
import subprocess
import sys
import unittest

USUAL, WITHOUT_CLP = sys.argv.pop(1), sys.argv.pop(1)


def deployment(index):
    requests = {"cpu": f"{250 + index * 370 % 3000}m", "memory": f"{300 + index * 1130 % 6000}Mi"}
    spec = {"replicas": 5 + index, "template": {"spec": {"containers": [{"resources": {"requests": requests}}]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": f"app{index}"}, "spec": spec}


def plan(program, source, effort):
    apps = json.dumps([deployment(index) for index in range(20)])
    command = [program, "plan", *source.split(), "--effort", effort, "-o", "json"]
    # An exit code of 0 says that the verifier passed the plan, and that it places every pod.
    return json.loads(subprocess.run(command, input=apps, stdout=subprocess.PIPE, text=True, check=True).stdout)


class WithoutClp(unittest.TestCase):
    def test_plans_are_valid_and_near_in_price_and_bounds_are_true(self):
        groups = "-f examples/manifests/groups.yaml --catalog examples/manifests/catalog"
        for source in ("-f -", "-f examples/manifests/shop.yaml", groups):
            usual = plan(USUAL, source, "balanced")["pricePerHour"]
            for effort in ("fast", "balanced"):
                with self.subTest(source=source, effort=effort):
                    result = plan(WITHOUT_CLP, source, effort)
                    self.assertLessEqual(result["pricePerHour"], usual * 1.1)
                    self.assertTrue(0 < result["lowerBoundPerHour"] <= usual)


unittest.main()
