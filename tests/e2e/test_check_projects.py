"""`check` on the files in which a project names its packages."""

import pytest
from tiny_binaries import fact, faults

CONDA = "name: x\ndependencies:\n  - python=3.7\n  - {}\n  - pip:\n    - {}\n"
PINS = [
    ("requirements.txt", "numpy\ntorch==1.7.1+cu101  # old\n", "RTX 3090", ["gpu-too-new"]),
    ("requirements.txt", "torch==1.7.1+cu110\n", "RTX 3090", []),
    ("requirements.txt", "torch==2.5.1\n", "RTX 5090", ["gpu-too-new"]),
    ("requirements.txt", "torch==2.5.1\n", "RTX 4090", []),
    ("requirements.txt", "torch>=1.4\n", "RTX 5090", []),
    ("requirements.txt", "torch >= 1.4, <1.6\n", "A100", ["gpu-too-new"]),
    ("requirements.txt", "torchvision==0.4.0\n", "A100", ["gpu-too-new"]),
    ("requirements.txt", "torch==1.4.0; sys_platform == 'darwin'\n", "A100", []),
    (
        "requirements.txt",
        "-i https://u:secret@x.example/whl/cu128\ntorch==2.8.0\n",
        "GTX 1080 Ti",
        ["gpu-too-old"],
    ),
    ("requirements.txt", "torch==2.5.1\ntorchvision==0.18.0\n", "A100", ["extension-abi-mismatch"]),
    ("requirements.txt", "tensorflow-gpu==1.15.0\n", "RTX 3090", ["gpu-too-new"]),
    (
        "environment.yml",
        CONDA.format("pytorch=1.8.0=py3.7_cuda10.2_cudnn7.6.5_0", "tqdm"),
        "A100",
        ["gpu-too-new"],
    ),
    ("environment.yml", CONDA.format("pytorch::pytorch=1.8\n  - cudatoolkit=11.1", "tqdm"), "A100", []),
    ("environment.yml", CONDA.format("numpy", "torch==1.4.0"), "A100", ["gpu-too-new"]),
    ("pyproject.toml", '[project]\ndependencies = ["torch~=2.1.0"]\n', "RTX 5090", ["gpu-too-new"]),
    ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "^1.9"\n', "RTX 5090", ["gpu-too-new"]),
]


@pytest.mark.parametrize(("name", "text", "gpu", "expected"), PINS)
def test_pins_are_judged_before_anything_is_installed(cuwhy, tmp_path, name, text, gpu, expected):
    (tmp_path / name).write_text(text)
    report = cuwhy.json("check", tmp_path, "--gpu", gpu)
    assert faults(report) == expected
    assert "secret" not in str(report)


def test_included_pins_are_followed_once_and_keep_their_line(cuwhy, tmp_path):
    (tmp_path / "requirements.txt").write_text("-r base.txt\n")
    (tmp_path / "base.txt").write_text("-r requirements.txt\r\ntorch==1.4.0\r\n", encoding="utf-16")
    report = cuwhy.json("check", "requirements.txt", "--gpu", "A100", cwd=tmp_path)
    assert fact(report, "torch.version") == "1.4.0"
    assert (
        report["diagnoses"][0]["evidence"][0]["source"],
        report["diagnoses"][0]["evidence"][0]["line"],
    ) == ("./base.txt", 2)


