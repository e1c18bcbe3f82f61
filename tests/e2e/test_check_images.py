"""`check IMAGE`: saved images, read in place."""

import io
import json
import platform
import random
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from saved_images import Layout, compress, config, docker_files, hard_link, link, oci_files, tar
from tiny_binaries import STAND_INS, compile_c, fact, faults, library
from tiny_environment import SITE

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the images say amd64")
PACKAGES = f"srv/env/{SITE}"
NCCL = f"{PACKAGES}/nvidia/nccl/lib"
TOO_NEW = ("--gpu", "RTX 5090", "--driver", "580")
REQUIRES = (
    "NVIDIA_REQUIRE_CUDA=cuda>=12.8 brand=tesla,driver>=550,driver<551 brand=geforce,driver>=535,driver<536"
)


@pytest.fixture(scope="module")
def layers(pristine, tmp_path_factory):
    """A C library and a program that stands for Python, then the tiny PyTorch."""
    python = compile_c(
        tmp_path_factory.mktemp("base") / "python", "int Py_GetVersion() {} int main() {}", "-rdynamic"
    )
    loaded = subprocess.run(["ldd", python], capture_output=True, text=True, check=True).stdout
    base = {path[1:]: Path(path).resolve() for path in re.findall(r"/\S+", loaded)}
    venv = {
        "srv/env/lib": pristine / "lib",
        "srv/env/pyvenv.cfg": b"home = /usr/bin\n",
        "srv/env/bin/python": link("/usr/bin/python3"),
    }
    return [tar(base | {"usr/bin/python3": python}), tar(venv)]


@pytest.fixture
def save(tmp_path):
    def write(content, name="image.tar"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else tar(content))
        return tmp_path / name

    return write


def unpack(folder, *tars):
    for one in tars:
        with tarfile.open(fileobj=io.BytesIO(one)) as archive:
            archive.extraction_filter = lambda member, _: member  # Debian 12's Python has no `filter`
            archive.extractall(folder)
    return folder


def software(snapshot):
    about_the_image = ("image.", "host.cpu", "platform")
    return [one for one in snapshot["facts"] if not one["name"].startswith(about_the_image)], snapshot[
        "files"
    ]


FORMS = {
    "docker": lambda layers: tar(docker_files(layers)),
    "docker.gz": lambda layers: compress("gzip", tar(docker_files(layers))),
    "docker.zst": lambda layers: compress("zstd", tar(docker_files(layers))),
    "oci": lambda layers: tar(oci_files(layers)),
    "oci of gzip": lambda layers: tar(oci_files([compress("gzip", one) for one in layers])),
    "oci.gz of zstd": lambda layers: compress(
        "gzip", tar(oci_files([compress("zstd", one) for one in layers]))
    ),
    "dotted names": lambda layers: tar({f"./{name}": one for name, one in oci_files(layers).items()}),
    "no padding": lambda layers: tar(docker_files([*layers, tar({"note": b"text"})[:516]])),
    "an empty layer": lambda layers: tar(docker_files([*layers, bytes(1024)])),
}


@pytest.mark.parametrize("form", [*FORMS, "folder"])
def test_every_form_gives_the_facts_of_the_unpacked_image(cuwhy, layers, save, tmp_path, form):
    image = save(FORMS[form](layers)) if form in FORMS else unpack(tmp_path / "oci", tar(oci_files(layers)))
    root = unpack(tmp_path / "root", *layers)
    snapshot = cuwhy.json("inspect", image, *STAND_INS)
    assert software(snapshot) == software(
        cuwhy.json("inspect", "--root", root, "--env", "/srv/env", *STAND_INS)
    )
    assert fact(snapshot, "load.state", "import torch") == "ok"
    assert cuwhy.run("check", "--strict", image, *STAND_INS).returncode == 0


@pytest.mark.parametrize("program", ["gzip", "zstd"])
@pytest.mark.parametrize("streams", [1, 7])
def test_a_layer_too_large_to_keep_is_decoded_again_from_its_bookmarks(cuwhy, layers, save, program, streams):
    noise = random.Random(1).randbytes(1 << 14)
    spread = {}
    with tarfile.open(fileobj=io.BytesIO(layers[1])) as archive:
        for number, member in enumerate(archive):
            if not member.isdir():
                spread[member.name] = (
                    link(member.linkname) if member.issym() else archive.extractfile(member).read()
                )
                spread[f"data/{number}"] = noise * 300
    layer = tar(spread)
    step = len(layer) // streams + 1
    packed = b"".join(compress(program, layer[at : at + step], "-1") for at in range(0, len(layer), step))
    assert len(layer) > 100 << 20
    plain, large = save(oci_files(layers), "plain.tar"), save(oci_files([layers[0], packed]))
    assert software(cuwhy.json("inspect", large, *STAND_INS)) == software(
        cuwhy.json("inspect", plain, *STAND_INS)
    )


