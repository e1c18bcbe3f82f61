"""Lets cuwhy ask this process for its stack, and keeps that of a crash. It imports only built-in modules."""

import _imp
import faulthandler
import os
import sys

_SIGURG = 23
_MOST_DESCRIPTORS = 65536  # as in handlers.cpp


class _Handlers:
    """handlers.cpp, as the import system wants to have a library described."""

    name = "_cuwhy_handlers"
    origin = os.path.join(os.path.dirname(__file__), name + ".so")


def _put_handlers_first() -> None:
    # ctypes would load libffi before the job chooses its own. The library is no module, hence the error.
    try:
        _imp.create_dynamic(_Handlers)  # type: ignore[arg-type]
    except SystemError:
        return


class _LoaderWatch:
    """A DataLoader's worker replaces the handlers of fatal signals with PyTorch's, which pass nothing on."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name != "torch.utils.data._utils.signal_handling":
            return
        native = sys.modules.get("torch._C")
        set_theirs = getattr(native, "_set_worker_signal_handlers", None)
        if set_theirs is None:
            return

        def set_both() -> None:
            set_theirs()
            _put_handlers_first()

        vars(native)["_set_worker_signal_handlers"] = set_both


def install() -> None:
    if "CUWHY_STACKS" not in os.environ:
        return
    if os.name == "nt":
        if not faulthandler.is_enabled():
            path = os.path.join(os.environ["CUWHY_STACKS"], str(os.getpid()) + ".crash")
            faulthandler.enable(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        return
    # The handlers open this descriptor only while they write.
    faulthandler.register(_SIGURG, min(os.sysconf("SC_OPEN_MAX"), _MOST_DESCRIPTORS) - 1, all_threads=True)
    try:
        _put_handlers_first()
    except BaseException:
        faulthandler.unregister(_SIGURG)
        raise
    sys.meta_path.insert(0, _LoaderWatch)
