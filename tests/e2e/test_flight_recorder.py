"""PyTorch's flight recorder dumps. tests/large/test_real_hangs.py reads real ones."""

import gzip
import json
import os
import pickle
import random
import shutil

import pytest
from made_dumps import collective, flight_record, write_job
from watching import watch

DONE = [collective(1), collective(2)]
WAITING = [*DONE, collective(3, state="scheduled")]


def save(folder, entries_by_rank, *groups):
    for rank, entries in entries_by_rank.items():
        record = flight_record(entries, *groups or [range(4)])
        (folder / f"comm_lib_trace_rank_{rank}").write_bytes(pickle.dumps(record, protocol=2))
    return folder


def with_odd(entries, others=WAITING):
    return {0: others, 1: others, 2: entries, 3: others}


def test_one_odd_rank_among_4096(cuwhy, tmp_path):
    rng = random.Random(17)
    odd = rng.randrange(4096)
    write_job(
        tmp_path, 4096, odd, done=2, its_last=[collective(3, state="scheduled", size=rng.randrange(1000))]
    )
    report = cuwhy.json("explain", tmp_path)
    assert (report["failure"]["rank"], report["failure"]["ranks"]) == (odd, [odd])
    assert [len(group["ranks"]) for group in report["stacks"]] == [1, 4095]


@pytest.mark.parametrize(
    "entries, words, cause",
    [
        (DONE, "rank 2 never entered `all_reduce` number 3, in which ranks 0-1, 3 wait", "ranks-out-of-step"),
        ([], "rank 2 never entered", "ranks-out-of-step"),
        ([*DONE, collective(3, "broadcast", "scheduled")], "rank 2 called `broadcast`", "ranks-out-of-step"),
        (
            [*DONE, collective(3, state="started", size=8)],
            "with 8 Float elements; ranks 0-1, 3",
            "ranks-out-of-step",
        ),
        ([collective(1), collective(2, state="started"), WAITING[2]], "rank 2 did not finish", None),
    ],
    ids=["absent", "no entries", "another collective", "another size", "its GPU stopped"],
)
def test_how_a_rank_is_odd(cuwhy, tmp_path, entries, words, cause):
    report = cuwhy.json("explain", save(tmp_path, with_odd(entries)))
    assert (report["failure"]["ranks"], words in report["failure"]["text"]) == ([2], True)
    assert next((one["cause"] for one in report["diagnoses"]), None) == cause


def test_the_line_of_the_other_collective_is_shown(cuwhy, tmp_path):
    report = cuwhy.json(
        "explain", save(tmp_path, with_odd([*DONE, collective(3, "barrier", "scheduled", line=40)]))
    )
    assert report["diagnoses"][0]["user_frame"]["line"] == 40


def test_a_failed_collective_that_counts_as_retired(cuwhy, tmp_path):
    retired = [entry | {"state": "scheduled", "retired": True} for entry in WAITING]
    assert cuwhy.json("explain", save(tmp_path, with_odd(retired[:2], retired)))["failure"]["ranks"] == [2]
    assert cuwhy.json("explain", save(tmp_path, with_odd(retired, retired)))["verdict"] == "none"


def test_waits_are_followed_through_groups_and_transfers(cuwhy, tmp_path):
    dumps = {
        0: WAITING,
        1: [*DONE, collective(0, "recv 1<-2", "scheduled")],
        2: [*DONE, collective(1, state="scheduled", group="1")],
        3: DONE,
    }
    assert cuwhy.json("explain", save(tmp_path, dumps, range(4), [2, 3]))["failure"]["ranks"] == [3]


def test_sizes_may_differ_where_the_collective_allows_it(cuwhy, tmp_path):
    dumps = {rank: [collective(1, "all_to_all", "scheduled", size=rank)] for rank in range(4)}
    report = cuwhy.json("explain", save(tmp_path, dumps))
    assert "ranks" not in report["failure"] and "every member entered" in report["failure"]["text"]
    assert report["diagnoses"][0]["confidence"] == "possible"


def test_a_job_that_ended_well_is_no_failure(cuwhy, tmp_path):
    report = cuwhy.json("explain", save(tmp_path, with_odd(DONE, DONE)))
    assert (report["verdict"], report["notes"]) == (
        "none",
        ["no collective is pending in the flight recorder's 4 dumps"],
    )


def test_one_missing_dump_is_suspect_but_another_nodes_are_not(cuwhy, tmp_path):
    dumps = {rank: WAITING for rank in (0, 1, 3)}
    assert cuwhy.json("explain", save(tmp_path, dumps))["failure"]["ranks"] == [2]
    report = cuwhy.json("explain", save(tmp_path, dumps, range(8)))
    assert (report["diagnoses"], "ranks" in report["failure"]) == ([], False)
    assert "ranks 2, 4-7 left no dump" in report["failure"]["text"]


