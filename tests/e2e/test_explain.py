import gzip
import json
import os
import subprocess

import pytest
from labelled import CASES, ROOT

INTERNAL = "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR\n"
NO_IMAGE = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
ASSERTION = "Loss.cu:250: block: [0,0,0], thread: [3,0,0] Assertion `t >= 0 && t < n_classes` failed.\n"
OOM = (
    "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 15.78 GiB total capacity; "
    "{0} GiB already allocated; 8.00 MiB free; {0} GiB reserved in total by PyTorch)\n"
)
STEPS = "".join(f"step {step} | loss 3.2\n" for step in range(9))
TRACEBACK = """Traceback (most recent call last):
  File "train.py", line 41, in step
    loss = criterion(logits, labels)
  File "/env/lib/python3.10/site-packages/torch/nn/functional.py", line 3053, in cross_entropy
    return torch._C._nn.cross_entropy_loss(input, target)
"""


def causes(report):
    return [diagnosis["cause"] for diagnosis in report["diagnoses"]]


def facts(report):
    return {(fact["name"], fact["value"]) for fact in report["facts"]}


def test_line_numbers_lead_to_the_architecture(cuwhy):
    report = cuwhy.json("explain", CASES / "threads/t2.txt")
    assert {("torch.version", "1.1.0"), ("torch.cuda", "9.0"), ("toolkit.version", "10.0")} <= facts(report)
    leader = report["diagnoses"][0]
    assert (leader["cause"], leader["confidence"]) == ("gpu-too-new", "likely")
    chain = " ".join(leader["reasoning"])
    steps = [chain.index(step) for step in ("module.py:386", "default wheel", "CUDA 9.0", "sm_75")]
    assert steps == sorted(steps)


def test_an_idle_card_in_a_flattened_table_rules_out_other_processes(cuwhy):
    report = cuwhy.json("explain", CASES / "threads/t8.txt")
    assert "memory-held-by-others" in [entry["cause"] for entry in report["ruled_out"]]
    assert ("gpu.capability", "6.1") in facts(report)


@pytest.mark.parametrize(
    ("build", "confidence"),
    [
        ("PyTorch version: 2.5.1+cu124\nGPU 0: NVIDIA GeForce RTX 5090\n", "certain"),
        ("I have torch 2.5.1+cu124 and a 5090\n", "likely"),
    ],
)
def test_a_claim_never_makes_a_diagnosis_certain(cuwhy, build, confidence):
    leader = cuwhy.explain(build + NO_IMAGE)["diagnoses"][0]
    assert (leader["cause"], leader["confidence"]) == ("gpu-too-new", confidence)


def test_a_given_gpu_overrules_the_printed_one(cuwhy):
    log = "PyTorch version: 2.8.0+cu128\nGPU 0: NVIDIA GeForce RTX 4090\n" + NO_IMAGE
    assert causes(cuwhy.explain(log))[0] == "extension-arch-missing"
    assert causes(cuwhy.explain(log, "--gpu", "GTX 1080 Ti"))[0] == "gpu-too-old"


@pytest.mark.parametrize(("own", "cause"), [("14.50", "out-of-memory"), ("1.50", "memory-held-by-others")])
def test_the_allocators_figures_decide(cuwhy, own, cause):
    assert causes(cuwhy.explain(OOM.format(own)))[0] == cause


@pytest.mark.parametrize("gpu", ["H100", "GTX 1060"])
def test_the_allocator_knows_the_size_better_than_a_cards_name(cuwhy, gpu):
    leader = cuwhy.explain(OOM.format("14.50"), "--gpu", gpu)["diagnoses"][0]
    assert leader["cause"] == "out-of-memory" and "of 15.78 GiB" in json.dumps(leader)


def test_the_allocators_size_holds_for_a_later_error_and_a_running_process(cuwhy, tmp_path):
    log = tmp_path / "job.log"
    log.write_text(OOM.format("14.50"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        report = cuwhy.json("explain", "--pid", job.pid, "--gpu", "H100", log)
    assert "of 15.78 GiB" in json.dumps(report["diagnoses"][0])

    later = "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`\n"
    outlived = OOM.format("3.00").replace("15.78", "3.81").replace("RuntimeError", "WARNING: skipping batch")
    report = cuwhy.explain(outlived + STEPS * 40 + later, "--gpu", "RTX 3090")
    assert causes(report)[0] == "out-of-memory"


def test_the_program_is_shown_its_own_frame(cuwhy):
    report = cuwhy.explain(ASSERTION + TRACEBACK + "RuntimeError: CUDA error: device-side assert triggered\n")
    leader = report["diagnoses"][0]
    assert (leader["cause"], leader["blame"], leader["asynchronous"]) == (
        "index-out-of-range",
        "program",
        True,
    )
    assert (leader["user_frame"]["file"], leader["user_frame"]["line"]) == ("train.py", 41)
    assert any(fix.get("code") for fix in leader["fixes"])


def test_an_assertion_outranks_the_status_before_it(cuwhy):
    report = cuwhy.explain("RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED\n" + ASSERTION)
    assert causes(report)[0] == "index-out-of-range"


def test_an_error_that_the_job_outlived_is_not_the_failure(cuwhy):
    recovered = OOM.format("14.50") + STEPS
    assert cuwhy.explain(recovered)["verdict"] == "none"
    assert causes(cuwhy.explain(recovered + ASSERTION))[0] == "index-out-of-range"


def test_only_the_last_run_in_a_reused_file_counts(cuwhy):
    log = "nohup: ignoring input\n" + OOM.format("14.50") + "nohup: ignoring input\n" + ASSERTION
    assert causes(cuwhy.explain(log)) == ["index-out-of-range"]


def test_a_status_with_no_known_cause_is_unknown(cuwhy):
    report = cuwhy.explain("RuntimeError: CUDA error: profiler already started\n")
    assert (report["verdict"], report["diagnoses"], report["failure"]["line"]) == ("unknown", [], 1)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("cuda error 59", "index-out-of-range"),
        ("cuda error 710", "index-out-of-range"),
        ("cudaGetDeviceCount returned 38", "gpu-not-exposed"),
        ("cudaGetDeviceCount returned 100", "gpu-not-exposed"),
        ("CUDNN failure 14", "library-conflict"),
        ("CUDNN failure 1002", "library-conflict"),
    ],
)
def test_bare_numbers_of_both_eras(cuwhy, log, cause):
    assert causes(cuwhy.explain(log))[0] == cause


