"""Tells why a CUDA or cuDNN job failed, and what to change.

`explain()` and `check()` return a report. `install()`, or `%load_ext cuwhy` in a notebook, adds a
diagnosis below each uncaught GPU exception.
"""

from ._commands import check, explain
from ._executable import CuwhyError, executable
from ._hooks import install, load_ipython_extension, uninstall, unload_ipython_extension
from ._report import Diagnosis, Fix, Report

__version__ = "0.2.0"

__all__ = [
    "CuwhyError",
    "Diagnosis",
    "Fix",
    "Report",
    "check",
    "executable",
    "explain",
    "install",
    "load_ipython_extension",
    "uninstall",
    "unload_ipython_extension",
]
