"""`fleet` on snapshots."""

import json

import pytest
from node_snapshots import LOST_GPU, node, save, statuses

CUDNN = [("library.version", "9.10.2", "libcudnn.so.9")]
SLURM = [("platform", "slurm")]


def fleet(cuwhy, folder, *odd, more=()):
    usual = [node(f"n{number}", more=more) for number in (1, 2, 4, 5)]
    return cuwhy.json("fleet", save(folder, [*usual, *odd]))


@pytest.mark.parametrize(
    ("odd", "outlier"),
    [
        (node("n3", driver="550.54.15", more=CUDNN), ("driver.version", "550.54.15", "570.133.20")),
        (node("n3", gpus=7, more=CUDNN), ("gpu.count", "7", "8")),
        (node("n3", gpus=4, more=CUDNN), ("gpu.count", "4", "8")),
        (node("n3", gpus=0, more=CUDNN), ("gpu.count", "0", "8")),
        (
            node("n3", more=[("library.version", "9.1.0", "libcudnn.so.9")]),
            ("library.version", "libcudnn 9.1.0", "libcudnn 9.10.2"),
        ),
        (node("n3"), ("library.version", "", "libcudnn 9.10.2")),
        (node("n3", more=[*CUDNN, ("xid", "159", "0000:3b:00")]), ("xid", "159", "")),
    ],
)
def test_finds_the_outlier(cuwhy, tmp_path, odd, outlier):
    report = fleet(cuwhy, tmp_path, odd, more=CUDNN)
    assert dict(zip(("host", "fact", "value", "usual"), ("n3", *outlier), strict=True)) in report["outliers"]
    assert {one["host"] for one in report["outliers"]} == {"n3"}
    assert statuses(report) == {"n3": "differs", "n[1-2,4-5]": "ok"}


WELL = {
    "gpu.recovery": "none",
    "gpu.fabric": "registered",
    "gpu.nvlinks": "18",
    "gpu.ecc_errors": "0",
    "pci.width": "16",
    "rdma.ports": "8",
    "rdma.rate": "400 Gb/sec (4X NDR)",
    "rdma.errors": "3",
    "kernel.peermem": "loaded",
    "xid": "45",
}


@pytest.mark.parametrize(
    "odd",
    [
        *{"gpu.recovery": "reset", "gpu.fabric": "failed", "gpu.fabric.trouble": "degraded"}.items(),
        *{
            "gpu.nvlinks": "16",
            "gpu.remapping": "pending",
            "gpu.ecc_errors": "2",
            "gpu.slowdown": "heat",
        }.items(),
        *{
            "pci.width": "8",
            "pci.errors": "1",
            "host.memory.errors": "1",
            "xid": "79",
            "sxid": "20034",
        }.items(),
        *{"rdma.ports": "7", "rdma.rate": "100 Gb/sec (1X NDR)", "rdma.errors": "5000"}.items(),
        ("kernel.peermem", "absent"),
    ],
    ids=lambda odd: odd[0],
)
def test_shows_each_sign_of_the_hardware_as_an_outlier(cuwhy, tmp_path, odd):
    nodes = [node(host, more=WELL.items()) for host in ("n1", "n2")]
    nodes.append(node("n3", more=(WELL | dict([odd])).items()))
    outliers = cuwhy.json("fleet", save(tmp_path, nodes))["outliers"]
    assert [(one["host"], one["fact"], one["value"]) for one in outliers] == [("n3", *odd)]


@pytest.mark.parametrize(
    "others",
    [
        [node("n3")],
        [node("n3", visible=2, more=[*SLURM, ("env.CUDA_VISIBLE_DEVICES", "0,1")])],
        [node("n3", visible=0, more=[*SLURM, ("device.access", "denied", "/dev/nvidia0")])],
        [node("n3", more=[("gpu.mig_instances", "7", "", 0), ("gpu.count", "14")])],
        [node("n3", gpus=2, model="L40S", driver="550.54.15")],
        [node("n6", gpus=4), node("n7", gpus=4)],
        [node("n3", gpus=0, driver=None), node("login", gpus=0, driver=None)],
    ],
    ids=["serial numbers", "a share", "no share", "MIG", "another model", "smaller nodes", "CPU nodes"],
)
def test_alarms_no_healthy_node(cuwhy, tmp_path, others):
    report = fleet(cuwhy, tmp_path, *others)
    assert (report["verdict"], report["outliers"]) == ("none", [])
    assert set(statuses(report).values()) == {"ok"}
    assert cuwhy.run("fleet", tmp_path).returncode == 0


