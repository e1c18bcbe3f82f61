"""Files at PyTorch's paths, whose collectives never end. tests/large/test_real_hangs.py has the real ones."""

import sys

COLLECTIVES = """
import threading
def all_reduce(): threading.Event().wait()
def barrier(): threading.Event().wait()
"""
LOADER = """
import os
from torch.utils.data._utils import worker
def _try_get_data(fetch):
    reader, writer = os.pipe()
    for _ in range(2):
        if os.fork() == 0:
            worker._worker_loop(fetch)
    os.close(writer)
    os.read(reader, 1)
    raise RuntimeError("DataLoader worker (pid(s) 7) exited unexpectedly")
"""
WORKER = """
from torch.utils.data._utils import signal_handling
def _worker_loop(fetch):
    signal_handling._set_worker_signal_handlers()
    fetch()
"""
NATIVE = """
import signal
def _set_worker_signal_handlers(): signal.signal(signal.SIGSEGV, signal.SIG_DFL)
"""
FILES = {
    "__init__.py": "from torch import _C",
    "_C.py": NATIVE,
    "distributed/__init__.py": "from torch.distributed.distributed_c10d import *",
    "distributed/distributed_c10d.py": COLLECTIVES,
    "utils/data/dataloader.py": LOADER,
    "utils/data/_utils/worker.py": WORKER,
    "utils/data/_utils/signal_handling.py": "from torch._C import _set_worker_signal_handlers",
}
START = """import ctypes, os, sys, threading, time
sys.path.append(os.path.dirname(__file__) + "/site-packages")
from torch import distributed as dist
from torch.utils.data.dataloader import _try_get_data
rank = int(os.environ.get("RANK") or os.environ.get("SLURM_PROCID", 0))
open(os.path.dirname(__file__) + f"/ready{rank}", "w").close()
"""
FIRST_LINE = START.count("\n") + 1
STRAGGLER = """def upload(): time.sleep(600)
if rank == 2: upload()
dist.all_reduce()
"""


def write_job(folder, body):
    """The command for a script whose `body` starts at FIRST_LINE."""
    for name, text in FILES.items():
        path = folder / "site-packages/torch" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (folder / "train.py").write_text(START + body)
    return [sys.executable, str(folder / "train.py")]


def as_ranks(count, command):
    loop = f'for rank in $(seq 0 {count - 1}); do RANK=$rank WORLD_SIZE={count} "$@" & done; wait'
    return ["sh", "-c", loop, "sh", *command]


def have_started(folder, count):
    return len(list(folder.glob("ready*"))) == count