def test_a_fix_belongs_in_the_dockerfile(cuwhy, layers, save):
    report = cuwhy.json("check", save(docker_files(layers)), *TOO_NEW)
    assert faults(report)[0] == "gpu-too-new"
    fix = report["diagnoses"][0]["fixes"][0]
    assert "/srv/env/bin/python" in fix["command"]
    assert "Dockerfile" in fix["note"]


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ([{f"{NCCL}/.wh.libnccl.so.2": b""}], True),
        ([{f"{PACKAGES}/nvidia/.wh.nccl": b""}], True),
        ([{f"{NCCL}/.wh..wh..opq": b""}], True),
        ([{NCCL: b"a file in place of the folder"}], True),
        ([{"short": link(f"/{NCCL}")}, {"short/.wh.libnccl.so.2": b""}], True),
        ([{"short": link(f"/{NCCL}")}, {".wh.short": b""}], False),
        ([{"short": link(f"/{NCCL}")}, {"short/.wh..wh..opq": b""}], False),
        ([{f"{PACKAGES}/nvidia/.wh.ncc": b""}], False),
        ([{f"{NCCL}/libnccl.so.2": ..., f"{NCCL}/.wh..wh..opq": b""}], False),
        ([{"a": ..., f"{NCCL}/libnccl.so.2": hard_link("a")}, {".wh.a": b""}], False),
        ([{"a": ..., f"{NCCL}/libnccl.so.2": link("../" * 20 + "a")}], False),
        ([{"a": ..., f"{NCCL}/libnccl.so.2": link("/a")}, {".wh.a": b""}], True),
    ],
)
def test_later_layers_change_earlier_ones(cuwhy, layers, save, pristine, changes, broken):
    nccl = (pristine / SITE / "nvidia/nccl/lib/libnccl.so.2").read_bytes()
    more = [tar({name: nccl if one is ... else one for name, one in layer.items()}) for layer in changes]
    report = cuwhy.json("check", save(docker_files(layers + more)), *STAND_INS)
    assert faults(report) == (["library-missing"] if broken else [])


def test_the_images_variables_count_and_ours_do_not(cuwhy, layers, save, tmp_path):
    old = tar(
        {
            "old/libnvJitLink.so.12": library(
                tmp_path / "libnvJitLink.so.12", "int __nvJitLinkCreate_12_1() {}"
            )
        }
    )
    settings = config(Env=["VIRTUAL_ENV=/srv/env", "LD_LIBRARY_PATH=/old", "API_KEY=secret"])
    report = cuwhy.json("check", save(oci_files([*layers, old], settings)), *STAND_INS)
    assert faults(report) == ["library-conflict"]
    assert "secret" not in json.dumps(report)
    image = save(oci_files([*layers, old]))
    assert faults(cuwhy.json("check", image, *STAND_INS, env={"LD_LIBRARY_PATH": "/old"})) == []


@pytest.mark.parametrize(
    ("run", "guessed"),
    [
        ({"Cmd": ["/srv/env/bin/python", "app.py"]}, False),
        (
            {"WorkingDir": "/srv", "Entrypoint": ["/bin/sh", "-c", ". env/bin/activate && python app.py"]},
            False,
        ),
        ({"Entrypoint": ["/base/bin/conda", "run", "-n", "env"], "Cmd": None}, False),
        ({"Entrypoint": ["/start.sh"]}, True),
    ],
)
def test_an_environment_off_the_path_is_found(cuwhy, layers, save, run, guessed):
    conda = tar({"base/conda-meta/history": b""})
    report = cuwhy.json("check", save(oci_files([*layers, conda], config(Env=None, **run))), *TOO_NEW)
    assert faults(report)[0] == "gpu-too-new"
    assert any("as if something activated it" in one for one in report["warnings"]) == guessed


def test_a_second_environment_is_named_and_can_be_chosen(cuwhy, layers, save, pristine):
    image = save(oci_files([*layers, tar({"other/lib": pristine / "lib", "other/pyvenv.cfg": b""})]))
    assert "/other in the image" in cuwhy.json("check", image, *STAND_INS)["warnings"][0]
    assert fact(cuwhy.json("inspect", image, "--env", "/other"), "python.prefix") == "/other"


