"""Prints the prices that docs/controller.md gives. It is no part of the tests: pytest -s measure_steering.py"""

import pytest
from rig.cluster import Cluster
from rig.scaling import right_to_bind, scale_up


@pytest.mark.parametrize("spread_services", [1, 3])
@pytest.mark.parametrize("steering", ["nominate", "bind", "none"])
def test_realised_price(cluster: Cluster, steering: str, spread_services: int) -> None:
    with right_to_bind(cluster):
        scale_up(cluster, steering, spread_services)
