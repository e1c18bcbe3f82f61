import os
import signal
import subprocess
import sys
from typing import List

from ._executable import CuwhyError, executable


def _become(command: List[str]) -> int:
    if sys.platform == "win32":
        # There, exec returns to the shell at once. The child gets Ctrl-C from the console itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call(command)
        return status - (1 << 32) if status >= 1 << 31 else status
    # Python ignores these, and `cuwhy run` would hand that down to its job.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command[0], command)


def main() -> int:
    try:
        return _become([executable(), *sys.argv[1:]])
    except (CuwhyError, OSError) as error:
        print(f"cuwhy: {error}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