def test_the_users_own_packages_are_found(cuwhy, layers, save, pristine):
    python = SITE.split("/")[1]
    home = {"home/me/.local/lib": pristine / "lib", f"usr/lib/{python}/os.py": b""}
    layer = tar(home | {"etc/passwd": b"me:x:1000:1000::/home/me:/bin/sh\n"})
    image = save(oci_files([layers[0], layer], config(Env=None, User="1000:1000")))
    assert fact(cuwhy.json("inspect", image), "torch.version") == "2.3.1+cu124"


def test_this_machines_platform_is_taken_from_an_index(cuwhy, layers, save):
    layout = Layout()
    never_pulled = Layout().image([], config("ppc64le"))
    attestation = layout.image([b"{}"], config("unknown", "unknown"))
    index = layout.index(
        layout.image(layers[:1], config("arm64")), never_pulled, layout.image(layers), attestation
    )
    snapshot = cuwhy.json("inspect", save(layout.named(app=index, alias=index)))
    assert (fact(snapshot, "host.cpu"), fact(snapshot, "torch.version")) == ("x86_64", "2.3.1+cu124")


def test_one_of_several_images_is_chosen_by_name(cuwhy, layers, save):
    layout = Layout()
    image = save(layout.named(base=layout.image(layers[:1], config(Env=[])), app=layout.image(layers)))
    for name, words in [("", "several images"), (":web", "no image named web")]:
        done = cuwhy.run("check", f"{image}{name}")
        assert done.returncode == 2
        assert words in done.err
        assert "docker.io/library/app:latest, docker.io/library/base:latest" in done.err
    for name in ("app", "app:latest", "docker.io/library/app:latest"):
        assert fact(cuwhy.json("inspect", f"{image}:{name}"), "torch.version") == "2.3.1+cu124"


def without(files, content):
    return tar({name: one for name, one in files.items() if one != content})


def with_wrong_checksum(layer):
    packed = compress("gzip", layer)
    return packed[:-8] + bytes(4) + packed[-4:]


REFUSED = [
    (lambda layers: tar(docker_files(layers))[:300_000], "the archive is cut short"),
    (lambda layers: compress("gzip", tar(oci_files(layers)))[:-20_000], "the gzip data is cut short"),
    (
        lambda layers: tar(oci_files([compress("zstd", layers[0])[:-9]])),
        "layer 1 of 1: the zstd data is cut short",
    ),
    (
        lambda layers: tar(oci_files([layers[0][:102_400], layers[1]])),
        "layer 1 of 2: the archive is cut short",
    ),
    (lambda layers: tar(oci_files([with_wrong_checksum(layers[0])])), "the gzip data is damaged"),
    (lambda layers: tar(oci_files([layers[0], b"no tar" * 200])), "layer 2 of 2: the archive is damaged"),
    (lambda layers: tar(oci_files([layers[0], b""])), "layer 2 of 2: its file is empty"),
    (lambda layers: without(oci_files(layers), layers[1]), "a layer is missing"),
    (lambda layers: without(docker_files(layers), config()), ".json is missing"),
    (lambda layers: tar(oci_files(layers) | {"index.json": b"{"}), "index.json is not valid JSON"),
    (lambda layers: tar(oci_files(layers) | {"index.json": b"[1]"}), "it lists no image"),
    (lambda layers: tar(oci_files([tar({"a": hard_link("b")})])), "/a is a hard link to /b"),
    (lambda layers: tar(oci_files([tar({"a": link("a"), "a/b": b""})])), "levels of symbolic links"),
    (lambda layers: tar(oci_files(layers, config(os="windows"))), "an image for 'windows'"),
    (lambda layers: tar(oci_files(layers, config("s390x"))), "an image for 's390x'"),
    (lambda layers: compress("xz", tar(oci_files(layers)), "-0"), "decompress it first with `xz -d`"),
    (lambda layers: layers[0], "not a saved image"),
]


