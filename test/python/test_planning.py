"""plan, consolidate and verify: their input, their results and their errors."""

import dataclasses
import html
import json
import pickle
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy
import pytest
import stowage
import yaml
from kubernetes import client
from samples import SHOP, deployment, pod, program

NOW = "2030-01-02T03:04:05Z"


def cluster() -> list[dict[str, Any]]:
    """Three large nodes, with one small pod each."""
    pool = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": "main"},
        "spec": {"template": {"spec": {"requirements": []}}, "disruption": {"budgets": [{"nodes": "1"}]}},
    }
    objects: list[dict[str, Any]] = [pool]
    for name in "abc":
        labels = {
            "karpenter.sh/nodepool": "main",
            "karpenter.sh/capacity-type": "on-demand",
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "node.kubernetes.io/instance-type": "large",
            "topology.kubernetes.io/region": "east",
            "topology.kubernetes.io/zone": "east-a",
        }
        room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
        status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
        objects.append(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
        )
        objects.append(pod(f"on-{name}", "500m", nodeName=name))
        objects[-1]["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "controller": True}
        ]
    return objects


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        (
            {"policy": "cheapest", "effort": "fast", "seed": 7, "catalog": ["azure", "aws"], "region": "us-west-2"},
            [
                "--policy=cheapest",
                "--effort=fast",
                "--seed=7",
                "--provider=azure",
                "--provider=aws",
                "--region=us-west-2",
            ],
        ),
        (
            {"effort": "fast", "impaired_zones": ["us-east-1a"], "ignore_preferences": True, "policy_costs": False},
            ["--effort=fast", "--impaired-zone=us-east-1a", "--ignore-preferences", "--no-policy-costs"],
        ),
    ],
)
def test_a_plan_is_the_command_lines(options: dict[str, Any], flags: list[str]) -> None:
    plan = stowage.plan(SHOP, **options)
    assert plan.price_per_hour > 0
    assert json.loads(plan.to_json()) == json.loads(program("plan", "-f", SHOP, "-o", "json", *flags))


def test_the_table_and_the_report_are_the_command_lines(catalog: Path, tmp_path: Path) -> None:
    path = tmp_path / "web.json"
    path.write_text(json.dumps(deployment("web", 9)))
    plan = stowage.plan(path, catalog=catalog)
    assert str(plan) == program("plan", "-f", path, "--catalog", catalog)
    assert plan.to_html() == program("plan", "-f", path, "--catalog", catalog, "-o", "html")


def test_a_consolidation_is_the_command_lines(catalog: Path, tmp_path: Path) -> None:
    path = tmp_path / "cluster.yaml"
    path.write_text(yaml.safe_dump_all(cluster()))
    flags = ["consolidate", "-f", path, "--catalog", catalog, "--now", NOW, "-o", "json"]
    with pytest.warns(stowage.StowageWarning, match="the input has no") as caught:
        within_budget = stowage.consolidate(cluster(), catalog=catalog, now=NOW)
        result = stowage.consolidate(path, catalog=catalog, now=datetime.fromisoformat(NOW), ignore_budgets=True)
        too_dear = stowage.consolidate(path, catalog=catalog, eviction_charge=5)
    assert {each.filename for each in caught} == {__file__}
    assert within_budget.to_dict() == json.loads(program(*flags))
    assert result.to_dict() == json.loads(program(*flags, "--ignore-budgets"))
    assert (len(within_budget.remove_nodes), len(result.remove_nodes), too_dear.remove_nodes) == (1, 3, [])
    assert result.saving_per_hour == pytest.approx(0.9 - result.price_per_hour)
    assert result.to_frame("steps")["saving_per_hour"].sum() == pytest.approx(result.saving_per_hour)
    assert len(within_budget.to_frame("kept_nodes")) == 2
    assert stowage.verify(cluster(), result, catalog=catalog, now=NOW)


