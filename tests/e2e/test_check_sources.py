"""`check` on a project's build files and CUDA sources."""

import re
import shutil
import subprocess

import pytest
from skips import needs_machine_with, skip_unless_machine_has
from tiny_binaries import fact, faults

RTX_5090 = ("--gpu", "RTX 5090", "--driver", "570")
SETUP = """from torch.utils.cpp_extension import CUDAExtension
flags = [{}]
setup(ext_modules=[CUDAExtension("op", ["src/op.cu"], extra_compile_args={{"nvcc": flags}})])
"""
KERNEL = "__global__ void k() {}\n"
DISPATCH = 'AT_DISPATCH_FLOATING_TYPES(x.type(), "op", [&] { f(x.type(), 1); });\n'
SM_75 = '"-gencode=arch=compute_75,code=sm_75"'


def extension(source=KERNEL, flags=""):
    return {"setup.py": SETUP.format(flags), "src/op.cu": source}


def check(cuwhy, folder, files, *options, newline="\n", encoding="utf-8"):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(text.replace("\n", newline).encode(encoding))
    return cuwhy.json("check", ".", *(options or RTX_5090), cwd=folder)


def recipe(report):
    (diagnosis,) = report["diagnoses"]
    (fix,) = diagnosis["fixes"]
    return fix


def follow(fix, folder):
    for path, number, text in re.findall(r"^(\S+):(\d+): (?:change to.*\n +(.*)|delete)", fix["code"], re.M):
        lines = (folder / path).read_text().split("\n")
        lines[int(number) - 1] = text
        (folder / path).write_text("\n".join(lines))


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_an_old_project_gets_one_recipe(cuwhy, tmp_path, newline, encoding):
    files = extension(
        '#include "op.h"\n#include <THC/THC.h>\nextern THCState *state;\n' + DISPATCH, SM_75
    ) | {
        "include/op.h": "#ifndef OP_H\n#define OP_H\n#define CHECK(x) AT_CHECK(x)\n#endif\n",
        "requirements.txt": "torch==1.4.0\n",
    }
    fix = recipe(check(cuwhy, tmp_path, files, newline=newline, encoding=encoding))
    assert "cuda-toolkit=12.8" in fix["command"]
    assert "requirements.txt:1" in fix["note"]
    assert fix["code"].splitlines() == [
        "./setup.py:2: change to",
        '    flags = ["-gencode=arch=compute_120,code=sm_120"]',
        "./include/op.h:3: change to",
        "    #define CHECK(x) TORCH_CHECK(x)",
        "./src/op.cu:2: change to",
        "    #include <ATen/cuda/CUDAContext.h>",
        "./src/op.cu:3: delete the line",
        "./src/op.cu:4: change to",
        '    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "op", [&] { f(x.type(), 1); });',
    ]


def test_the_recipe_when_followed_leaves_no_fault(cuwhy, tmp_path):
    source = 'AT_DISPATCH_ALL_TYPES(\n  x.type(), "op", [] {});\nTHCudaCheck(f(THCCeilDiv(a, b)));\n'
    follow(recipe(check(cuwhy, tmp_path, extension(source, SM_75 + ', "-std=c++14"'))), tmp_path)
    report = check(cuwhy, tmp_path, {"requirements.txt": "torch==2.8.0"})
    assert (faults(report), report["warnings"]) == ([], [])


def make(flags):
    return {"Makefile": f"ARCH = {flags}\nop.o: op.cu\n\tnvcc $(ARCH) -c op.cu\n", "op.cu": KERNEL}


def cmake(*lines):
    return {"CMakeLists.txt": "\n".join([*lines, "add_library(op op.cu)"]), "op.cu": KERNEL}


LACKS, REJECTED = "extension-arch-missing", "toolkit-mismatch"
LISTS = [
    (make("-gencode arch=compute_86,code=sm_86"), LACKS, "arch=compute_120,code=sm_120"),
    (make("-gencode arch=compute_35,code=[sm_35,compute_35]"), REJECTED, "code=[sm_120,compute_120]"),
    (make("-arch=sm_30"), REJECTED, "-arch=sm_120"),
    (cmake("set(CMAKE_CUDA_ARCHITECTURES 75-real 86-real)"), LACKS, "120-real 86-real"),
    (cmake("if(USE_CUDA)", 'set(CMAKE_CUDA_ARCHITECTURES "35;75")', "endif()"), REJECTED, '"120;75"'),
    (extension() | {"make.sh": 'export TORCH_CUDA_ARCH_LIST="7.5;8.6"\n'}, LACKS, '"12.0;8.6"'),
    (extension(flags=']\nos.environ["TORCH_CUDA_ARCH_LIST"] = "3.7+PTX;7.5"\n['), REJECTED, "12.0+PTX;7.5"),
]


@pytest.mark.parametrize(("files", "cause", "edited"), LISTS)
def test_a_fixed_list_is_mended(cuwhy, tmp_path, files, cause, edited):
    report = check(cuwhy, tmp_path, files)
    assert faults(report) == [cause]
    assert edited in recipe(report)["code"]


