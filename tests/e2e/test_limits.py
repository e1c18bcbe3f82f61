"""Just past a stated limit, the refusal names it. `./dev bench oversized` goes far past, under caps."""

import struct

import pytest


def wheel(count):
    directory = (b"PK\1\2" + bytes(42)) * count
    return (
        b"PK\3\4" + bytes(26) + directory + b"PK\5\6" + bytes(8) + struct.pack("<IIH", len(directory), 30, 0)
    )


POD = b"apiVersion: v1\nkind: Pod\nspec: "
PAST = {
    "node.json": (["--snapshot"], b'{"facts": ' + b"[" * 4_000_000, "4 million values"),
    "a.whl": ([], wheel(100_001), "100,000 files"),
    "environment.yml": ([], b"dependencies: " + b"[" * 2_000_001, "2 million values"),
    "pod.yaml": (["--no-cluster"], POD + b"[" * 2_000_001, "2 million values"),
    "solver.prototxt": ([], b"".join(b'test_net: "%d"\n' % n for n in range(101)), "100 models"),
    "requirements.txt": ([], b"\n" * (17 << 20), "16 MiB"),
}


@pytest.mark.parametrize("name", PAST)
def test_check_names_the_limit(cuwhy, tmp_path, name):
    options, content, limit = PAST[name]
    (tmp_path / name).write_bytes(content)
    done = cuwhy.run("check", "--strict", *options, name, cwd=tmp_path)
    assert done.returncode == 2 and limit in " ".join((done.out + done.err).split())


def test_a_package_with_countless_libraries(env):
    (env.site / "torch-2.3.1.dist-info/RECORD").write_text("".join(f"a/{n}.so,,1\n" for n in range(10_001)))
    assert any("first 10,000 libraries" in warning for warning in env.check()["warnings"])
