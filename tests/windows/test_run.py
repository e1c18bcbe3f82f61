"""`run` under Wine."""

import json
import os
import pty
import subprocess
import time

import pytest
from tiny_dlls import dll
from wine import mingw

OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
GPU = ("--gpu", "RTX 3090", "--driver", "581.29")


def watch(wine, folder, *command, options=(), **more):
    """From Python, since a Unix status has only 8 bits."""
    words = [
        wine.path(word) if isinstance(word, os.PathLike) else word
        for word in (wine.exe, "run", "--report", "report.json", *options, "--", *command)
    ]
    code = f"import subprocess; print('status', hex(subprocess.call({words!r})))"
    done = wine.python(code, cwd=folder, **more)
    done.status = done.out.split("status ")[-1].strip()
    done.report = json.loads((folder / "report.json").read_text() or "null")
    return done


def python_job(wine, code):
    return wine.home / "python.exe", "-X", "utf8", "-c", code


def test_arguments_input_and_output_pass_unchanged(wine):
    words = ["a b", 'q"uote', "back\\", "", "日本語", "%PATH%", "a&b", "end\\\\ "]
    code = "import sys; print(sys.argv[1:]); sys.stdout.flush()"
    code += "; sys.stdout.buffer.write(sys.stdin.buffer.read())"
    data = bytes(range(256)) * 8000
    done = wine.cuwhy("run", "--", *python_job(wine, code), *words, input=data)
    assert (done.returncode, done.stdout, done.err) == (0, f"{words}\r\n".encode() + data, "")


def test_a_failure_is_explained_and_its_status_kept(wine, folder):
    done = watch(wine, folder, *python_job(wine, f"import sys; print({OUT_OF_MEMORY!r}); sys.exit(1000)"))
    assert (done.status, done.report["diagnoses"][0]["cause"]) == (hex(1000), "out-of-memory")


def test_a_crash_is_named_with_its_line(wine, folder):
    (folder / "train.py").write_text("import faulthandler\n\nfaulthandler._read_null()\n")
    done = watch(wine, folder, wine.home / "python.exe", "train.py")
    assert done.status == "0xc0000005" and done.report["diagnoses"] == []
    assert "STATUS_ACCESS_VIOLATION" in done.err and "train.py:3" in done.err


def test_an_exception_that_was_handled_is_no_crash(wine, folder):
    code = "import ctypes, sys\ntry: ctypes.string_at(1)\nexcept OSError: sys.exit(3)"
    done = watch(wine, folder, *python_job(wine, code))
    assert done.status == "0x3" and "access violation" not in done.err


def test_a_program_that_cannot_start_is_told_its_missing_dll(wine, folder):
    library = dll(folder / "cudart64_12.dll", exports={"cudaFree": b"\xc3"})
    (folder / "main.c").write_text("int cudaFree(void*); int main(void) { return cudaFree(0); }")
    (folder / "cudart.def").write_text("LIBRARY cudart64_12.dll\nEXPORTS\ncudaFree\n")
    subprocess.run(
        ["x86_64-w64-mingw32-dlltool", "-d", "cudart.def", "-l", "cudart.a"], cwd=folder, check=True
    )
    mingw(folder / "main.exe", folder / "main.c", folder / "cudart.a")
    library.unlink()
    done = watch(wine, folder, "main", options=GPU)
    leader = done.report["diagnoses"][0]
    assert (done.status, leader["cause"]) == ("0xc0000135", "library-missing")
    assert "cudart64_12.dll" in leader["summary"]


def test_a_batch_file_gets_its_arguments_as_text(wine, folder):
    (folder / "start it.bat").write_text("@echo [%1] [%2]\r\n@exit /b 7\r\n")
    done = watch(wine, folder, "start it.bat", "--lowvram", "a&b")
    assert '[--lowvram] ["a&b"]' in done.out and done.status == "0x7"
    assert "cannot be given" in watch(wine, folder, "start it.bat", "%PATH%").err


def test_a_program_that_is_not_there(wine, folder):
    done = watch(wine, folder, "no-such-program")
    assert done.status == hex(127) and "no-such-program: No such file" in done.err


def test_verify_proves_a_cause_by_reruns(wine, folder):
    code = "import os; assert 'CUDA_VISIBLE_DEVICES' not in os.environ"
    code += ", 'RuntimeError: No CUDA GPUs are available'"
    done = watch(wine, folder, *python_job(wine, code), options=["--verify", *GPU], CUDA_VISIBLE_DEVICES="-1")
    assert done.report["diagnoses"][0]["confidence"] == "proved", done.err


def on_console(wine, *words, when=None, typed=b""):
    """Wine makes a console of a terminal. `typed` is sent once the file `when` is there."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe("wine", wine.command(*words), wine.variables | {"TERM": "xterm"})
    deadline = time.monotonic() + 60
    while when and not when.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    os.write(terminal, typed)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), shown.decode(errors="replace")


def test_the_job_has_the_console_itself_and_is_read_from_it(wine, folder):
    line = "padding " * 12 + OUT_OF_MEMORY
    code = f"import sys; assert sys.stdout.isatty() and sys.stderr.isatty(); print({line!r}); sys.exit(5)"
    status, shown = on_console(
        wine, wine.exe, "run", "--report", folder / "why.json", "--", *python_job(wine, code)
    )
    assert status == 5, shown
    assert json.loads((folder / "why.json").read_text())["failure"]["text"].endswith(OUT_OF_MEMORY)


def test_what_was_on_the_console_before_is_not_the_jobs(wine, folder):
    report = wine.path(folder / "why.json")
    (folder / "two.bat").write_text(
        f"@echo {OUT_OF_MEMORY}\r\n@{wine.path(wine.exe)} run --report {report} -- cmd /c exit 1\r\n"
    )
    on_console(wine, "cmd", "/c", folder / "two.bat")
    assert json.loads((folder / "why.json").read_text())["verdict"] == "none"


def test_ctrl_c_reaches_the_job_which_has_the_last_word(wine, folder):
    ready = folder / "ready"
    code = f"import sys, time\ntry:\n open({wine.path(ready)!r}, 'w')\n while True: time.sleep(.1)\n"
    code += "except KeyboardInterrupt: time.sleep(1); sys.exit(9)"
    status, shown = on_console(
        wine, wine.exe, "run", "--", *python_job(wine, code), when=ready, typed=b"\x03"
    )
    assert status == 9 and "cuwhy:" not in shown