INDEX = "https://download.pytorch.org/whl"
UV_EXTRAS = f"""
[project.optional-dependencies]
cpu = ["torch==2.7.1"]
old = ["torch==2.7.1"]
new = ["torch==2.7.1"]
[tool.uv]
sources.torch = [{{index="a", extra="cpu"}}, {{index="b", extra="old"}}, {{index="c", extra="new"}}]
index = [
  {{name = "a", url = "{INDEX}/cpu", explicit = true}},
  {{name = "b", url = "{INDEX}/cu118", explicit = true}},
  {{name = "c", url = "{INDEX}/cu128", explicit = true}},
]
"""
LOCKED = '[[package]]\nname = "torch"\nversion = "{}"\nresolution-markers = ["{}"]\n'
CONDA_FILE = "https://conda.example/linux-64/pytorch-2.1.0-py3.10_cuda11.8_cudnn8.7.0_0.tar.bz2"
# Each asks for PyTorch 2.1.0 on Linux, and for that CUDA if the file says.
FORMS = [
    ("requirements.txt", "Package Version\n------- -------\ntorch      2.1.0\n", None),
    ("requirements.txt", "pytorch=2.1.0=py3.10_cuda11.8_cudnn8.7.0_0\n", "11.8"),
    (
        "requirements.txt",
        "# Name Version Build Channel\npytorch  2.1.0  py3.10_cuda11.8_0  pytorch\n",
        "11.8",
    ),
    ("requirements.txt", f"@EXPLICIT\n{CONDA_FILE}#00ff\n", "11.8"),
    ("requirements.txt", "torch==2.1.0 \\\n  --hash=sha256:00 \\\n  --hash=sha256:01\n", None),
    ("requirements.txt", "torch>=1.0\ntorch<2.1.1\n", None),
    ("requirements.txt", "torch==2.8.0; os_name == 'nt'\ntorch==2.1.0; not_one == ''\ntorch==2.1.0\n", None),
    (
        "requirements.txt",
        "torch==1.13.1; python_version < '3.8'\ntorch==2.1.0; python_version >= '3.8'\n",
        None,
    ),
    ("requirements.txt", "torch==2.1.0; python_version < '3.12'\n", None),
    ("requirements.txt", f"{INDEX}/cu118/torch-2.1.0%2Bcu118-cp310-cp310-linux_x86_64.whl\n", "11.8"),
    ("requirements.txt", "torch\nxformers==0.0.22.post7\n", None),
    ("requirements.txt", f"torch==2.1.0 --index-url {INDEX}/cu118\n", "11.8"),
    ("environment.yml", "dependencies:\n- pip:\n  - pytorch==2.1.0=py3.9_cuda11.8_0\n", "11.8"),
    ("constraints.txt", "torch==2.1.0\n", None),
    ("setup.py", 'setup(install_requires=["numpy", "torch==2.1.0"])  # not "torch==2.8.0"\n', None),
    ("setup.py", 'x = ["torch<=2.1.0"]\nprint("torch>=2.8 is better")\n', None),
    (
        "setup.cfg",
        "[options]\ninstall_requires =\n    numpy\n    torch==2.1.0\n[flake8]\nx = torch==2.8.0\n",
        None,
    ),
    ("setup.cfg", "[options.extras_require]\ngpu = torch==2.1.0\n", None),
    ("pyproject.toml", '[project.optional-dependencies]\ngpu = ["torch==2.1.0"]\n', None),
    ("pyproject.toml", '[dependency-groups]\ntrain = ["torch==2.1.0", {include-group = "a"}]\n', None),
    (
        "pyproject.toml",
        '[project]\nrequires-python = "==3.10.*"\n'
        """dependencies = ["torch==2.8.0; python_version>'3.10'", "torch==2.1.0; python_version<'3.11'"]""",
        None,
    ),
    ("pyproject.toml", '[tool.pixi.dependencies]\npytorch = "2.1.0"\npytorch-cuda = "11.8.*"\n', "11.8"),
    (
        "pyproject.toml",
        '[tool.poetry.dependencies]\ntorch = [{version = "2.8.0", platform = "darwin"},'
        ' {version = "2.1.0", platform = "linux", source = "a"}]\n'
        f'[[tool.poetry.source]]\nname = "a"\nurl = "{INDEX}/cu118"\npriority = "explicit"\n',
        "11.8",
    ),
    ("pyproject.toml", '[tool.poetry.group.train.dependencies]\ntorch = ">= 2.0, < 2.1.1"\n', None),
    ("pixi.toml", '[feature.gpu.target.linux-64.pypi-dependencies]\ntorch = "==2.1.0"\n', None),
    ("Pipfile", '[packages]\nnumpy = "*"\ntorch = {version = "==2.1.0"}\n', None),
    (
        "uv.lock",
        LOCKED.format("2.8.0", "sys_platform == 'darwin'")
        + LOCKED.format("2.1.0+cu118", "sys_platform == 'linux'"),
        "11.8",
    ),
    (
        "poetry.lock",
        f'[[package]]\nname = "torch"\nversion = "2.1.0"\nsource.url = "{INDEX}/cu118"\n',
        "11.8",
    ),
    ("pylock.toml", '[[packages]]\nname = "torch"\nversion = "2.1.0"\n', None),
    ("Pipfile.lock", '{"default": {"torch": {"hashes": [], "version": "==2.1.0"}}}', None),
    (
        "pixi.lock",
        f"environments:\n  default:\n    packages:\n      linux-64:\n      - conda: {CONDA_FILE}\n",
        "11.8",
    ),
    ("conda-lock.yml", f"package:\n- {{name: pytorch, platform: linux-64, url: '{CONDA_FILE}'}}\n", "11.8"),
    ("environment.yml", "name: a\ndependencies: [python=3.10, 'pytorch 2.1.0', pytorch-cuda=11.8]\n", "11.8"),
    ("environment.yml", "dependencies:\n- pip:\n  - >-\n    torch==2.1.0\n", None),
    (
        "Dockerfile",
        "FROM pytorch/pytorch:2.1.0-cuda11.8-cudnn8-runtime\nRUN pip install 'torch>=1.0'\n",
        "11.8",
    ),
    (
        "Dockerfile",
        "ARG V=2.1.0\nFROM pytorch/pytorch:${V}-cuda11.8-cudnn8-devel AS base\nFROM base\n",
        "11.8",
    ),
    (
        "gpu.Dockerfile",
        "FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime\nRUN apt-get update && \\\n# a remark\n"
        f'  python3 -m pip install -q "torch==2.1.0" --index-url {INDEX}/cu118; echo torch==2.8.0\n',
        "11.8",
    ),
    ("Dockerfile", "FROM ubuntu\nRUN conda install -y pytorch==2.1.0 pytorch-cuda=11.8 -c pytorch\n", "11.8"),
    (
        "compose.yaml",
        "services: {a: {image: redis}, b: {image: 'pytorch/pytorch:2.1.0-cuda11.8-devel'}}",
        "11.8",
    ),
]


