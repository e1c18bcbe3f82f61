"""CPU time of `check` beside PyTorch's collect_env, and of `inspect` beside cuobjdump, on real wheels.

Then that of `check FOLDER`, with ten times as many libraries.
"""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("tools", "tests/e2e")]
from installations import installation, site_packages  # noqa: E402
from tiny_binaries import gpu_code, library  # type: ignore[import-not-found]  # noqa: E402

CUWHY = os.environ.get("CUWHY", "build/release/cuwhy")
LIBRARIES = [
    "torch/lib/libtorch_cuda.so",
    "nvidia/cudnn/lib/libcudnn_ops.so.*",
    "nvidia/cu*/lib/libcublas.so.*",
    "nvidia/cu*/lib/libcublasLt.so.*",
    "nvidia/nccl/lib/libnccl.so.*",
]


def cpu_seconds(command: list[str | Path], rounds: int, exit_status: int = 0) -> float:
    """The median, with all children, after one run that fills the caches."""
    times = []
    for _ in range(rounds + 1):
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) != exit_status:
            sys.exit(f"{command} did not exit with {exit_status}")
        times.append(usage.ru_utime + usage.ru_stime)
    return statistics.median(times[1:])


def compare(name: str, ours: list[str | Path], peer: list[str | Path], peer_rounds: int) -> None:
    own, other = cpu_seconds([CUWHY, *ours], 11), cpu_seconds(peer, peer_rounds)
    print(f"| {name} | {own * 1000:.0f} | {other * 1000:.0f} | {other / own:.0f} |", flush=True)


def grow_a_folder(sample: Path) -> None:
    print("\n| `check FOLDER` | 300 libraries, ms | 3,000, ms | ratio |\n| --- | --- | --- | --- |")
    for name, gpu, exit_status in (("all sound", "A100", 0), ("each at fault", "GTX 1080 Ti", 1)):
        times = []
        for count in (300, 3000):
            with tempfile.TemporaryDirectory() as folder:
                for number in range(count):
                    shutil.copy(sample, f"{folder}/lib{number}.so")
                check: list[str | Path] = [CUWHY, "check", folder, "--gpu", gpu, "--driver", "580"]
                times.append(cpu_seconds(check, 5, exit_status))
        print(f"| {name} | {times[0] * 1000:.0f} | {times[1] * 1000:.0f} | {times[1] / times[0]:.1f} |")


def main() -> None:
    print("| environment | `check`, ms | collect_env, ms | times cheaper |\n| --- | --- | --- | --- |")
    for name in ("torch-2.5.1", "torch-2.8.0", "torch-newest", "vllm"):
        prefix = installation(name)
        check: list[str | Path] = ["check", "--env", prefix, "--gpu", "A100", "--driver", "580"]
        compare(name, check, [prefix / "bin/python", "-m", "torch.utils.collect_env"], 3)
    print("\n| library | `inspect`, ms | cuobjdump, ms | times cheaper |\n| --- | --- | --- | --- |")
    (cuobjdump,) = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/cuobjdump")
    for pattern in LIBRARIES:
        (path,) = site_packages(installation("torch-newest")).glob(pattern)
        compare(path.name, ["inspect", "--json", path], [cuobjdump, "-lelf", "-lptx", path], 1)
    with tempfile.TemporaryDirectory() as folder:
        grow_a_folder(library(Path(folder) / "libkernels.so", gpu_code("sm_80")))


if __name__ == "__main__":
    main()
