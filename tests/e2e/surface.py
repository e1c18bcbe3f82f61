"""What a cuwhy offers to scripts, found by trying it. A release records this, and later ones must keep it."""

import contextlib
import inspect
import json
import os
import re
import shlex
import shutil
import zipfile

import job_logs as logs
from caffe_models import BROKEN
from conftest import ROOT
from fake_sites import GitHub, StackExchange
from labelled import read_table
from node_snapshots import LOST_GPU, node, save
from tiny_binaries import clean_environment, compile_c, gpu_code, library, rpath, runpath
from web_server import serving

INTERNAL_ERROR = "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"
ON_N1 = "--snapshot nodes/n1.json"

# Between them these show the fields and values. If better diagnoses stop showing one, add a call that does.
JSON_CALLS = [
    *(f"explain {path.name}" for path in sorted((ROOT / "examples").glob("*.log"))),
    "explain --tried jit-cache bare.log",
    "explain --gpu 'RTX 5090' --driver 570 gpu-too-new.log",
    *(f"explain {name}" for name in ["unknown.log", "claim.log", "thread.log", "ranks.log", "hang.log"]),
    "explain notebook.zip index-out-of-range.log",
    "explain index-out-of-range.log notebook.zip",
    "explain --snapshot locked.json bare.log",
    "check --snapshot nodes/n4.json",
    "check --gpu 'RTX 5090' --driver 570 requirements.txt",
    f"run --verify {ON_N1} --gpu 'RTX 3090' -- sh job.sh",
    "fleet nodes",
    f"inspect {ON_N1} --gpu A100 binaries binaries/libcudart.so.12 requirements.txt",
    "diff nodes/n1.json nodes/n4.json",
    "diff nodes/n4.json nodes/n3.json",
    f"fix --dry-run {ON_N1} net.prototxt malformed",
    f"fix --yes {ON_N1} net.prototxt",
    "answers --tried jit-cache bare.log",
    "answers memory-held-by-others.log",
    "answers --online claim.log",
    *(
        f"about {words}"
        for words in ["", "jit-cache", "engine", "CUDNN_STATUS_INTERNAL_ERROR", "xid 79", "4"]
    ),
]
STATUS_CALLS = [
    *["--version", "--help", "-h", "no-such-command", "gpu-too-new.log", "explain - healthy.log"],
    *["explain absent.log", "explain --no-such-flag", "answers bare.log", "answers absent.log"],
    *[f"check {ON_N1}", "check --snapshot nodes/n4.json", "check --snapshot absent.json"],
    *[f"check --node {ON_N1}", f"check --node --expect-gpus 9 {ON_N1}", "check --expect-gpus 8"],
    *[f"run {ON_N1} -- true", f"run {ON_N1} -- sh -c 'exit 7'", f"run {ON_N1} -- sh -c 'kill $$'"],
    *["run --no-such-flag -- true", "run -- ./bare.log", "run -- ./absent"],
    *[f"inspect {ON_N1}", "inspect absent.so"],
    *["diff nodes/n1.json nodes/n2.json", "diff nodes/n1.json nodes/n3.json", "diff nodes/n1.json bare.log"],
    *["fleet nodes/n1.json nodes/n2.json nodes/n3.json", "fleet nodes", "fleet nodes/n5.json"],
    *[f"fix --dry-run {ON_N1} net.prototxt", f"fix {ON_N1} malformed", "fix malformed/net.prototxt", "undo"],
    *["about", "about no-such-word", "serve --port x", "mcp"],
    *["completions bash", "completions zsh", "completions fish", "completions no-such-shell"],
]
# A parameter that refuses a wrong value is still read. The page's own routes are not promised.
REQUESTS = [
    "GET /",
    "POST /api/explain",
    "POST /api/explain?gpu=RTX+3090&driver=570&tried=jit-cache",
    *(f"POST /api/explain?{name}=toaster" for name in ["gpu", "driver", "tried"]),
]
ENUMERATION = re.compile(
    r"(^|\.)(schema|kind|verdict|action|confidence|blame|safety|origin|status|mark|topic|side|found_by)$"
    r"|^(changes|threads)\[\]\.state$"
)
JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object"}


