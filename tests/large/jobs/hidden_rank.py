"""hidden_rank.py ODD STEP HOW [FOLDER]: at that step, one rank sleeps or enters another collective."""

import datetime
import os
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

odd, odd_step, how, *folder = sys.argv[1:]


def log_metrics():
    dist.barrier()


def upload_checkpoint():
    time.sleep(int(os.environ.get("SLEEP", 1000)))


def train():
    for step in range(5):
        if (str(dist.get_rank()), str(step)) == (odd, odd_step):
            globals()[how]()
            return
        dist.all_reduce(torch.ones(4))


dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=int(os.environ.get("TIME_OUT", 1000))))
dist.barrier()
print("started", flush=True)
try:
    train()
except RuntimeError:
    if not folder:
        raise
if folder:
    Path(folder[0], f"trace_{dist.get_rank()}").write_bytes(torch._C._distributed_c10d._dump_fr_trace())