def test_a_dump_of_an_earlier_job_is_left_out(cuwhy, tmp_path):
    old = [collective(900) | {"time_created_ns": 10**18}]
    report = cuwhy.json("explain", save(tmp_path, with_odd(old)))
    assert report["failure"]["text"].startswith("rank 2 left no dump") and "older" in report["notes"][0]


@pytest.mark.parametrize("form", ["json", "json-utf-16", "protocol 5", "gzip", "archive"])
def test_every_saved_form_gives_the_same_rank(cuwhy, tmp_path, form):
    folder = tmp_path / "dumps"
    folder.mkdir()
    for rank, entries in with_odd(DONE).items():
        record = flight_record(entries, range(4))
        name, data = {
            "json": (f"rank{rank}.json", json.dumps(record, sort_keys=True).encode()),
            "json-utf-16": (f"trace_{rank}.json", json.dumps(record, indent=2).encode("utf-16")),
            "gzip": (f"job77_{rank}.pkl.gz", gzip.compress(pickle.dumps(record, 2))),
        }.get(form, (f"trace_{rank}.pkl", pickle.dumps(record, 5)))
        (folder / name).write_bytes(data)
    given = shutil.make_archive(folder, "zip", folder) if form == "archive" else folder
    assert cuwhy.json("explain", given)["failure"]["ranks"] == [2]


def test_a_pickle_is_never_executed(cuwhy, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    report = cuwhy.json("explain", save(tmp_path, with_odd([*DONE, Trap()])))
    assert report["failure"]["ranks"] == [2] and not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name, damage, words",
    [
        ("trace_0", lambda whole: whole[:-40], "cut short"),
        ("trace_0", lambda whole: whole[:-1] + b"\xff", "damaged"),
        ("trace_0", lambda whole: whole[:-1] + b"X\xff\xff\xff\x7f", "limit of 4 MiB"),
        ("trace", lambda whole: whole, "needs its rank"),
    ],
)
def test_a_bad_dump_is_named(cuwhy, tmp_path, name, damage, words):
    (tmp_path / name).write_bytes(damage(pickle.dumps(flight_record(DONE, range(4)), 2)))
    done = cuwhy.run("explain", tmp_path / name)
    assert words in " ".join((done.out + done.err).split())


def test_other_pickles_in_a_folder_are_passed_over(cuwhy, tmp_path):
    (tmp_path / "labels.pkl").write_bytes(pickle.dumps({"cat": 1}))
    assert cuwhy.json("explain", save(tmp_path, with_odd(DONE)))["warnings"] == []


@pytest.mark.parametrize("number, ranks", [(3, [2]), (9001, None)], ids=["its own", "another job's"])
def test_run_reads_the_dumps_that_a_time_out_left(cuwhy, tmp_path, number, ranks):
    (tmp_path / "made").mkdir()
    save(tmp_path / "made", with_odd(DONE))
    time_out = (
        "[rank0]:[E ProcessGroupNCCL.cpp:632] [Rank 0] Watchdog caught collective operation timeout: "
        f"WorkNCCL(SeqNum={number}, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) "
        "ran for 600020 milliseconds"
    )
    script = f"mkdir -p .cache/torch; cp made/* .cache/torch; echo '{time_out}'; exit 1"
    report = watch(cuwhy, tmp_path, ["sh", "-c", script], HOME=tmp_path).report
    assert report["failure"].get("ranks") == ranks
    assert len(list((tmp_path / ".cache/torch").iterdir())) == 4


def test_the_calls_of_a_batch_end_with_it(cuwhy, tmp_path):
    batch = [collective(2, "send 0->1", "scheduled"), collective(2, "coalesced") | {"is_p2p": True}]
    assert cuwhy.json("explain", save(tmp_path, with_odd(DONE + batch, DONE + batch)))["verdict"] == "none"
    report = cuwhy.json("explain", save(tmp_path, with_odd(DONE + batch, DONE + batch + WAITING[2:])))
    assert report["failure"]["ranks"] == [2]


def test_a_broadcast_may_end_at_its_root_first(cuwhy, tmp_path):
    dumps = {rank: [collective(1, "broadcast", "scheduled" if rank else "completed")] for rank in range(2)}
    assert "ranks" not in cuwhy.json("explain", save(tmp_path, dumps, range(2)))["failure"]


def test_groups_whose_members_are_not_listed(cuwhy, tmp_path):
    dumps = {rank: [*DONE, collective(1, state="scheduled", group=str(rank + 1))] for rank in range(2)} | {
        2: DONE
    }
    report = cuwhy.json("explain", save(tmp_path, dumps, []))
    assert (report["failure"]["ranks"], report["diagnoses"][0]["confidence"]) == ([2], "possible")


def test_a_log_that_speaks_of_segments_is_no_dump(cuwhy):
    lines = [
        {"pid": 7, "msg": "segments", "total_size": 1},
        {"pid": 7, "msg": "RuntimeError: CUDA out of memory."},
    ]
    assert cuwhy.explain("\n".join(map(json.dumps, lines)))["diagnoses"][0]["cause"] == "out-of-memory"