def test_every_form_of_input_gives_the_same_plan(catalog: Path, tmp_path: Path) -> None:
    web, lone = (
        deployment("web", 5, "100m"),
        pod("lone", "1500m", nodeSelector={"topology.kubernetes.io/zone": "east-b"}),
    )
    (tmp_path / "a.json").write_text(json.dumps(web))
    (tmp_path / "b.yaml").write_text(yaml.safe_dump(lone))
    resources = client.V1ResourceRequirements(requests={"cpu": "1500m", "memory": "1Gi"})
    # With no kind, as the items of a list come from the client.
    model = client.V1Pod(
        metadata=client.V1ObjectMeta(name="lone", creation_timestamp=datetime.now(UTC)),
        spec=client.V1PodSpec(
            containers=[client.V1Container(name="main", resources=resources)],
            node_selector=lone["spec"]["nodeSelector"],
        ),
    )
    web_model = client.V1Deployment(metadata=web["metadata"], spec=web["spec"])
    shared = stowage.Catalog(catalog)
    expected = stowage.plan([web, lone], catalog=shared)
    assert len(expected.assignment) == 6
    assert {node.zone for node in expected.nodes if "default/lone" in node.pods} == {"east-b"}
    sources: list[Any] = [
        tmp_path,
        str(tmp_path),
        (tmp_path / "a.json", lone),
        {"apiVersion": "v1", "kind": "List", "items": [web, lone]},
        yaml.safe_dump_all([web, lone]),
        iter([[web], None, lone]),
        [deployment("web", numpy.int64(5), numpy.float32(0.1)), lone],
        [web_model, model],
        [client.V1DeploymentList(items=[web_model]), client.V1PodList(items=[model])],
    ]
    for source in sources:
        assert stowage.plan(source, catalog=shared) == expected, source
    with pytest.raises(stowage.InputError, match="pass the model itself"):
        stowage.plan(model.to_dict(), catalog=shared)


def test_no_pods_need_no_nodes(catalog: Path) -> None:
    with pytest.warns(stowage.StowageWarning, match="no pods"):
        plan = stowage.plan([], catalog=catalog)
    assert (plan.nodes, plan.price_per_hour) == ([], 0)
    assert "price_per_hour" in plan.to_frame()


def test_results_become_data_frames(catalog: Path) -> None:
    plan = stowage.plan([deployment("web", 8), pod("huge", "64")], catalog=catalog, policy="cheapest")
    nodes = plan.to_frame()[["instance_type", "price_per_hour", "pods", "cpu_requested", "memory_allocatable"]]
    assert nodes.values.tolist() == [["large", 0.3, 8, 8, 32 * 2**30]]
    pods = plan.to_frame("pods").set_index("pod")
    assert pods["node"].count() == 8
    assert pods.loc["default/huge", "reason"] == plan.unschedulable[0].reason
    assert stowage.Catalog(catalog).to_frame().groupby("instance_type")["cpu"].max().to_dict() == {
        "large": 8,
        "small": 2,
    }


def test_pandas_is_needed_only_for_frames(catalog: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "pandas", None)
    plan = stowage.plan(pod("a"), catalog=catalog)
    with pytest.raises(ImportError, match="pip install pandas"):
        plan.to_frame()


def test_a_notebook_gets_the_report_in_a_sandbox(catalog: Path) -> None:
    markup = "\"></iframe></script><b id='mine'>"
    plan = stowage.plan(pod("a", nodeSelector={"team": markup}), catalog=catalog)
    verdict = stowage.verify(pod("a"), {"nodes": [{"name": markup, "nodePool": "none"}]}, catalog=catalog)
    for result in (plan, verdict):
        found = re.fullmatch(
            r'<iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"<>]*)"></iframe>', result._repr_html_() or ""
        )
        assert found
        page = html.unescape(found[1])
        assert page == result.to_html()
        assert "\\u003cb id='mine'>" in page and "<b id" not in page


def test_results_and_errors_cross_processes(catalog: Path) -> None:
    shared = pickle.loads(pickle.dumps(stowage.Catalog(catalog)))
    plan = stowage.plan(deployment("web", 3), catalog=shared)
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy, str(copy), copy.to_html()) == (plan, str(plan), plan.to_html())
    error = pickle.loads(pickle.dumps(stowage.InputError("bad", "NOT_FOUND", file="a.yaml", line=3)))
    assert (str(error), error.code, error.file, error.line) == ("bad", "NOT_FOUND", "a.yaml", 3)