def test_folds_a_fault_and_exits_1(cuwhy, tmp_path):
    report = fleet(cuwhy, tmp_path, node("n9", more=LOST_GPU), node("n10", more=LOST_GPU))
    (fault,) = report["diagnoses"]
    assert (fault["cause"], fault["hosts"], report["action"]) == (
        "hardware-fault",
        ["n9", "n10"],
        "exclude-node",
    )
    done = cuwhy.run("fleet", tmp_path)
    assert done.returncode == 1
    assert "n[9-10]: faulty; 8 x H100" in done.out
    assert "n9" not in cuwhy.run("fleet", tmp_path, "--format", "markdown").out


def test_host_ranges_keep_their_zeros(cuwhy, tmp_path):
    hosts = ["gpu008", "gpu009", "gpu010", "gpu012", "login", "r1n1", "r1n2", "r2n1"]
    report = cuwhy.json("fleet", save(tmp_path, map(node, hosts)))
    assert statuses(report) == {"gpu[008-010,012],login,r1n[1-2],r2n1": "ok"}


@pytest.mark.parametrize("garbage", ["", "Segmentation fault", json.dumps(node("n3"))[:200], "[]"])
def test_the_rest_count_beside_garbage(cuwhy, tmp_path, garbage):
    (tmp_path / "n3.json").write_text(garbage)
    assert statuses(fleet(cuwhy, tmp_path)) == {"n3": "unreadable", "n[1-2,4-5]": "ok"}


def test_what_nodes_could_not_read_is_told_once(cuwhy, tmp_path):
    unread = {"warnings": ["NVML was not asked"]}
    (tmp_path / "n3.json").write_text("")
    report = fleet(cuwhy, tmp_path, node("n6") | unread, node("n7") | unread)
    assert report["warnings"] == ["1 of 7 nodes gave no snapshot", "on n[6-7], NVML was not asked"]


@pytest.mark.parametrize("stem", ["gpu", "node", "zebra", "8xh100-acme", "192-222-52-", "10.0.7."])
def test_markdown_hides_the_hosts_that_a_warning_folds(cuwhy, tmp_path, stem):
    save(tmp_path, [node(f"{stem}1{number}") | {"warnings": ["NVML was not asked"]} for number in (1, 2)])
    posted = cuwhy.run("fleet", tmp_path, "--format", "markdown").out.replace("\\", "")
    assert f"on <{'address' if '.' in stem else 'host'}>[11-12], NVML was not asked" in posted


def test_files_tell_apart_nodes_of_one_name(cuwhy, tmp_path):
    for name, driver in (("a", "570.133.20"), ("b", "570.133.20"), ("c", "550.54.15")):
        (tmp_path / f"{name}.json").write_text(json.dumps(node("pod", driver=driver)))
    assert {one["host"] for one in cuwhy.json("fleet", *tmp_path.iterdir())["outliers"]} == {"c"}


def test_reads_what_inspect_writes(cuwhy, tmp_path):
    for name, driver in (("n1", "570.133.20"), ("n2", "570.133.20"), ("n3", "550.54.15")):
        snapshot = cuwhy.json("inspect", "--gpu", "H100", "--driver", driver) | {"host": name}
        save(tmp_path, [snapshot])
    outliers = cuwhy.json("fleet", tmp_path)["outliers"]
    assert [(one["host"], one["fact"]) for one in outliers] == [("n3", "driver.version")]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "name the nodes"),
        (["absent.json"], "absent.json"),
        (["empty"], "holds no snapshots"),
        (["bad.json"], "no node gave a snapshot"),
        (["bad.json", "--partition", "gpu"], "not both"),
        (["--nodelist", "n[3-"], "not a host list"),
        (["--nodelist", "n1", "--timeout", "soon"], "--timeout"),
        (["--nodelist", "n1"], "sinfo is not on PATH"),
    ],
)
def test_a_wrong_call_says_why(cuwhy, tmp_path, arguments, complaint):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.json").write_text("{")
    done = cuwhy.run("fleet", *arguments, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert complaint in done.err
