import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from installations import HOME
from wine import Wine

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))


@pytest.fixture(scope="session")
def wine():
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as top:  # beside the installations, for hard links
        own = Wine(Path(top))
        yield own
        own.close()


@pytest.fixture
def folder(wine):
    path = Path(tempfile.mkdtemp(dir=wine.drive))
    yield path
    shutil.rmtree(path)
