"""Our search for DLLs against LoadLibraryExW's, on random folders."""

import random
import shutil

import pytest
from tiny_dlls import dll
from wine import ROOT

NAMES = [f"test{letter}.dll" for letter in "abcd"]


@pytest.mark.parametrize("seed", range(150))
def test_the_same_dlls_are_loaded(wine, folder, seed):
    chance = random.Random(seed)
    places = {
        name: folder / name for name in ("own", "program", "current", "path1", "path2", "added1", "added2")
    }
    for place in places.values():
        place.mkdir()
    made, story = [], []
    for place in [*places.values(), wine.system, wine.system.parent]:
        for index, name in enumerate(NAMES):
            if chance.random() > (0.9 if place == places["own"] and index == 0 else 0.3):
                continue
            # What lies in System32 is taken on trust, so there it is whole and needs nothing.
            is_trusted = place == wine.system
            needs = [other for other in NAMES[index + 1 :] if chance.random() < 0.5 and not is_trusted]
            path = place / chance.choice([name, name.upper()])
            imports = {chance.choice([other, other.upper()]): ["f"] for other in needs}
            harm = None if is_trusted else chance.choices([None, "text", "32 bits"], [18, 1, 2])[0]
            made.append(dll(path, imports=imports, exports={"f": b"\xc3"}, is_narrow=harm == "32 bits"))
            story.append(f"{place.name}/{name} needs {needs}, {harm or 'whole'}")
            if harm == "text":
                path.write_text("<html>Not found</html>" * 40)
    flags = chance.choice(["0", "0x8", "0x1100"])
    wanted = NAMES[0] if flags == "0" and chance.random() < 0.5 else places["own"] / NAMES[0]
    program = shutil.copy(
        ROOT / "build/windows/tests/windows/dll_search.exe", places["program"] / "search.exe"
    )
    try:
        done = wine.run(
            *(program, flags, wanted, places["added1"], places["added2"]),
            cwd=places["current"],
            path=[places["path1"], places["path2"]],
        )
    finally:
        for path in made:
            path.unlink()
    expected, loaded = done.out.split()
    assert expected == loaded, "\n".join([f"flags {flags}, {wanted}", loaded, *story])