@pytest.mark.parametrize(("name", "text", "cuda"), FORMS, ids=[name for name, _, _ in FORMS])
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8")])
def test_each_form_of_a_pin_is_read(cuwhy, tmp_path, name, text, cuda, newline, encoding):
    (tmp_path / name).write_bytes(text.replace("\n", newline).encode(encoding))
    report = cuwhy.json("check", tmp_path, "--gpu", "RTX 5090", "--driver", "570")
    assert faults(report) == ["gpu-too-new"]
    assert (fact(report, "torch.version").partition("+")[0], fact(report, "torch.cuda")) == (
        "2.1.0",
        cuda or "12.1",
    )


def check(cuwhy, folder, files, *options):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return cuwhy.json("check", ".", *options, cwd=folder)


@pytest.mark.parametrize(
    ("gpu", "driver", "cuda"), [("RTX 5090", "570", "12.8"), ("GTX 1080", "470", "11.8")]
)
def test_of_several_extras_the_one_that_runs_is_judged(cuwhy, tmp_path, gpu, driver, cuda):
    report = check(cuwhy, tmp_path, {"pyproject.toml": UV_EXTRAS}, "--gpu", gpu, "--driver", driver)
    assert (faults(report), fact(report, "torch.cuda")) == ([], cuda)


def test_if_no_choice_runs_the_newest_gives_the_one_fault(cuwhy, tmp_path):
    files = {"requirements.txt": "torch==1.13.1\n", "requirements-new.txt": "torch==2.4.0\n"}
    report = check(
        cuwhy, tmp_path, files | {"requirements-amd.txt": "torch==2.8.0+rocm6.4\n"}, "--gpu", "RTX 5090"
    )
    assert (faults(report), fact(report, "torch.version")) == (["gpu-too-new"], "2.4.0")


def test_a_lock_goes_before_a_range_and_the_top_before_an_example(cuwhy, tmp_path):
    files = {
        "pyproject.toml": '[project]\ndependencies = ["torch<2.9"]\n',
        "uv.lock": '[[package]]\nname = "torch"\nversion = "2.1.0"\n',
        "example/requirements.txt": "torch==2.8.0\n",
    }
    assert fact(check(cuwhy, tmp_path, files, "--gpu", "RTX 5090"), "torch.version") == "2.1.0"


def test_a_dockerfile_follows_the_requirements_that_it_copies(cuwhy, tmp_path):
    files = {
        "docker/Dockerfile": "FROM ubuntu\nRUN pip install -r /app/a/pins.txt\n",
        "a/pins.txt": "torch==2.1.0\n",
    }
    assert faults(check(cuwhy, tmp_path, files, "--gpu", "RTX 5090")) == ["gpu-too-new"]


