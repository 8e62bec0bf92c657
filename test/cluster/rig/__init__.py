"""What the cluster tests are built from."""

import pytest

pytest.register_assert_rewrite("rig.cluster", "rig.controller")