def write_inputs(folder):
    for path in (ROOT / "examples").glob("*.log"):
        shutil.copy(path, folder)
    starts = [logs.nccl_init(rank, 4, 2, f"n{rank // 2 + 1}") for rank in range(4)]
    first_attempt = [*logs.steps(5), *logs.of_rank(1, logs.traceback(logs.OUT_OF_MEMORY)), logs.failed(1, 1)]
    failing = logs.of_rank(3, logs.traceback(logs.ECC))
    files = {
        "bare.log": logs.traceback(INTERNAL_ERROR),
        "unknown.log": ["RuntimeError: CUDA error: the flux is out of tune"],
        "claim.log": ["I use an RTX 3090 and CUDA 11.8.", INTERNAL_ERROR, "It works with sudo."],
        "thread.log": ["ada wrote:", "I use a T4.", logs.OUT_OF_MEMORY, "bo wrote:", "Same here on an A100."],
        "ranks.log": [*first_attempt, *logs.steps(5, 5), *starts, *failing, *logs.waiting(range(3))],
        "hang.log": [*starts, *logs.waiting(range(4))],
        "requirements.txt": ["torch==1.13.1"],
        "job.sh": [f'test -n "$CUDA_CACHE_PATH" || {{ echo "{INTERNAL_ERROR}" >&2; exit 1; }}'],
        "net.prototxt": [BROKEN.decode()],
        "malformed/net.prototxt": [BROKEN.decode(), "layer {"],
        "nodes/n5.json": ["Segmentation fault"],
    }
    logs.write_files(folder, files)
    odd_nodes = [
        node("n3", driver="550.54.15"),
        node("n4", more=[*LOST_GPU, ("library.version", "9.1.0", "libcudnn.so.9")]),
    ]
    save(folder / "nodes", [node("n1"), node("n2"), *odd_nodes])
    save(folder, [node("locked", more=[("jit_cache.path", "/cache"), ("jit_cache.state", "unwritable")])])
    output = {"output_type": "stream", "name": "stderr", "text": [logs.OUT_OF_MEMORY]}
    cell = {"cell_type": "code", "execution_count": 1, "source": ["run()"], "outputs": [output]}
    with zipfile.ZipFile(folder / "notebook.zip", "w") as archive:
        archive.writestr("train.ipynb", json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}))
    write_binaries(folder / "binaries")
    return folder


def write_binaries(folder):
    """One of each kind, and one that is cut short."""
    runtime = library(folder / "libcudart.so.12.4.127", "", "-Wl,-soname,libcudart.so.12")
    (folder / "libcudart.so.12").symlink_to(runtime.name)
    gone = library(folder / "libcudnn.so.9")
    kernels = gpu_code("sm_80", "sm_90", "compute_90")
    extension = library(folder / "extension.so", kernels + "void f() {}", runtime, gone, runpath("$ORIGIN"))
    gone.unlink()
    compile_c(folder / "program", "int main() {}", runtime, rpath("$ORIGIN"))
    (folder / "cut.so").write_bytes(extension.read_bytes()[:2000])
    with zipfile.ZipFile(folder / "ops-1.0-py3-none-linux_x86_64.whl", "w") as wheel:
        wheel.write(extension, "ops/_C.so")
    for name, copy in [("elf/object-with-kernels", "a.o"), ("elf/static-library", "liba.a")]:
        shutil.copy(ROOT / "fuzz/corpus" / name, folder / copy)
    shutil.copy(ROOT / "fuzz/corpus/fatbin/sass-and-ptx", folder / "a.fatbin")
    return folder


def call(cuwhy, folder, line, **variables):
    sites_off = {name: value for name, value in os.environ.items() if re.fullmatch(r"CUWHY_\w+_URL", name)}
    return cuwhy.run(*shlex.split(line), cwd=folder, env=clean_environment(folder, **sites_off | variables))


def options_in_help(cuwhy):
    """By command: `--flag`, `--flag VALUE`, or an entry for each of its choices."""
    commands = re.findall(
        r"^  (\w+)", cuwhy.run("--help").out.split("Subcommands:")[1].split("\n\n")[0], re.M
    )
    options = {command: [] for command in commands}
    for command in commands:
        for names, value in re.findall(r"^  (-\S+)(?: (\S+))?", cuwhy.run(command, "--help").out, re.M):
            values = value.partition("{")[2].rstrip("}").split(",") if "{" in value else [value]
            options[command] += [f"{name} {one}".strip() for name in names.split(",") for one in values]
    return options


