"""Finding and running the executable, which does all of the work."""

import json
import os
import shutil
import subprocess
import sysconfig
from typing import List, Optional

from ._report import Report


class CuwhyError(Exception):
    """cuwhy could not do what was asked: the input is unreadable, or an argument is wrong."""


def executable() -> str:
    """The path of the `cuwhy` program that was installed with this package, or $CUWHY_EXECUTABLE."""
    named = os.environ.get("CUWHY_EXECUTABLE")
    if named:
        return named
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = [
        os.path.join(packages, "bin"),  # pip install --target
        os.path.normpath(os.path.join(packages, "../../../bin")),  # an environment, --user or --prefix
        os.path.normpath(os.path.join(packages, "../../Scripts")),  # on Windows, an environment
        os.path.normpath(os.path.join(packages, "../Scripts")),  # and --user
        sysconfig.get_path("scripts"),
    ]
    # On Windows, which() would look in the current folder first.
    paths = [os.path.join(folder, "cuwhy.exe" if os.name == "nt" else "cuwhy") for folder in folders]
    found = next(filter(shutil.which, paths), None) or shutil.which("cuwhy")
    if found is None:
        raise CuwhyError("the cuwhy executable is missing: reinstall the package, or set CUWHY_EXECUTABLE")
    return found


def ask(arguments: List[str], log: bytes = b"", timeout: Optional[float] = None) -> Report:
    command = [executable(), "for-python", *arguments]
    try:
        done = subprocess.run(
            command, input=log, stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise CuwhyError(f"no answer within {timeout} seconds") from None
    except OSError as error:
        raise CuwhyError(f"cannot run {command[0]}: {error.strerror}") from None
    fields, separator, text = done.stdout.decode("utf-8", "replace").partition("\0")
    if done.returncode != 0 or not separator:
        complaint = done.stderr.decode("utf-8", "replace").strip().replace("cuwhy: ", "", 1)
        raise CuwhyError(complaint or f"{command[0]} ended with status {done.returncode}")
    text, _, page = text.partition("\0")
    return Report(json.loads(fields), text, page)
