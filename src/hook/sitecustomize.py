"""`cuwhy run` puts this folder on PYTHONPATH, so every Python of the job starts here, Python 2 included."""

import os
import sys

_FOLDER = os.path.dirname(__file__)

try:
    # `PYTHONPATH=$PYTHONPATH:src` would have left an empty entry where this folder is: the working folder.
    if os.environ.pop("CUWHY_NO_PYTHONPATH", None) and os.environ["PYTHONPATH"] != _FOLDER:
        os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].replace(_FOLDER, _FOLDER + os.pathsep)
        sys.path.insert(sys.path.index(_FOLDER) + 1, os.getcwd())
    if sys.version_info >= (3, 6):
        import _cuwhy_hook

        _cuwhy_hook.install()
except Exception:
    pass  # the job matters more than its stacks

# Give way to the sitecustomize that this one hides. If there is none, Python expects the ImportError.
sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
_SELF = sys.modules.pop(__name__)  # Python 2 empties a module that nothing refers to
__import__(__name__)
