import gzip
import http.client
import json
import resource
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from web_server import EXAMPLES, serving

LOG = (EXAMPLES / "new-gpu.log").read_bytes()
VAGUE = (EXAMPLES / "bare-status.log").read_bytes()


@pytest.fixture(scope="module")
def server(cuwhy):
    with serving(cuwhy, "--allow-host", "Login1.example.org") as server:
        yield server


def connect(server):
    return socket.create_connection((server.address, server.port), timeout=20)


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"])
def test_api_gives_the_report_of_explain_for_any_content_type(cuwhy, server, kind):
    log = b"step 1 & more=%\n" * 1000 + LOG
    reply = server.request("POST", "/api/explain", log, Content_Type=kind)
    assert json.loads(reply.text.replace("<paste>", "<stdin>")) == cuwhy.explain(log)
    assert reply.headers["Content-Type"].startswith("application/json")


def test_api_takes_chunks_compressed_logs_and_nothing(server):
    for body in (iter([LOG[:50], LOG[50:]]), gzip.compress(LOG)):
        assert json.loads(server.request("POST", "/api/explain", body).text)["verdict"] == "diagnosed"
    assert json.loads(server.request("POST", "/api/explain", b"").text)["verdict"] == "none"


def test_api_takes_facts_and_what_was_tried(server):
    reply = server.request("POST", "/api/explain?gpu=RTX+3090&driver=550.54&tried=jit-cache", VAGUE)
    report = json.loads(reply.text)
    assert {"gpu.name", "driver.version"} <= {f["name"] for f in report["facts"] if f["origin"] == "given"}
    assert "jit-cache" not in [diagnosis["cause"] for diagnosis in report["diagnoses"]]


@pytest.mark.parametrize(
    "method, path, status, word",
    [
        ("POST", "/api/explain?gpu=toaster", 400, "toaster"),
        ("POST", "/api/explain?tried=%ff%", 400, "no cause"),
        ("POST", "/view?file=99999:a.log", 400, "sizes"),
        ("POST", "/view?file=-1:a.log", 400, "sizes"),
        ("POST", "/view?file=1:a.log", 400, "sizes"),
        ("GET", "/api/explain", 405, "POST"),
        ("PUT", "/", 405, "GET"),
        ("GET", "/../CMakeLists.txt", 404, "nothing"),
        ("GET", "/examples/../page.js", 404, "nothing"),
    ],
)
def test_wrong_requests_get_a_reason(server, method, path, status, word):
    reply = server.request(method, path, LOG if method == "POST" else None)
    assert reply.status == status and word in json.loads(reply.text)["error"]


@pytest.mark.parametrize(
    "host, origin, status",
    [
        ("localhost:9000", None, 200),
        ("[::1]:9000", "http://[::1]:9000", 200),
        ("login1.example.org", "https://login1.example.org", 200),
        ("other.example", None, 403),
        ("localhost.other.example", None, 403),
        ("192.0.2.7", None, 403),
        ("", None, 403),
        ("localhost:9000", "http://other.example", 403),
        ("localhost:9000", "http://localhost:9001", 403),
        ("localhost:9000", "null", 403),
    ],
)
def test_host_and_origin(server, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert server.request("POST", "/api/explain", LOG, **headers).status == status
    assert server.request("GET", "/", **headers).status == status


def test_listens_on_loopback_with_a_strict_policy(server):
    assert server.address == "127.0.0.1"
    policy = server.request("GET", "/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
    assert server.request("HEAD", "/").text == ""


def test_large_body_is_refused(server):
    body = b"x" * ((32 << 20) + 1)
    assert server.request("POST", "/api/explain", body).status == 413
    assert server.request("POST", "/api/explain", iter([body[:-9], body[-9:], body])).status == 413
    with connect(server) as client:
        client.sendall(b"POST /api/explain HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 413"
    assert server.request("POST", "/api/explain", LOG).status == 200


def test_slow_clients_hold_up_nobody_and_are_dropped(cuwhy):
    with serving(cuwhy, "--timeout", "2") as server, ExitStack() as stack:
        idle = [stack.enter_context(connect(server)) for _ in range(200)]
        dripping = stack.enter_context(connect(server))
        dripping.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        assert server.request("POST", "/api/explain", LOG).status == 200
        with pytest.raises(ConnectionError):
            for _ in range(200):
                dripping.sendall(b"x")
                time.sleep(0.1)
        assert {client.recv(1) for client in idle} == {b""}


def reply_on(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    assert response.getheader("X-Content-Type-Options") == "nosniff"
    return response.status, json.loads(response.read())


def start_upload(client, size):
    client.sendall(
        f"POST /api/explain HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode()
    )


def test_a_request_that_stops_halfway_gets_a_status(cuwhy):
    with serving(cuwhy, "--timeout", "1") as server, connect(server) as client:
        start_upload(client, 100)
        status, body = reply_on(client)
        assert status == 408 and "--timeout" in body["error"]


def test_work_stops_at_the_timeout(cuwhy):
    bomb = gzip.compress(b"RuntimeError: CUDA error: unknown error\n" * 100_000) * 1000
    with serving(cuwhy, "--timeout", "1") as server:
        reply = server.request("POST", "/api/explain", bomb)
        assert reply.status == 503 and "--timeout" in reply.text
        assert server.request("GET", "/").status == 200


def test_uploads_beyond_the_servers_memory_get_a_status(cuwhy):
    size = 30 << 20
    with serving(cuwhy, "--timeout", "600") as server, ExitStack() as stack:
        clients = []
        while not select.select(clients, [], [], 0.1)[0]:
            assert len(clients) < 40  # four threads hold eight each
            clients.append(stack.enter_context(connect(server)))
            start_upload(clients[-1], size + 1)
            clients[-1].sendall(bytes(size))
        status, body = reply_on(select.select(clients, [], [])[0][0])
        assert status == 503 and "try again" in body["error"]
        assert server.request("POST", "/api/explain", LOG).status == 200


def test_recovers_from_running_out_of_descriptors(cuwhy):
    with serving(cuwhy) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (40, 40))
        with ExitStack() as stack:
            for _ in range(80):
                stack.enter_context(connect(server))
        assert server.request("GET", "/").status == 200


def test_many_clients_each_get_their_own_answer(server):
    def failing_line(number):
        reply = server.request("POST", "/api/explain", b"\n" * number + VAGUE)
        return json.loads(reply.text)["failure"]["line"]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(failing_line, range(64))) == list(range(1, 65))


def test_reads_and_stores_nothing_of_this_machine(cuwhy, tmp_path):
    private = tmp_path / "private.log"
    private.write_text("RuntimeError: CUDA error: out of memory, in the private file\n")
    env = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "CUDA_VISIBLE_DEVICES": "private"}
    with serving(cuwhy, cwd=tmp_path, env=env) as server:
        for name in (private, "private.log", ".", "-"):
            for route in ("/view", "/file", "/api/explain"):
                query = f"?file={len(VAGUE)}:{name}&here=1&snapshot={private}&env={tmp_path}"
                reply = server.request("POST", route + query, VAGUE)
                assert (
                    reply.status == 200 and "private file" not in reply.text and "measured" not in reply.text
                )
    assert list(tmp_path.iterdir()) == [private]


def test_bad_port_is_explained(cuwhy, server):
    for port, why in ((server.port, "in use"), ("http", "0 to 65535")):
        done = cuwhy.run("serve", "--port", port)
        assert done.returncode == 2 and why in done.err
