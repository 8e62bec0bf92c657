"""A thousand mixed pods, up and down."""

from rig.builders import disruption_budget
from rig.cluster import is_ready
from rig.scaling import GUARDED, PINNED, general_pool, mixed_deployments, right_to_bind, scale_up


def test_pods_come_and_go_at_the_planned_price(cluster):
    assert scale_up(cluster, "nominate", spread_services=1) <= 1.02
    assert len(cluster.pods("agent")) == len(cluster.nodes())

    cluster.api.apply(disruption_budget(GUARDED, maxUnavailable=2), disruption_budget(PINNED, maxUnavailable=0))
    smaller = mixed_deployments(spread_services=1)
    for each in smaller[2:]:
        each["spec"]["replicas"] = 10
    cluster.api.apply(smaller)
    cluster.wait_until_running(190)
    pinned = {pod["metadata"]["uid"] for pod in cluster.pods(PINNED)}
    full_price = cluster.cloud.price_per_hour()
    cluster.api.apply(general_pool("0s"))

    def shrunk():
        assert sum(map(is_ready, cluster.pods(GUARDED))) >= 8
        return cluster.cloud.price_per_hour() < 0.5 * full_price

    cluster.wait_until("half the price is saved", shrunk, seconds=600)
    cluster.wait_until_running(190)
    assert {pod["metadata"]["uid"] for pod in cluster.pods(PINNED)} == pinned
    assert any(request["objectRef"].get("subresource") == "eviction" for request in cluster.requests())

    for each in smaller:
        cluster.scale(each["metadata"]["name"], 0)
    cluster.wait_until("all is gone", lambda: not (cluster.cloud.machines() or cluster.claims() or cluster.nodes()))
    assert not cluster.cloud.doubled_claims()


def test_binding_gives_the_planned_price_with_many_spreads(cluster):
    with right_to_bind(cluster):
        assert scale_up(cluster, "bind", spread_services=3) <= 1.02
    bindings = [request for request in cluster.requests() if request["objectRef"].get("subresource") == "binding"]
    assert len(bindings) > 800
