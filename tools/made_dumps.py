"""Flight recorder dumps and memory snapshots in PyTorch's forms, for tests and the benchmark."""

import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]
TORCH = "/env/lib/python3.11/site-packages/torch"
MIB = 1 << 20


def frames(*calls: tuple[str, int, str]) -> list[Record]:
    """From the outermost call to the innermost, which PyTorch lists first."""
    return [{"name": name, "filename": file, "line": line} for file, line, name in reversed(calls)]


def collective(
    number: int,
    name: str = "all_reduce",
    state: str = "completed",
    size: int = 1024,
    group: str = "0",
    line: int = 7,
) -> Record:
    return {
        "frames": frames(
            ("/lab/train.py", line, "step"), (f"{TORCH}/distributed/distributed_c10d.py", 9, name)
        ),
        "record_id": number,
        "pg_id": int(group),
        "process_group": (group, "default_pg" if group == "0" else "undefined"),
        "collective_seq_id": number,
        "p2p_seq_id": 0,
        "op_id": number,
        "profiling_name": f"nccl:{name}",
        "time_created_ns": 1_790_000_000 * 10**9 + number,
        "input_sizes": [[size]],
        "input_dtypes": ["Float"],
        "output_sizes": [[size]],
        "output_dtypes": ["Float"],
        "state": state,
        "time_discovered_started_ns": None,
        "time_discovered_completed_ns": None,
        "retired": state == "completed",
        "timeout_ms": 600_000,
        "is_p2p": name.startswith(("send", "recv")),
    }


def flight_record(entries: Iterable[Record], *groups: Sequence[int]) -> Record:
    """The groups are named by their places, and the first is the whole job."""
    config = {
        str(name): {"name": str(name), "desc": "undefined", "ranks": str(list(ranks))}
        for name, ranks in enumerate(groups)
    }
    return {"version": "2.10", "pg_config": config, "pg_status": {}, "entries": list(entries)}


def write_job(folder: Path, ranks: int, odd: int, done: int, its_last: Iterable[Record] = ()) -> None:
    """All finish `done` collectives and wait in the next, but for one. Their dumps are links to one file."""
    past = [collective(number + 1) for number in range(done)]
    usual = folder / f"trace_{(odd + 1) % ranks}"
    waiting = flight_record([*past, collective(done + 1, state="scheduled")], range(ranks))
    usual.write_bytes(pickle.dumps(waiting, protocol=2))
    (folder / f"trace_{odd}").write_bytes(
        pickle.dumps(flight_record([*past, *its_last], range(ranks)), protocol=2)
    )
    for rank in range(ranks):
        if not (path := folder / f"trace_{rank}").exists():
            path.hardlink_to(usual)


class Allocator:
    """Keeps a history as PyTorch's does. Each tensor gets a segment of its own, with `slack` left free."""

    def __init__(self, slack: int = 0) -> None:
        self.slack = slack
        self.events: list[Record] = []
        self.alive: dict[int, Record] = {}

    def allocate(self, size: int, *calls: tuple[str, int, str]) -> int:
        address = (len(self.events) + 1) << 36
        self.alive[address] = {"action": "alloc", "addr": address, "size": size, "frames": frames(*calls)}
        self.events.append(self.alive[address])
        return address

    def free(self, address: int) -> None:
        size = self.alive.pop(address)["size"]
        self.events += [
            {"action": action, "addr": address, "size": size}
            for action in ("free_requested", "free_completed")
        ]

    def fail(self, size: int) -> None:
        self.events.append({"action": "oom", "size": size, "device_free": MIB, "frames": []})

    def snapshot(self, last_events: int = 0) -> Record:
        segments = [
            {
                "device": 0,
                "address": address,
                "total_size": tensor["size"] + self.slack,
                "blocks": [
                    {"size": tensor["size"], "state": "active_allocated", "frames": tensor["frames"]},
                    {"size": self.slack, "state": "inactive", "frames": []},
                ],
            }
            for address, tensor in self.alive.items()
        ]
        return {"segments": segments, "device_traces": [self.events[-last_events:]]}


def training(steps: int, keeps_outputs: bool, layers: int = 3, slack: int = 0) -> Allocator:
    """100 MiB of weights from line 3, and in each step 4 MiB from each layer and 10 MiB from line 12."""
    allocator = Allocator(slack)
    allocator.allocate(100 * MIB, ("/lab/train.py", 3, "<module>"))
    for _ in range(steps):
        batch = allocator.allocate(MIB, ("/lab/train.py", 10, "<module>"))
        in_model = [
            ("/lab/train.py", 11, "<module>"),
            ("/lab/model.py", 20, "forward"),
            (f"{TORCH}/nn/modules/linear.py", 5, "forward"),
        ]
        activations = [allocator.allocate(4 * MIB, *in_model) for _ in range(layers)]
        output = allocator.allocate(10 * MIB, ("/lab/train.py", 12, "<module>"))
        for address in [batch, *activations] + ([] if keeps_outputs else [output]):
            allocator.free(address)
    return allocator