QUIET = {
    "ptx": make("-arch=sm_60"),
    "cmake-ptx": cmake("set(CMAKE_CUDA_ARCHITECTURES 75 86)"),
    "remark": make("# -gencode arch=compute_30,code=sm_30"),
    "branch": cmake("if(CUDA_VERSION LESS 11)", "set(CMAKE_CUDA_ARCHITECTURES 30)", "endif()"),
    "computed": make("-gencode arch=compute_75,code=sm_75 -gencode arch=compute_$(SM),code=sm_$(SM)"),
    "python-branch": extension(flags=f"]\nif cuda < 11:\n    flags += [{SM_75}"),
    "docstring": extension(flags=f']\n"""\n{SM_75}\n"""\n['),
    "comment": extension('// AT_CHECK(x)\n/* a\nAT_CHECK(x) */ puts("AT_CHECK");\n'),
    "guarded": extension("#if TORCH_VERSION_MAJOR < 2\n#include <THC/THC.h>\n#endif\n"),
    "shim": extension("#ifndef AT_CHECK\n#define AT_CHECK TORCH_CHECK\n#endif\nAT_CHECK(x);\n"),
    "flag": extension("AT_CHECK(x);\n", '"-DAT_CHECK=TORCH_CHECK"'),
    "own-function": extension("int THCCeilDiv(int a, int b) { return a / b; }\n"),
    "still-there": extension("#include <THC/THCAtomics.cuh>\nf(x.type(), x.type().is_cuda());\n"),
    "unused": extension() | {"src/old.cu": DISPATCH, "src/old.h": DISPATCH},
    "vendored": extension() | {"third_party/a/" + name: text for name, text in extension(DISPATCH).items()},
    "beside-pip": extension() | cmake("set(CMAKE_CUDA_ARCHITECTURES 30)"),
    "paddle": {"setup.py": 'CUDAExtension(["op.cu"], ["-std=c++14"])', "op.cu": KERNEL},
    "not-torch": make("") | {"op.cu": "AT_CHECK(x);\n"},
}


@pytest.mark.parametrize("files", QUIET.values(), ids=QUIET)
def test_what_builds_raises_no_alarm(cuwhy, tmp_path, files):
    report = check(cuwhy, tmp_path, files)
    assert (faults(report), fact(report, "source.cuda")) == ([], "12.8")


def test_sources_that_are_gathered_count(cuwhy, tmp_path):
    files = {"setup.py": 'import torch\nCUDAExtension(glob(join(top, "**", "*.cu")))', "a/b/op.cu": DISPATCH}
    assert "./a/b/op.cu:1:" in recipe(check(cuwhy, tmp_path, files))["code"]


def test_a_pinned_release_that_runs_needs_no_edit(cuwhy, tmp_path):
    files = extension(DISPATCH) | {"requirements.txt": "torch==2.1.0"}
    assert faults(check(cuwhy, tmp_path, files, "--gpu", "A100", "--driver", "580")) == []


def test_without_a_pin_the_last_release_that_builds_it_is_offered(cuwhy, tmp_path):
    report = check(cuwhy, tmp_path, extension(DISPATCH), "--gpu", "A100", "--driver", "580")
    assert report["diagnoses"][0]["confidence"] == "possible"
    assert "unchanged" in recipe(report)["title"]
    assert "torch==2.5.1" in recipe(report)["command"]


def test_what_is_not_judged_is_said(cuwhy, tmp_path):
    files = {f"op{n}/{name}": text for n in range(17) for name, text in extension(DISPATCH).items()}
    report = check(cuwhy, tmp_path, files)
    assert faults(report) == []
    assert "more than 16 CUDA builds" in report["warnings"][0]
    assert "name a GPU" in " ".join(cuwhy.json("check", tmp_path / "op0", "--driver", "570")["warnings"])


@needs_machine_with("the CUDA toolkit", shutil.which("nvcc"))
def test_nvcc_takes_the_edited_project(cuwhy, tmp_path):
    known = subprocess.run(["nvcc", "--list-gpu-code"], capture_output=True, text=True, check=True).stdout
    skip_unless_machine_has("an nvcc that knows sm_120", "sm_120" in known)
    files = make("-gencode arch=compute_30,code=sm_30 -gencode arch=compute_35,code=sm_35")
    fix = recipe(check(cuwhy, tmp_path, files))
    assert subprocess.run(["make"], cwd=tmp_path, capture_output=True, check=False).returncode != 0
    follow(fix, tmp_path)
    subprocess.run(["make"], cwd=tmp_path, check=True)
    assert faults(cuwhy.json("check", "op.o", *RTX_5090, cwd=tmp_path)) == []


@pytest.mark.parametrize("ending", ["\n    pointer);\n", ""])
def test_a_call_over_two_lines_is_named_at_its_first(cuwhy, tmp_path, ending):
    files = extension(KERNEL + "THCudaFree(state," + ending) | {"requirements.txt": "torch==2.7.0\n"}
    code = recipe(check(cuwhy, tmp_path, files))["code"]
    assert "src/op.cu:2: " in code and "raw_delete" in code and "op.cu:3" not in code


def test_other_ways_to_run_a_project_do_not_speak_for_it(cuwhy, tmp_path):
    files = {
        "requirements/runtime_cuda.txt": "torch==2.5.1\n",
        "requirements/runtime_ascend.txt": "torch==2.8.0\n",
        "docker/Dockerfile": "FROM nvidia/cuda:13.0.0-base-ubuntu24.04\n",
    }
    assert faults(check(cuwhy, tmp_path, files)) == ["gpu-too-new"]