@pytest.mark.parametrize(
    "frames",
    [
        "File /env/site-packages/torch/nn/modules/module.py:889, in Module._call_impl(self, *input)\n"
        '    887     raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")\n'
        "--> 889     result = self.forward(*input)\n\n"
        "File /env/site-packages/torch/nn/modules/conv.py:399, in Conv2d.forward(self, input)\n"
        "--> 399     return self._conv_forward(input)\n\n",
        "╭──── Traceback (most recent call last) ────╮\n"
        "│ /env/site-packages/torch/nn/modules/module.py:889 in _call_impl │\n"
        '│    887 │   raise RuntimeError("Cannot re-initialize CUDA in forked subprocess") │\n'
        "│ ❱  889 │   result = self.forward(*input) │\n"
        "│ /env/site-packages/torch/nn/modules/conv.py:399 in forward │\n"
        "╰────╯\n",
        '  File "C:\\env\\Lib\\site-packages\\torch\\nn\\modules\\module.py", line 889, in _call_impl\n'
        '  File "C:\\env\\Lib\\site-packages\\torch\\nn\\modules\\conv.py", line 399, in forward\n',
    ],
    ids=["ipython", "rich", "windows"],
)
def test_every_style_of_traceback_dates_torch_and_quoted_source_is_no_error(cuwhy, frames):
    report = cuwhy.explain(frames + INTERNAL)
    assert ("torch.version", "1.8") in facts(report)
    assert ("symptom", "torch-cuda-in-forked-process") not in facts(report)


def test_a_comment_in_a_traceback_is_no_error(cuwhy):
    log = '  File "a.py", line 1, in f\n    check(x)  # CUDA error: out of memory\nValueError: x\n'
    assert cuwhy.explain(log)["verdict"] == "none"


def test_a_wrapped_message_keeps_its_figures(cuwhy):
    message = OOM.format("1.50").replace("total capacity", "total\ncapacity").replace("in total", "in\ntotal")
    assert causes(cuwhy.explain(message))[0] == "memory-held-by-others"


@pytest.mark.parametrize(
    "header",
    ["{} commented on Mar 3, 2019", "{} March 3, 2019, 10:00am #2", "On 3 March 2019, {} wrote:", "---"],
)
def test_a_thread_is_read_post_by_post(cuwhy, header):
    posts = ["torch 1.13.1+cu117 on my K40c\n" + NO_IMAGE, "my RTX 5090 with torch 2.5.1+cu124:\n" + NO_IMAGE]
    thread = "".join(
        f"{header.format(name)}\n\n{post}\n" for name, post in zip(["ann", "bo"], posts, strict=True)
    )
    report = cuwhy.explain(thread)
    separate = [diagnosis for diagnosis in report["diagnoses"] if "failure" in diagnosis]
    assert (causes(report)[0], separate[0]["cause"]) == ("gpu-too-old", "gpu-too-new")
    assert separate[0]["failure"]["line"] == 9


def test_an_askers_later_post_counts_and_a_helpers_card_does_not(cuwhy):
    report = cuwhy.explain(
        f"ann commented on Mar 3, 2019\n{NO_IMAGE}\nbo commented on Mar 4, 2019\nfine on my RTX 5090\n\n"
        "ann commented on Mar 5, 2019\nit is a Tesla K40c\n"
    )
    assert [value for name, value in facts(report) if name == "gpu.name"] == ["Tesla K40c"]


def test_the_setup_that_works_is_not_the_one_that_fails(cuwhy):
    report = cuwhy.explain(
        "It works with jax 0.5.3 on my GTX 1080. With jax==0.6.1 on an RTX 3090:\n" + INTERNAL
    )
    assert {value for name, value in facts(report) if name in ("jax.version", "gpu.name")} == {
        "0.6.1",
        "GeForce RTX 3090",
    }