@pytest.mark.parametrize(
    "files",
    [
        {"docs/requirements.txt": "torch==2.0.1+cpu\n", "third_party/requirements.txt": "torch==1.4.0\n"},
        {
            "requirements.txt": "torch>=1.8\n",
            "docker/Dockerfile": "FROM pytorch/pytorch:1.8.1-cuda10.2-cudnn7-devel",
        },
        {"pyproject.toml": '[project]\ndependencies = ["torch"]\n[dependency-groups]\nx = ["jax<0.3"]'},
        {"uv.lock": '[[package]]\nname = "vllm"\nversion = "0.6.3"\nsource = {editable = "."}\n'},
    ],
)
def test_pins_that_are_not_the_projects_own_raise_no_alarm(cuwhy, tmp_path, files):
    report = check(cuwhy, tmp_path, files, "--gpu", "RTX 5090")
    assert (faults(report), len(report["warnings"])) == ([], 1)


OLD_IMAGE = "FROM pytorch/pytorch:2.1.0-cuda12.1-cudnn8-runtime AS old\n"
NEW_IMAGE = "FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime\n"
PROJECT = '[project]\ndependencies = ["{}"]\n'


def pip(*lines):
    return {"requirements.txt": "\n".join(lines)}


# What the installer ends up with: the release and its CUDA, or None where no release is held.
INSTALLED = {
    "loose-beside-a-variant": (pip("torch>=2.0") | {"requirements-mac.txt": "torch==2.2.2"}, None),
    "loose-beside-its-lock": (pip("torch") | {"requirements-lock.txt": "torch==2.2.2"}, ("2.2.2", "12.1")),
    "loose-beside-a-group": (
        {"pyproject.toml": PROJECT.format("torch>=2.0") + '[dependency-groups]\nmin = ["torch==2.0.0"]'},
        None,
    ),
    "loose-in-a-script": ({"setup.py": 'a = ["torch"]\nif mac:\n    a.append("torch<2.3")'}, None),
    "old-beside-development": (
        pip("torch==2.2.2") | {"requirements-dev.txt": "torch==2.8.0"},
        ("2.2.2", "12.1"),
    ),
    "idle-constraint": (pip("-c constraints.txt", "numpy") | {"constraints.txt": "torch==2.2.2"}, None),
    "idle-uv-constraint": (
        {"pyproject.toml": PROJECT.format("numpy") + '[tool.uv]\nconstraint-dependencies = ["torch==2.2.2"]'},
        None,
    ),
    "constraint": (pip("-c c.txt", "torchvision") | {"c.txt": "torch==2.2.2"}, ("2.2.2", "12.1")),
    "index-lacks-it": (pip(f"--extra-index-url {INDEX}/cu118", "torch==2.8.0"), ("2.8.0", "12.8")),
    "only-index": (pip(f"--index-url {INDEX}/cu118", "torch>=2.1,<2.9"), ("2.7.1", "11.8")),
    "only-index-for-cpus": (pip(f"-i {INDEX}/cpu", "torch==2.8.0"), ("2.8.0", "none")),
    "frozen": (pip("torch==2.7.0", "nvidia-cuda-runtime-cu12==12.8.57"), ("2.7.0", "12.8")),
    "mirror": (pip("-f https://x.example/pytorch-wheels/cu128", "torch==2.7.0"), ("2.7.0", "12.8")),
    "escaped": (pip(f"{INDEX}/torch-2.7.0%2bcu128-cp311-cp311-linux_x86_64.whl"), ("2.7.0", "12.8")),
    "cpuonly": ({"environment.yml": "dependencies: [pytorch=2.1.0, cpuonly]"}, ("2.1.0", "none")),
    "old-python": ({"environment.yml": CONDA.format("numpy", "torch<2.5")}, ("1.13.1", "11.7")),
    "conda-then-pip": (
        {"environment.yml": "dependencies: [pytorch=1.13.1, pip: [torch==2.8.0]]"},
        ("2.8.0", "12.8"),
    ),
    "override": (
        {
            "pyproject.toml": PROJECT.format("torch==2.1.0")
            + '[tool.uv]\noverride-dependencies = ["torch==2.8.0"]'
        },
        ("2.8.0", "12.8"),
    ),
    "uv-index": (
        {
            "pyproject.toml": PROJECT.format("torch==2.7.0")
            + f'[tool.uv]\nextra-index-url = ["{INDEX}/cu128"]'
        },
        ("2.7.0", "12.8"),
    ),
    "backend": (
        {"Dockerfile": "FROM a\nRUN uv pip install torch==2.7.0 --torch-backend=cu128"},
        ("2.7.0", "12.8"),
    ),
    "variable": (
        {"Dockerfile": f"FROM a\nENV PIP_EXTRA_INDEX_URL={INDEX}/cu128\nRUN pip install torch==2.7.0"},
        ("2.7.0", "12.8"),
    ),
    "unknown-index": ({"Dockerfile": "FROM a\nARG I\nRUN pip install torch==2.7.0 -i $I"}, None),
    "loose-on-an-old-python": ({"environment.yml": "dependencies: [python=3.10, pytorch>=2]"}, None),
    "upgraded": ({"Dockerfile": OLD_IMAGE + "RUN pip install -U torch"}, None),
    "ruled-out": ({"Dockerfile": OLD_IMAGE + "RUN pip install 'torch>=2.7'"}, None),
    "removed": ({"Dockerfile": OLD_IMAGE + "RUN pip uninstall -y torch && pip install torch"}, None),
    "left-behind": ({"Dockerfile": OLD_IMAGE + "FROM a\nCOPY --from=old /m.onnx /"}, None),
    "copied": (
        {"Dockerfile": OLD_IMAGE + "FROM a\nCOPY --from=old /opt/conda /opt/conda"},
        ("2.1.0", "12.1"),
    ),
    "here-document": (
        {"Dockerfile": OLD_IMAGE + "RUN <<E\npip install torch==2.8.0\nE\n"},
        ("2.8.0", "12.8"),
    ),
    "replaced-by-vllm": ({"Dockerfile": NEW_IMAGE + "RUN pip install vllm==0.6.0"}, ("2.4.0", "12.1")),
    "replaced-by-a-file": (
        {"Dockerfile": NEW_IMAGE + "RUN pip install -r pins.txt", "pins.txt": "torch==2.1.0"},
        ("2.1.0", "12.1"),
    ),
    "after-a-file": (
        {
            "Dockerfile": "FROM a\nRUN pip install -r a.txt\nRUN pip install torch==2.8.0",
            "a.txt": "torch==2.1.0",
        },
        ("2.8.0", "12.8"),
    ),
    "remark": ({"Dockerfile": NEW_IMAGE + "RUN pip install numpy # was torch==1.13.1"}, ("2.8.0", "12.8")),
    "branches": (
        {
            "Dockerfile": f"FROM a\nRUN if gpu; then pip install torch==2.8.0 -i {INDEX}/cu128;"
            f" else pip install torch==2.8.0 -i {INDEX}/cpu; fi"
        },
        ("2.8.0", "12.8"),
    ),
}


