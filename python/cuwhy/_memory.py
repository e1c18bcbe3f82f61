"""A snapshot of PyTorch's GPU memory at an out-of-memory error, for those who ask for one."""

import os
import sys
from typing import Any, Optional

_MOST_EVENTS = 100_000

_path: Optional[str] = None


def watch(path: Optional[str]) -> None:
    """Have PyTorch record who allocates, and keep a snapshot in `path`. None ends the snapshots."""
    global _path
    if path is not None and _path is None:
        torch: Any = __import__("torch")
        # To start at once would start CUDA, before the program has chosen its GPU or forked its workers.
        torch.cuda._lazy_call(lambda: _record(torch))
    _path = path and os.path.abspath(path)


def _record(torch: Any) -> None:
    try:
        torch.cuda.memory._record_memory_history(max_entries=_MOST_EVENTS, stacks="python")
    except Exception as error:  # it would come out of the program's first use of the GPU
        sys.stderr.write(f"cuwhy: this PyTorch records no history of its memory: {error}\n")


def snapshot_for(error: BaseException) -> Optional[str]:
    """The file that it wrote, if a snapshot is wanted and the GPU's memory ran out."""
    if _path is None or "out of memory" not in str(error):
        return None
    stem, ending = os.path.splitext(_path)
    rank = os.environ.get("RANK", "")
    path = f"{stem}.rank{rank}{ending}" if rank.isdigit() else _path
    try:
        sys.modules["torch"].cuda.memory._dump_snapshot(path)
    except Exception as problem:
        sys.stderr.write(f"cuwhy: no memory snapshot could be written to {path}: {problem}\n")
        return None
    return path