def test_tried_ranks_again(cuwhy):
    first, second = causes(cuwhy.explain(INTERNAL))[:2]
    report = cuwhy.explain(INTERNAL, "--tried", first)
    assert causes(report)[0] == second
    assert first in [entry["cause"] for entry in report["ruled_out"]]


def test_tried_names_the_nearest_cause(cuwhy):
    done = cuwhy.run("explain", "--tried", "out-of-memroy", input=INTERNAL)
    assert (done.returncode, "out-of-memory" in done.err) == (2, True)


def test_the_output_of_a_suggested_check_settles_the_case(cuwhy, tmp_path):
    (tmp_path / "answer.txt").write_text("cuwhy-fact: torch.version=1.1.0; torch.cuda=10.0.130\n")
    report = cuwhy.json("explain", CASES / "threads/t2.txt", tmp_path / "answer.txt")
    assert ("torch.cuda", "9.0") not in facts(report)
    assert causes(report)[0] != "gpu-too-new" or report["diagnoses"][0]["confidence"] == "possible"


def test_a_folder_is_read_without_its_source_code(cuwhy, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/job.o123").write_text(ASSERTION)
    (tmp_path / "handler.py").write_text(OOM.format("14.50"))
    (tmp_path / "loop").symlink_to(tmp_path)
    assert causes(cuwhy.json("explain", tmp_path)) == ["index-out-of-range"]


def test_unrelated_files_are_separate_failures(cuwhy, tmp_path):
    (tmp_path / "a.log").write_text(ASSERTION)
    (tmp_path / "b.log").write_text(OOM.format("14.50"))
    first, second = cuwhy.json("explain", tmp_path / "a.log", tmp_path / "b.log")["diagnoses"]
    assert (first["cause"], second["cause"]) == ("index-out-of-range", "out-of-memory")
    assert second["failure"]["source"].endswith("b.log")


def test_a_missing_file_is_named(cuwhy, tmp_path):
    done = cuwhy.run(tmp_path / "absent.log")
    assert (done.returncode, done.out) == (2, "")
    assert "absent.log: No such file" in done.err


def test_a_bare_word_is_kept_for_commands(cuwhy):
    done = cuwhy.run("explian")
    assert (done.returncode, "cuwhy explain" in done.err) == (2, True)


def test_line_numbers_count_line_feeds_through_a_long_log(cuwhy):
    filler = "reading\rshard\r\n" * 200_000
    report = cuwhy.explain(filler + INTERNAL + filler)
    assert report["failure"]["line"] == 200_001


def test_an_error_inside_a_huge_line_is_found_with_a_warning(cuwhy):
    report = cuwhy.explain(gzip.compress(b"x" * 3_000_000 + ASSERTION.strip().encode() + b"y" * 3_000_000))
    assert causes(report) == ["index-out-of-range"]
    assert "read in pieces" in report["warnings"][0]


def test_many_distinct_errors_fold(cuwhy, tmp_path):
    log = tmp_path / "many.log"
    log.write_text("".join(ASSERTION.replace("[3,", f"[{thread},") for thread in range(20_000)))
    done = cuwhy.run("explain", "--json", log)
    assert b"index-out-of-range" in done.stdout
    assert len(done.stdout) < 20_000


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.log")), ids=lambda path: path.name)
def test_the_examples_are_named_for_their_cause(cuwhy, example):
    assert (causes(cuwhy.json("explain", example)) or ["healthy"])[0] == example.stem


def test_tried_does_not_drop_what_is_certain(cuwhy):
    report = cuwhy.json("explain", ROOT / "examples/index-out-of-range.log", "--tried", "index-out-of-range")
    assert (causes(report), report["diagnoses"][0]["confidence"]) == (["index-out-of-range"], "certain")
    assert any("although its fix was tried" in note for note in report["notes"])


def test_a_file_that_is_for_check_says_so(cuwhy, tmp_path):
    (tmp_path / "requirements.txt").write_text("torch==1.4.0\n")
    (tmp_path / "node.json").write_text(cuwhy.run("inspect", "--json").out)
    for name, command in [("requirements.txt", "check"), ("node.json", "check --snapshot")]:
        assert f"`cuwhy {command} {name}`" in cuwhy.json("explain", name, cwd=tmp_path)["notes"][-1]


def test_alone_on_a_terminal_it_shows_the_ways_in(cuwhy):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\x04\x04")
    said = subprocess.run([cuwhy.path], stdin=terminal, capture_output=True, text=True, timeout=60).stderr
    os.close(keyboard)
    os.close(terminal)
    assert all(way in said for way in ("cuwhy train.log", "cuwhy run --", "cuwhy check", "Paste the error"))


def test_a_quote_that_never_closes_hides_no_later_frame(cuwhy):
    line = 'File "' + "x" * 600 + ' File "train.py", line 7, in main'
    report = cuwhy.explain(
        f"Traceback (most recent call last):\n  {line}\n    y = net(x)\n{INTERNAL}{ASSERTION}"
    )
    assert report["diagnoses"][0]["user_frame"]["file"] == "train.py"