@pytest.mark.parametrize(("files", "expected"), INSTALLED.values(), ids=INSTALLED)
def test_what_is_judged_is_what_would_be_installed(cuwhy, tmp_path, files, expected):
    report = check(cuwhy, tmp_path, files, "--gpu", "RTX 5090", "--driver", "580")
    release = fact(report, "torch.version")
    assert (release and (release.partition("+")[0], fact(report, "torch.cuda"))) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"environment.yml": "dependencies:\n- pytorch=2.1.0 [channel=https://u:secret@x.example]"},
        {"environment.yml": "dependencies:\n- https://u:secret@x.example/a::pytorch=2.1.0"},
        pip("torch==2.1.0", "torchvision===https://u:secret@x.example"),
    ],
)
def test_a_password_beside_a_pin_is_not_quoted(cuwhy, tmp_path, files):
    report = check(cuwhy, tmp_path, files, "--gpu", "RTX 5090")
    assert faults(report) == ["gpu-too-new"]
    assert "secret" not in str(report)


@pytest.mark.parametrize(
    ("files", "gpu", "driver", "expected"),
    [
        (pip("torch"), "A100", "550", ["driver-too-old"]),
        (pip("torch>=2", "torchvision"), "GTX 1080", "580", ["gpu-too-old"]),
        (pip(f"-i {INDEX}/cu118", "torch"), "RTX 5090", "580", ["gpu-too-new"]),
        (pip(f"-i {INDEX}/cu126", "torch"), "A100", "570", []),
        (pip("torch"), "A100", "610", []),
        (pip("torch", "vllm"), "A100", "550", []),
        ({"environment.yml": "dependencies: [pytorch]"}, "A100", "550", []),
        ({"Dockerfile": "FROM a\nRUN pip install torch"}, "A100", "550", []),
    ],
)
def test_loose_pins_are_judged_as_the_release_of_today(cuwhy, tmp_path, files, gpu, driver, expected):
    report = check(cuwhy, tmp_path, files, "--gpu", gpu, "--driver", driver)
    assert faults(report) == expected
    assert ("an installer takes" in str(report["diagnoses"])) == bool(expected)
    assert len(report["warnings"]) == (0 if expected else 1)


