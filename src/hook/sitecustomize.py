"""`cuwhy run` puts this folder on PYTHONPATH, so every Python of the job starts here, Python 2 included."""

import os
import sys

_FOLDER = os.path.dirname(__file__)

if sys.version_info >= (3, 6):
    try:
        import _cuwhy_hook

        _cuwhy_hook.install()
    except Exception:
        pass  # the job matters more than its stacks

# Give way to the sitecustomize that this one hides. If there is none, Python expects the ImportError.
sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
_SELF = sys.modules.pop(__name__)  # Python 2 empties a module that nothing refers to
__import__(__name__)
