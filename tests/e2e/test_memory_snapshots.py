"""PyTorch's memory snapshots."""

import pickle

import pytest
from made_dumps import MIB, Allocator, training


@pytest.fixture
def saved(tmp_path):
    def save(snapshot):
        (tmp_path / "memory.pickle").write_bytes(pickle.dumps(snapshot))
        return tmp_path / "memory.pickle"

    return save


def holders(report):
    return [
        (one.get("line"), one["bytes"] / MIB, one["growth"] / MIB) for one in report["memory"][0]["holders"]
    ]


def test_the_line_that_grows_leads_the_fix(cuwhy, saved):
    allocator = training(20, keeps_outputs=True)
    allocator.fail(30 * MIB)
    report = cuwhy.json("explain", saved(allocator.snapshot()))
    assert holders(report) == [(12, 200, 10), (3, 100, 0)]
    memory, leader = report["memory"][0], report["diagnoses"][0]
    assert (memory["moment"], memory["requested"], memory["steps"]) == ("out-of-memory", 30 * MIB, 20)
    assert leader["cause"] == "out-of-memory"
    assert "train.py:12" in leader["fixes"][0]["title"] and "10 MiB" in leader["fixes"][0]["title"]


def test_a_steady_job_is_shown_at_its_peak(cuwhy, saved):
    report = cuwhy.json("explain", saved(training(20, keeps_outputs=False).snapshot()))
    assert holders(report) == [(3, 100, 0), (20, 12, 0), (12, 10, 0), (10, 1, 0)]
    assert (report["verdict"], report["memory"][0]["growth"], report["memory"][0]["moment"]) == (
        "none",
        0,
        "peak",
    )


def test_the_layers_of_one_step_are_no_growth(cuwhy, saved):
    memory = cuwhy.json("explain", saved(training(1, keeps_outputs=True, layers=40).snapshot()))["memory"][0]
    assert (memory["steps"], memory["growth"]) == (0, 0)


def test_a_history_that_lost_its_start_still_adds_up(cuwhy, saved):
    report = cuwhy.json("explain", saved(training(20, keeps_outputs=True).snapshot(last_events=100)))
    assert holders(report) == [(12, 200, 10), (3, 100, 0)]


def test_a_failure_that_the_job_got_over_is_none(cuwhy, saved):
    allocator = Allocator()
    allocator.fail(900 * MIB)
    allocator.allocate(MIB, ("train.py", 1, "<module>"))
    assert cuwhy.json("explain", saved(allocator.snapshot()))["verdict"] == "none"


def test_fragments_are_told_from_the_cache(cuwhy, saved):
    allocator = training(1, keeps_outputs=True, slack=50 * MIB)
    allocator.fail(60 * MIB)
    snapshot = allocator.snapshot()
    snapshot["segments"].append({"total_size": 20 * MIB, "blocks": [{"size": 20 * MIB, "state": "inactive"}]})
    report = cuwhy.json("explain", saved(snapshot))
    sizes = [
        report["memory"][0][name] / MIB for name in ("reserved", "allocated", "fragmented", "largest_free")
    ]
    assert sizes == [230, 110, 100, 50]
    assert "expandable_segments" in report["diagnoses"][0]["fixes"][0]["command"]


def test_beside_its_log_it_adds_the_lines(cuwhy, saved, tmp_path):
    (tmp_path / "job.log").write_text(
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 30.00 MiB."
    )
    saved(training(20, keeps_outputs=True).snapshot())
    text = " ".join(cuwhy.run("explain", tmp_path).out.split())
    assert "stop keeping the tensors that train.py:12 makes" in text
    assert "train.py:12: 200 MiB in 20 tensors, 10 MiB more with each step" in text


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_report_to_post_hides_the_users_name(cuwhy, saved, form):
    allocator = Allocator()
    allocator.allocate(MIB, ("/home/marguerite/train.py", 1, "<b>load</b>"))
    posted = cuwhy.run("explain", "--format", form, saved(allocator.snapshot())).out
    assert "train.py" in posted and "marguerite" not in posted and (form != "html" or "<b>load" not in posted)