@pytest.mark.parametrize(("make", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_what_cannot_be_read_is_refused_with_its_cause(cuwhy, layers, save, make, words):
    done = cuwhy.run("check", save(make(layers)), *STAND_INS)
    assert done.returncode == 2
    assert words in done.err


def test_an_image_goes_with_no_other_path_and_is_never_run(cuwhy, layers, save):
    image = save(oci_files(layers))
    assert "checked by itself" in cuwhy.run("check", image, image).err
    assert "runs nothing in an image" in cuwhy.run("check", "--live", image).err


@pytest.mark.parametrize(
    ("kept", "settings", "words"),
    [
        (0, config(), "it has no Python"),
        (1, config(), "no framework or other GPU package"),
        (2, config("arm64"), "it is for aarch64 machines"),
    ],
)
def test_what_is_not_judged_is_not_ok(cuwhy, layers, save, kept, settings, words):
    done = cuwhy.run("check", "--strict", save(oci_files(layers[:kept], settings)), *STAND_INS)
    assert done.returncode == 2
    assert words in " ".join(done.out.split())


@pytest.mark.parametrize(
    ("gpu", "driver", "more", "refused"),
    [
        ("RTX 4090", "550", [], True),
        ("RTX 4090", "535", [], False),
        ("RTX 4090", "570", [], False),
        ("A100", "550", [], False),
        ("A100", "545", [], True),
        ("A100", "545", ["NVIDIA_DISABLE_REQUIRE=true"], False),
    ],
)
def test_the_driver_that_an_image_requires(cuwhy, layers, save, gpu, driver, more, refused):
    image = save(oci_files(layers, config(Env=["PATH=/srv/env/bin", REQUIRES, *more])))
    report = cuwhy.json("check", image, "--gpu", gpu, "--driver", driver)
    assert faults(report) == (["driver-too-old"] if refused else [])
    if refused:
        titles = [fix["title"] for fix in report["diagnoses"][0]["fixes"]]
        assert "base image for CUDA 12." in titles[0]
        assert "driver to 570" in titles[1]


@pytest.mark.parametrize(("gpu", "fault"), [("A100", []), ("RTX 3090", ["driver-too-old"])])
def test_forward_compatibility_may_serve_a_data_centre_gpu(cuwhy, layers, save, gpu, fault):
    image = save(oci_files([*layers, tar({"usr/local/cuda/compat/libcuda.so.1": b""})]))
    assert faults(cuwhy.json("check", image, "--gpu", gpu, "--driver", "470")) == fault


BASE = "FROM nvidia/cuda:12.8.1-runtime-ubuntu22.04"


@pytest.mark.parametrize(
    ("name", "text", "gpu", "driver", "confidence"),
    [
        ("Dockerfile", BASE, "RTX 4090", "550", "likely"),
        ("Dockerfile", BASE, "RTX 4090", "570", None),
        ("Dockerfile", BASE, "A100", "550", None),
        ("Dockerfile", BASE, "A100", "470", "possible"),
        ("Dockerfile", f"{BASE} AS build\nFROM ubuntu", "RTX 4090", "550", None),
        ("Dockerfile", f"{BASE} AS base\nFROM base", "RTX 4090", "550", "likely"),
        ("Dockerfile", f"{BASE}\nENV NVIDIA_DISABLE_REQUIRE=1", "RTX 4090", "550", None),
        (
            "compose.yaml",
            "services: {a: {image: 'nvcr.io/nvidia/cuda:13.0.0-base-ubi9'}}",
            "RTX 4090",
            "570",
            "likely",
        ),
    ],
)
def test_a_cuda_base_image_against_the_driver(cuwhy, save, name, text, gpu, driver, confidence):
    report = cuwhy.json("check", save(text.encode(), name), "--gpu", gpu, "--driver", driver)
    found = [(one["cause"], one["confidence"]) for one in report["diagnoses"]]
    assert found == ([("driver-too-old", confidence)] if confidence else [])


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("x: &a {pip: [" + "p==1, " * 3000 + "]}\ndependencies:\n" + "- *a\n" * 3000, True),
        ("dependencies: &a [*a]\n", True),
        ("x: &a numpy\ndependencies:\n- pytorch=2.1.0\n" + "- *a\n" * 3000, False),
    ],
    ids=["vast", "endless", "many"],
)
def test_yaml_aliases_are_bounded(cuwhy, save, text, refused):
    done = cuwhy.run("check", save(text.encode(), "environment.yml"), *STAND_INS)
    assert (done.returncode, "aliases" in done.err) == (2 * refused, refused)


def test_a_service_that_is_merged_in_and_overridden_is_not_judged(cuwhy, save):
    image = "{{image: 'pytorch/pytorch:{}-runtime'}}".format
    text = f"x: &x {{a: {image('2.1.0-cuda12.1-cudnn8')}}}\nservices:\n  <<: *x\n"
    arguments = ["--gpu", "RTX 5090", "--driver", "570"]
    assert cuwhy.run("check", save(text.encode(), "compose.yml"), *arguments).returncode == 1
    text += f"  a: {image('2.8.0-cuda12.8-cudnn9')}\n"
    assert cuwhy.run("check", save(text.encode(), "compose.yml"), *arguments).returncode == 0
