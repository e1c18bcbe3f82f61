"""`cuwhy mcp` through the protocol's official client, and by hand for what that client never sends."""

import asyncio
import gzip
import json
import os

import pytest
from conftest import REPORT_SCHEMA, ROOT
from made_dumps import write_job

from mcp import Client, StdioServerParameters

LOG = ROOT / "examples/gpu-too-new.log"
KERNELS = ROOT / "fuzz/corpus/elf/object-with-kernels"


def session(cuwhy, use, mode="auto"):
    async def connect():
        server = StdioServerParameters(command=cuwhy.path, args=["mcp"])
        async with Client(server, mode=mode) as client:
            return await use(client)

    return asyncio.run(asyncio.wait_for(connect(), 300))


def call(cuwhy, tool, **arguments):
    return session(cuwhy, lambda client: client.call_tool(tool, arguments))


def text_of(result, failed=False):
    assert result.is_error == failed, result
    return result.content[0].text


def exchange(cuwhy, *lines):
    done = cuwhy.run(
        "mcp", input="\n".join(one if isinstance(one, str) else json.dumps(one) for one in lines)
    )
    assert (done.returncode, done.err) == (0, "")
    return [json.loads(line) for line in done.out.splitlines()]


def request(method, id=1, **parameters):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}


@pytest.mark.parametrize("mode, version", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_both_eras_of_the_protocol_get_four_read_only_tools(cuwhy, mode, version):
    async def use(client):
        page = await client.call_tool("about", {"word": "xid 79"})
        return client.protocol_version, (await client.list_tools()).tools, page

    agreed, tools, page = session(cuwhy, use, mode)
    assert agreed == version
    assert [tool.name for tool in tools] == ["explain", "check", "inspect", "about"]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert "off the PCIe bus" in text_of(page)


def test_explain_takes_a_paste(cuwhy):
    assert text_of(call(cuwhy, "explain", text=LOG.read_text())).startswith("error[gpu-too-new]")


def test_a_long_log_gets_a_short_answer(cuwhy, tmp_path):
    path = tmp_path / "job.log.gz"
    path.write_bytes(gzip.compress(b"step 1 | loss 2.41\n" * 200_000 + LOG.read_bytes()))
    text = text_of(call(cuwhy, "explain", paths=[str(path)]))
    assert "gpu-too-new" in text and "200010" in text and len(text) < 4000


def test_json_is_the_commands_report(cuwhy):
    result = call(cuwhy, "explain", paths=[str(LOG)], json=True)
    REPORT_SCHEMA.validate(result.structured_content)
    assert result.structured_content == json.loads(text_of(result)) == cuwhy.json("explain", LOG)


def test_an_assistant_can_see_a_binarys_kernels(cuwhy):
    assert "sm_90a" in text_of(call(cuwhy, "inspect", paths=[str(KERNELS)]))
    assert "error[" in text_of(call(cuwhy, "check", paths=[str(KERNELS)], gpus=["sm_70"]))
    assert "No fault" in text_of(call(cuwhy, "check", paths=[str(KERNELS)], gpus=["sm_90"]))


def test_mistakes_are_told_to_the_model_and_the_session_goes_on(cuwhy, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    mistakes = [
        ("explain", {}, "either `text` or `paths`"),
        ("explain", {"paths": [str(tmp_path / "absent.log")]}, "No such file"),
        ("explain", {"paths": ["-"]}, "only files"),
        ("explain", {"paths": ["/dev/stdin"]}, "only files"),
        ("explain", {"paths": [str(tmp_path / "pipe")]}, "only files"),
        ("check", {"snapshot": "-"}, "only files"),
        ("explain", {"text": "x", "tried": ["gpu-to-new"]}, "gpu-too-new"),
        ("explain", {"log": "x"}, "no parameter `log`"),
        ("inspect", {"paths": [1]}, "a list of strings"),
    ]

    async def use(client):
        return [await client.call_tool(tool, arguments) for tool, arguments, _ in mistakes]

    for result, (_, _, complaint) in zip(session(cuwhy, use), mistakes, strict=True):
        assert complaint in text_of(result, failed=True)


def test_a_long_result_is_cut_and_says_so(cuwhy, tmp_path):
    for number in range(300):
        (tmp_path / f"{'long-name-' * 8}{number}.o").write_bytes(KERNELS.read_bytes())
    text = text_of(call(cuwhy, "inspect", paths=[str(path) for path in tmp_path.iterdir()]))
    assert len(text) < 17_000 and "more lines" in text.splitlines()[-1]


def test_broken_messages_get_protocol_errors(cuwhy):
    future = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    replies = exchange(
        cuwhy,
        "{cut",
        "[" * 4000 + "]" * 4000,
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        "7",
        request("resources/list"),
        request("tools/call", name="fix"),
        request("tools/list", _meta=future),
        request("ping", id="last"),
    )
    assert replies.pop(1)[0]["error"]["code"] == -32600
    assert [reply["error"]["code"] for reply in replies[:-1]] == [-32700, -32600, -32601, -32602, -32022]
    assert replies[-1] == {"jsonrpc": "2.0", "id": "last", "result": {}}
    assert ["id" in reply for reply in replies[:3]] == [False, False, True]


@pytest.mark.parametrize("item", ["1,", "{},", "["])
def test_a_huge_batch_is_refused_whole(cuwhy, item):
    refusal, pong = exchange(cuwhy, "[" + item * 1_000_000 + "1]", request("ping"))
    assert "over 5000 values" in refusal["error"]["message"] and pong["result"] == {}


def test_an_old_client_keeps_its_version_and_may_batch(cuwhy):
    hello, batch = exchange(
        cuwhy, request("initialize", protocolVersion="2025-03-26"), [request("ping", 2), request("ping", 3)]
    )
    assert hello["result"]["protocolVersion"] == "2025-03-26"
    assert [reply["id"] for reply in batch] == [2, 3]


def test_explain_asks_and_takes_the_answer(cuwhy):
    full = "RuntimeError: CUDA error: out of memory"
    question = json.loads(text_of(call(cuwhy, "explain", text=full, json=True)))["question"]
    answered = text_of(call(cuwhy, "explain", text=full, answers=[question["id"] + "=yes"]))
    assert answered.startswith("error[memory-held-by-others]")


def test_explain_shows_the_stacks_of_dumps(cuwhy, tmp_path):
    write_job(tmp_path, ranks=4, odd=2, done=3)
    assert "rank 2 (odd): last seen in `all_reduce`" in text_of(call(cuwhy, "explain", paths=[str(tmp_path)]))
    report = json.loads(text_of(call(cuwhy, "explain", paths=[str(tmp_path)], json=True)))
    assert [group["ranks"] for group in report["stacks"]] == [[2], [0, 1, 3]]