def test_a_key_of_endless_parts_is_refused(cuwhy, tmp_path):
    (tmp_path / "pyproject.toml").write_text("a." * 200_000 + "a = 1")
    done = cuwhy.run("check", "pyproject.toml", cwd=tmp_path)
    assert (done.returncode, "5,000 dots" in done.err) == (2, True)


def test_a_second_project_is_not_passed_over_in_silence(cuwhy, tmp_path):
    for name, release in ("req-a.txt", "2.8.0"), ("req-b.txt", "2.1.0"):
        (tmp_path / name).write_text(f"torch=={release}\n")
    report = cuwhy.json("check", "req-a.txt", "req-b.txt", "--gpu", "RTX 5090", cwd=tmp_path)
    assert report["warnings"] == [
        "req-b.txt: an earlier path pins a framework too, so check this one by itself"
    ]


def test_an_application_that_pins_pytorch_is_what_moves(cuwhy, tmp_path):
    report = check(
        cuwhy, tmp_path, {"requirements.txt": "vllm==0.6.3\n"}, "--gpu", "RTX 5090", "--driver", "570"
    )
    assert fact(report, "torch.version") == "2.4.0"
    assert "install vllm==" in report["diagnoses"][0]["fixes"][0]["command"]


def test_ok_says_which_pin_was_judged(cuwhy, tmp_path):
    (tmp_path / "requirements.txt").write_text("numpy\ntorch==2.8.0\n")
    done = cuwhy.run("check", "--strict", "requirements.txt", "--gpu", "RTX 5090", cwd=tmp_path)
    assert done.returncode == 0
    assert done.out.startswith("ok: No fault found: PyTorch 2.8.0 (requirements.txt:2)")


@pytest.mark.parametrize(
    ("name", "text", "gpu", "words"),
    [
        ("requirements.txt", "numpy\ntorch>=1.0\n", "A100", "holds no framework to a release"),
        ("requirements.txt", "torch==99.0.0\n", "A100", "torch 99.0.0 is newer than cuwhy's tables"),
        ("requirements.txt", "tensorflow==1.14.0\n", "A100", "is named tensorflow-gpu"),
        ("requirements.txt", "vllm==99.0\n", "A100", "vllm 99.0.0 is newer than cuwhy's tables"),
        ("requirements.txt", "torch==2.7.1+cu128\n", "sm_130", "13.0 is newer than cuwhy's tables"),
        (
            "requirements.txt",
            "\ntorch==${VERSION}\n",
            "A100",
            "line 2: the versions of torch are not understood",
        ),
        (
            "requirements.txt",
            "torch @ git+https://u:secret@x.example/t\n",
            "A100",
            "of torch are not understood",
        ),
        ("requirements.txt", "torch==2.1.0; os_name\n", "A100", "the condition on torch is not understood"),
        ("Dockerfile", "FROM nvcr.io/nvidia/pytorch:24.01-py3\n", "A100", "does not tell which release"),
    ],
)
def test_what_is_not_judged_is_said_and_is_not_ok(cuwhy, tmp_path, name, text, gpu, words):
    (tmp_path / name).write_text(text)
    done, strict = (
        cuwhy.run("check", name, "--gpu", gpu, *more, cwd=tmp_path) for more in ([], ["--strict"])
    )
    assert (done.returncode, strict.returncode) == (0, 2)
    assert words in " ".join(done.out.split())
    assert "ok:" not in done.out
    assert "secret" not in done.out


@pytest.mark.parametrize(
    "text", ["dependencies: [a", "dependencies: " + "[" * 5000, "a: *b"], ids=["open", "deep", "alias"]
)
def test_broken_yaml_names_its_file_and_line(cuwhy, tmp_path, text):
    (tmp_path / "environment.yml").write_text(text)
    done = cuwhy.run("check", "environment.yml", cwd=tmp_path)
    assert done.returncode == 2
    assert "environment.yml: line 1" in done.err