def test_verify_takes_a_plan_in_any_form(catalog: Path, tmp_path: Path) -> None:
    web = deployment("web", 4)
    plan = stowage.plan(web, catalog=catalog)
    (tmp_path / "plan.json").write_text(plan.to_json())
    for form in (plan, plan.to_dict(), plan.to_json(), tmp_path / "plan.json"):
        verdict = stowage.verify(web, form, catalog=catalog)
        assert verdict and verdict.price_per_hour == plan.price_per_hour
    assert '"title": "Plan"' in verdict.to_html()

    edited = dataclasses.replace(plan, price_per_hour=0.01)
    assert edited._repr_html_() is None
    assert list(stowage.verify(web, edited, catalog=catalog).to_frame()["rule"]) == ["PRICE"]
    verdict = stowage.verify(deployment("web", 4, "2"), plan, catalog=catalog)
    assert not verdict and verdict.violations[0].rule == "RESOURCES"


def test_a_time_limit_returns_the_plan_so_far(catalog: Path) -> None:
    plan = stowage.plan([pod(f"p{i}", f"{300 + i}m") for i in range(99)], catalog=catalog, time_limit=timedelta(0))
    assert plan.status == "STOPPED"
    assert len(plan.assignment) + len(plan.unschedulable) == 99


def places(source: Any, **options: Any) -> tuple[object, ...]:
    with pytest.raises(stowage.InputError) as caught:
        stowage.plan(source, **options)
    return caught.value.file, caught.value.line, caught.value.object, caught.value.field


def test_errors_carry_their_places(catalog: Path, tmp_path: Path) -> None:
    path = tmp_path / "my web: 2.yaml"
    template = json.dumps(deployment("web", 1)["spec"]["template"])
    path.write_text(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: many\n"
        + f"  template: {template}\n"
    )
    assert places(path, catalog=catalog) == (str(path), 5, "Deployment default/web", "spec.replicas")
    field = "spec.containers[0].resources.requests.cpu"
    assert places([pod("a"), pod("b", "lots")], catalog=catalog) == ("objects[1]", 1, "Pod default/b", field)
    assert places(tmp_path / "no: such.yaml", catalog=catalog) == (str(tmp_path / "no: such.yaml"), None, None, None)
    assert places([pod("a", float("nan"))], catalog=catalog)[0] == "objects[0]"
    assert places([{"spec": {}}], catalog=catalog) == ("objects[0]", None, None, "kind")
    assert places([pod("a"), 7], catalog=catalog)[0] == "objects[1]"
    assert places([], catalog="gcp") == ("gcp", None, None, "catalog")
    assert places([], catalog=tmp_path)[0] == str(tmp_path / "instance_types.csv")
    (tmp_path / "instance_types.csv").write_text("name,provider,capacity:cpu\nsmall,test,two\n")
    (tmp_path / "offerings.csv").write_text("instance_type,region,zone,capacity_type,price_per_hour\n")
    assert places([], catalog=tmp_path) == (str(tmp_path / "instance_types.csv"), 2, None, "capacity:cpu")
    with pytest.raises(stowage.InputError) as caught:
        stowage.verify(pod("a"), {"nodes": [{"pods": 3}]}, catalog=catalog)
    assert (caught.value.file, caught.value.field) == ("plan", "nodes[0].pods")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("effort", "hard"),
        ("policy", "best"),
        ("seed", -1),
        ("threads", 1.5),
        ("time_limit", float("nan")),
        ("time_limit", "2s"),
        ("now", datetime(2030, 1, 1)),
        ("now", "noon"),
        ("region", 3),
        ("catalog", []),
        ("priority_cutoff", 2**40),
    ],
)
def test_a_bad_argument_is_named(name: str, value: Any, catalog: Path) -> None:
    assert places([], **{"catalog": catalog, name: value}) == (None, None, None, name)


def test_a_slip_is_a_warning(catalog: Path) -> None:
    with pytest.warns(stowage.StowageWarning, match="nothing in the home region, west"):
        assert stowage.plan(pod("a"), catalog=catalog, region="west").unschedulable
