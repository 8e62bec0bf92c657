"""tools/check_layers.py must refuse what it is there to refuse."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from check_layers import faults_in  # noqa: E402

REFUSED = [
    ("core/solve.cc", '"support/http/transfer.h"'),
    ("support/http/client.cc", '"core/problem/cluster.h"'),
    ("core/solve.cc", '"stowage/aws_provider.h"'),
    ("core/verify/fit.cc", '"core/solver/state/state.h"'),
    ("core/solver/bound/fluid.cc", '"core/solver/search/pack.h"'),
    ("providers/fake/ledger.cc", "<stowage/manifests.h>"),
    ("kube/controller/loop.cc", '"core/provision/pass.h"'),
    ("core/outcome/usage.cc", '"core/solver/rules/quota_ledger.h"'),
    ("providers/azure/launch.cc", '"providers/aws/api.h"'),
    ("examples/embed/main.cc", '"support/text/words.h"'),
    ("kube/controller/loop.cc", '"kube/manifests/fields.h"'),
    ("kube/controller/loop.cc", '"../manifests/fields.h"'),
    ("cli/run.cc", '"test/support/catch.h"'),
    ("include/stowage/solve.h", '"core/problem/cluster.h"'),
    ("include/stowage/solve.h", "<fmt/format.h>"),
    ("core/unlisted/new.cc", "<vector>"),
    ("providers/unlisted/new.cc", "<vector>"),
]
ALLOWED = [
    ("kube/controller/loop.cc", '"kube/client/api.h"'),
    ("kube/controller/loop.cc", '"stowage/manifests.h"'),
    ("test/solver/aims_test.cc", '"core/solver/search/pack.h"'),
]


class Layers(unittest.TestCase):
    def test_includes(self):
        for cases, faults in ((REFUSED, 1), (ALLOWED, 0)):
            for path, header in cases:
                with self.subTest(path=path, header=header):
                    self.assertEqual(len(list(faults_in({path: [f"#include {header}"]}))), faults)


unittest.main()