def fields_of(value, path=""):
    """`PATH: TYPE` for each field, and `PATH = VALUE` for each word of an enumeration."""
    if path:
        yield f"{path}: {JSON_TYPES.get(type(value), 'null')}"
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields_of(member, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from fields_of(item, f"{path}[]")
    elif ENUMERATION.search(path):
        yield f"{path} = {value}"


def json_fields(cuwhy, folder):
    """By the document's kind."""
    fields = {}
    with contextlib.closing(GitHub()) as github, contextlib.closing(StackExchange()) as stack:
        sites = {"CUWHY_GITHUB_URL": github.url, "CUWHY_STACKEXCHANGE_URL": stack.url}
        for line in JSON_CALLS:
            command, _, arguments = line.partition(" ")
            options = "--report report.json" if command == "run" else "--json"
            done = call(cuwhy, folder, f"{command} {options} {arguments}", **sites)
            assert done.returncode in (0, 1), (line, done.err)
            document = json.loads((folder / "report.json").read_text() if command == "run" else done.out)
            if "report" in document:
                document["report"] = {"kind": document["report"]["kind"]}  # the rest is listed by that kind
            fields.setdefault(document["kind"], set()).update(fields_of(document))
    return {kind: sorted(found) for kind, found in fields.items()}


def schema_fields(source):
    """All that a report may hold, including what only a cluster or a rare log would show."""
    schema = json.loads((source / "docs/report.schema.json").read_text())

    def walk(rule, path):
        if "$ref" in rule:
            yield from walk(schema["$defs"][rule["$ref"].split("/")[-1]], path)
        if path and "type" in rule:
            yield f"{path}: {rule['type']}"
        yield from (f"{path} = {word}" for word in rule.get("enum", []))
        yield from (f"{path}.{name} is required".lstrip(".") for name in rule.get("required", []))
        for name, member in rule.get("properties", {}).items():
            yield from walk(member, f"{path}.{name}".lstrip("."))
        if "items" in rule:
            yield from walk(rule["items"], f"{path}[]")

    return sorted(set(walk(schema, "")))


def fact_names(source):
    return [row["name"] for row in read_table(source / "knowledge/tables/facts.tsv")]


def parameters_of(function):
    """As they are written, without annotations: ["what=None", "*", "here=None"]."""
    bare = [one.replace(annotation=one.empty) for one in inspect.signature(function).parameters.values()]
    return [word for word in str(inspect.Signature(bare))[1:-1].split(", ") if word]


def python_names(package):
    """The parameters of each public function and method, and None for any other name."""
    public = {name: getattr(package, name) for name in [*package.__all__, "__version__"]}
    for owner in filter(inspect.isclass, list(public.values())):
        own = [name for name in dir(owner) if name[0] != "_" and not hasattr(dict, name)]
        own = [name for name in own if not hasattr(Exception, name)]
        public |= {f"{owner.__name__}.{name}": getattr(owner, name) for name in own}
    return {name: parameters_of(one) if inspect.isfunction(one) else None for name, one in public.items()}


def replies(cuwhy, requests):
    """Each request's status and type, and the kind of its JSON."""
    found = {}
    with serving(cuwhy) as server:
        for request in requests:
            method, target = request.split()
            reply = server.request(method, target, INTERNAL_ERROR if method == "POST" else None)
            media_type = reply.getheader("content-type").split(";")[0]
            found[request] = f"{reply.status} {media_type}"
            if media_type == "application/json":
                body = json.loads(reply.text)
                found[request] += " error" if "error" in body else f" {body['kind']}"
    return found


def mcp_tools(cuwhy):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    done = cuwhy.run("mcp", input="".join(json.dumps({"jsonrpc": "2.0", **one}) + "\n" for one in messages))
    schemas = {
        one["name"]: one["inputSchema"] for one in json.loads(done.out.splitlines()[-1])["result"]["tools"]
    }
    return {
        tool: {
            "arguments": [f"{name}: {rule['type']}" for name, rule in schema["properties"].items()],
            "required": schema.get("required", []),
        }
        for tool, schema in schemas.items()
    }


def describe(cuwhy, source, package, folder):
    """The contents of a release's surface.json. `source` is its checkout, and `folder` is empty."""
    write_inputs(folder)
    return {
        "commands": options_in_help(cuwhy),
        "exit statuses": {line: call(cuwhy, folder, line).returncode for line in STATUS_CALLS},
        "json": json_fields(cuwhy, folder),
        "report schema": schema_fields(source),
        "causes": sorted(path.stem for path in (source / "knowledge/causes").glob("*.toml")),
        "facts": fact_names(source),
        "python": python_names(package),
        "routes": replies(cuwhy, REQUESTS),
        "mcp": mcp_tools(cuwhy),
    }
