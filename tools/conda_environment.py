"""Installs packages of conda-forge into a folder, on a machine without conda."""

import argparse
import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

import rattler

CHANNELS = ["conda-forge"]


def install(
    folder: Path,
    specs: Sequence[str],
    *,
    platform: str | None = None,
    cuda: str | None = None,
    dependencies: bool = True,
) -> None:
    """`cuda` is the version that this machine's driver is taken to support."""
    subdir = rattler.Subdir(platform) if platform else rattler.Subdir.current()
    platforms = [subdir, rattler.Subdir("noarch")]
    overrides = rattler.VirtualPackageOverrides(cuda=rattler.Override.string(cuda) if cuda else None)
    machine = rattler.VirtualPackage.detect(overrides)

    async def fetch_and_link() -> None:
        if dependencies:
            records = await rattler.solve(CHANNELS, specs, platforms=platforms, virtual_packages=machine)
        else:
            found = await rattler.Gateway().query(CHANNELS, platforms, specs, recursive=False)
            records = [record for of_platform in found for record in of_platform]
        await rattler.install(records, folder, platform=subdir, show_progress=False)

    asyncio.run(fetch_and_link())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("specs", nargs="+")
    install(**vars(parser.parse_args()))
    # A thread of rattler's may still be leaving Python, and aborts the process if that shuts down first.
    os._exit(0)
