"""Adds a diagnosis below an uncaught exception. The exception is always shown first, and untouched."""

import contextlib
import os
import sys
import threading
from typing import Any, Callable, Optional

from . import _memory, _process
from ._commands import Path, traceback_of
from ._executable import CuwhyError, ask
from ._report import Report

_PATIENCE_SECONDS = 20


def _diagnose(error: Optional[BaseException]) -> Optional[Report]:
    if not isinstance(error, Exception):
        return None
    # The messages alone come first: other errors must not wait for the driver, and code that merely
    # mentions a GPU error is none.
    report = ask(["--name=<traceback>"], traceback_of(error, with_source=False), _PATIENCE_SECONDS)
    if report.verdict == "none":
        return None
    snapshot = _memory.snapshot_for(error)
    options = _process.describe() + ([f"--memory={snapshot}"] if snapshot else [])
    with contextlib.suppress(CuwhyError):
        informed = ask(["--name=<traceback>", *options], traceback_of(error), _PATIENCE_SECONDS)
        return report if informed.verdict == "none" else informed
    return report


def _print(report: Report) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    sys.stderr.write(f"\ncuwhy:\n{report.text(colour)}\n")
    sys.stderr.flush()


def _comment_on(error: Optional[BaseException], show: Callable[[Report], None]) -> None:
    with contextlib.suppress(Exception, KeyboardInterrupt):
        report = _diagnose(error)
        if report is not None:
            show(report)


class _Hook:
    """Wraps `owner.excepthook`. Once another hook has wrapped it in turn, it can only fall silent."""

    def __init__(self, owner: Any, error_of: Callable[..., Optional[BaseException]]) -> None:
        self._owner = owner
        self._error_of = error_of
        self._current: Optional[Callable[..., None]] = None
        self._previous: Any = None

    def install(self) -> None:
        previous = getattr(self._owner, "excepthook", None)
        if previous is None or previous is self._current:
            return

        def hook(*arguments: Any) -> None:
            previous(*arguments)
            if self._current is hook:
                _comment_on(self._error_of(*arguments), _print)

        self._previous = previous
        self._owner.excepthook = self._current = hook

    def uninstall(self) -> None:
        if self._current is not None and self._owner.excepthook is self._current:
            self._owner.excepthook = self._previous
        self._current = None


_HOOKS = [
    _Hook(sys, lambda kind, error, frames: error),
    _Hook(threading, lambda arguments: arguments.exc_value),  # from Python 3.8
]


def _shell() -> Any:
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython() if get_ipython else None


def _display(report: Report) -> None:
    _shell().display_pub.publish({"text/plain": report.text(), "text/html": report._repr_html_()})


def _after_cell(result: Any = None) -> None:
    shell = _shell()
    error = getattr(result, "error_in_exec", None)
    if result is None and not getattr(shell, "last_execution_succeeded", True):  # an old IPython passes none
        error = getattr(sys, "last_value", None)
    show = _display if hasattr(shell, "kernel") else _print
    _comment_on(error, show)


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    shell.events.register("post_run_cell", _after_cell)


def unload_ipython_extension(shell: Any) -> None:
    with contextlib.suppress(ValueError):
        shell.events.unregister("post_run_cell", _after_cell)


def install(*, memory_snapshot: Optional[Path] = None) -> None:
    """From now on, add a diagnosis below each uncaught GPU exception, in any thread or notebook cell.

    With `memory_snapshot`, PyTorch records its allocations. An out-of-memory error then leaves a snapshot in
    that file, and the diagnosis says which lines hold the memory.
    """
    if memory_snapshot is not None:
        _memory.watch(os.fspath(memory_snapshot))
    if _shell() is not None:
        load_ipython_extension(_shell())
        return
    for hook in _HOOKS:
        hook.install()


def uninstall() -> None:
    """Take `install()` back."""
    _memory.watch(None)
    if _shell() is not None:
        unload_ipython_extension(_shell())
    for hook in _HOOKS:
        hook.uninstall()
