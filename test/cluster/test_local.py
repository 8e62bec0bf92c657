"""`./dev cluster` gives the controller the rights that its flags need."""

from rig.builders import deployment

from tools.cluster.__main__ import start_controller
from tools.cluster.process import free_ports


def test_the_local_cluster_can_bind(cluster, pytestconfig):
    program = pytestconfig.getoption("--stowage").resolve()
    address = f"127.0.0.1:{free_ports(1)[0]}"
    controller = start_controller(cluster.plane, cluster.folder, program, address, ["--steering", "bind"])
    try:
        cluster.api.apply(deployment("web", 5))
        cluster.wait_until_running(5)
    finally:
        assert controller.stop() == 0
    bindings = [each for each in cluster.requests() if each.get("objectRef", {}).get("subresource") == "binding"]
    assert {each["responseStatus"]["code"] for each in bindings} == {201}
