from pathlib import Path

import pytest
from harness_run import PROGRAM, run_harness
from samples import ROOT
from stowage import InputError, Trace, TracePod
from stowage.traces import DAY, GPU, read_dlrm, read_openb, read_tianchi

OPENB = (
    "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n"
)
ROW = "a,1500,2048,1,460,,LS,Running,10,70,10\n"


def write(folder: Path, content: str | bytes) -> Path:
    path = folder / "trace.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_the_three_formats_are_read(tmp_path: Path) -> None:
    expected = (TracePod("a", {"cpu": "1500m", "memory": "2Gi", GPU: 1}, 10, 70),)
    assert read_openb(write(tmp_path, OPENB + ROW + "never,1,1,0,0,,BE,Failed,5,5,\n")).pods == expected
    from_a_spreadsheet = "\ufeff" + (OPENB.upper() + ",,,\n" + ROW.replace("1500", ' "1500"') + "\n").replace(
        "\n", "\r\n"
    )
    assert read_openb(write(tmp_path, from_a_spreadsheet)).pods == expected
    dlrm = (
        "instance_sn,app_name,cpu_request,gpu_request,memory_request,max_instance_per_node,creation_time,deletion_time\n"
        "late,rank,4,1,0.5,-1,900.5,\n"
        "early,search,6,0,20.0,2,,7200.0\n"
    )
    assert read_dlrm(write(tmp_path, dlrm)).pods == (
        TracePod("early", {"cpu": 6, "memory": "20Gi"}, 0, 7200, "search", 2),
        TracePod("late", {"cpu": 4, "memory": "512Mi", GPU: 1}, 900.5, None, "rank"),
    )
    assert read_tianchi(write(tmp_path, "app_id,replicas,cpu_cores,memory_gb\n7,2,1,8\n")).pods == tuple(
        TracePod(f"app7-{index}", {"cpu": 1, "memory": "8Gi"}, app="app7") for index in range(2)
    )


@pytest.mark.parametrize(
    ("content", "line", "column", "words"),
    [
        ("", 1, "name", "expected one column name"),
        ((OPENB + ROW).replace(",", ";"), 1, "name", "parted by commas"),
        (OPENB.replace("qos", "num_gpu") + ROW, 1, "num_gpu", "expected one column"),
        (OPENB + ROW.replace("1500", "1.5k"), 2, "cpu_milli", "column 2, cpu_milli: expected a number"),
        (OPENB + ROW.replace("2048", "nan"), 2, "memory_mib", "found 'nan'"),
        (OPENB + ROW.replace("2048", "-1"), 2, "memory_mib", "found '-1'"),
        (OPENB + ROW.replace(",1,", ",0.5,"), 2, "num_gpu", "a whole number"),
        (OPENB + ROW.replace(",,", ",V100,"), 2, "gpu_spec", "not supported"),
        (OPENB + ROW.replace("70", "9"), 2, "deletion_time", "before the creation_time"),
        (OPENB + ROW + "\n" + ROW, 4, "name", "line 2 has 'a' too"),
        (OPENB + ROW.replace("1500", "1,500"), 2, None, "12 cells under 11 headings"),
        (OPENB + ROW + "Total" + ROW[1:], 3, "name", "a sum of the others"),
        (OPENB + ROW[:12], 2, None, "column 5: found 4 cells"),
        (OPENB + '"' + ROW, 2, None, "unexpected end of data"),
        ((OPENB + ROW).encode("utf-16"), 1, None, "not UTF-8"),
    ],
)
def test_bad_input_is_named(tmp_path: Path, content: str | bytes, line: int, column: str | None, words: str) -> None:
    path = write(tmp_path, content)
    with pytest.raises(InputError) as caught:
        read_openb(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert words in str(caught.value)
    assert (caught.value.file, caught.value.line, caught.value.field) == (str(path), line, column)


def test_bad_pods_and_paths_are_named(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="none.csv: cannot read it"):
        read_dlrm(tmp_path / "none.csv")
    with pytest.raises(InputError, match="pod a: requests.cpu: expected a quantity"):
        TracePod("a", {"cpu": "lots"})
    with pytest.raises(InputError, match="pod a: departure: 1 is before"):
        TracePod("a", {}, 2, 1)
    with pytest.raises(InputError, match="pod a: max_per_node"):
        TracePod("a", {}, max_per_node=2)
    with pytest.raises(InputError, match=r"pods\[1\]: another pod is named a"):
        Trace([TracePod("a", {})] * 2)


def test_a_window_sets_the_clock_back() -> None:
    times = {"gone": (0, 100), "there": (0, None), "within": (150, 160), "late": (200, 300)}
    window = Trace(TracePod(name, {"cpu": 1}, *each) for name, each in times.items()).window(100, 200)
    assert [(pod.name, pod.arrival, pod.departure) for pod in window] == [("there", 0, None), ("within", 50, 60)]
    assert window.duration == 100
    assert list(window.where(lambda pod: pod.departure).to_frame().cpu) == [1]


def test_the_guide_shows_the_harness_and_it_runs(tmp_path: Path) -> None:
    program = PROGRAM.read_text()
    assert f"```python\n{program}```" in (ROOT / "docs/guides/harness.md").read_text()
    assert len(program.splitlines()) < 40
    day = 120 * DAY
    rows = [
        f"pod-{i},{2000 + i % 3 * 3000},8192,{i % 2},1000,,LS,Running,{day + i * 600},{day + 9000 + i * 900},\n"
        for i in range(8)
    ]
    costs = run_harness(write(tmp_path, OPENB + "".join(rows)), tmp_path)
    assert 0 < costs["Stowage"] < costs["mine"]
