"""The dashboard's JSON API, as docs/dashboard.md describes it."""

import hashlib
import json
import re
import socket
import threading

from support import ROOT
from support.mcp import wait_for
from support.model import Failure, Model, submit
from support.web import TOKEN, Server, message

RENAME = {"edits": [{"action": "rename", "target": "main", "name": "start"}]}


def ask(server, method, path, body=None, status=200):
    response = server.send(body, method=method, path=path)
    answer = json.load(response)
    assert response.status == status, answer
    return answer


def upload(server, path):
    stored = ask(server, "POST", "/api/files?name=..%2Fa+b", path.read_bytes(), 201)
    assert (stored["name"], stored["sha256"]) == (
        "a b",
        hashlib.sha256(path.read_bytes()).hexdigest(),
    )
    return f"/api/files/{stored['sha256']}"


def events(server, file, after=None):
    text = server.send(None, {"Last-Event-ID": after}, "GET", f"{file}/events").read().decode()
    return re.findall(r"id: (.*)\nevent: (.*)\ndata: (.*)\n\n", text)


def test_the_docs_list_every_route():
    routes = re.findall(r'\{"(/api/.*)", "(\w+)"', (ROOT / "src/front/http/serve.c").read_text())
    listed = re.findall(r"^\| `(\w+) (/api/[\w/]+)", (ROOT / "docs/dashboard.md").read_text(), re.M)
    assert routes and set(routes) == {(re.sub("SHA256|TOOL", "*", p), m) for m, p in listed}


def test_steps_stream_and_resume_and_the_report_downloads(vitrine, tour, tmp_path):
    with Server(vitrine, "--restrict-path", tmp_path) as server:
        file = upload(server, tour)
        assert "report" not in ask(server, "GET", file)
        ask(server, "POST", f"{file}/triage", status=202)
        whole = events(server, file)
        assert [name for _, name, _ in whole] == ["start", *["step"] * (len(whole) - 2), "done"]
        assert all({"reason", "result"} <= json.loads(step[2]).keys() for step in whole[1:-1])
        assert events(server, file, whole[2][0]) == whole[3:]
        assert events(server, file, "of-another-run") == whole
        verdict = ask(server, "GET", file)["report"]["verdict"]
        assert ask(server, "GET", "/api/files?filter=a+b")["files"][0]["verdict"] == verdict
        assert ask(server, "GET", f"{file}/report")["verdict"] == verdict
        page = server.send(None, method="GET", path=f"{file}/report?format=html")
        assert "attachment" in page.getheader("Content-Disposition") and b"<html" in page.read()
        ask(server, "GET", f"{file}/report?format=pdf", status=400)


def cancel_after_two_heartbeats(server, model, tour):
    file = upload(server, tour)
    ask(server, "POST", f"{file}/triage", status=202)
    wait_for(lambda: model.requests)
    stream = server.send(None, method="GET", path=f"{file}/events")
    beats = (line for line in stream if line == b":\n")
    assert next(beats) and next(beats)
    ask(server, "DELETE", f"{file}/triage", status=202)
    return file, stream


def test_a_quiet_stream_has_a_heartbeat_and_a_model_can_be_cancelled(vitrine, tour):
    has_ended = threading.Event()
    with Model(lambda _: has_ended.wait(60) and submit()) as model:
        with Server(vitrine, *model.options) as server:
            file, stream = cancel_after_two_heartbeats(server, model, tour)
            assert re.search(b"event: done\ndata: .*verdict", stream.read())
            assert "cancelled" in ask(server, "GET", file)["report"]["investigator"]["failure"]
        has_ended.set()


def test_a_cancelled_triage_does_not_wait_to_ask_a_busy_model_again(vitrine, tour):
    busy = Failure(429, {}, {"Retry-After": "60"})
    with Model(busy) as model, Server(vitrine, *model.options) as server:
        file, stream = cancel_after_two_heartbeats(server, model, tour)
        assert list(stream).count(b":\n") < 30  # A heartbeat for each second of waiting.
        assert ask(server, "GET", file)["triage"] == "done" and len(model.requests) == 1


def test_edits_need_permission_and_tools_only_read(vitrine, tour, tmp_path):
    with Server(vitrine) as server:
        file = upload(server, tour)
        assert "--allow-write" in ask(server, "POST", f"{file}/annotations", RENAME, 403)["error"]
    with Server(vitrine, "--allow-write=auto") as server:
        for route, body in [
            ("tools/annotate", RENAME),
            ("tools/delete", {}),
            ("tools/picture", {"output": str(tmp_path / "written")}),
            ("tools/info", "[]"),
            ("tools/info", "{"),
            ("annotations", {"edits": []}),
        ]:
            assert ask(server, "POST", f"{file}/{route}", body, 400)["error"]
        ask(server, "POST", f"{file}/tools/decompile", {"target": "start"}, 422)
        assert ask(server, "POST", f"{file}/annotations", RENAME)["applied"]
        ask(server, "POST", f"{file}/tools/decompile", {"target": "start"})
        ask(server, "GET", "/api/files/" + "0" * 64, status=404)
        ask(server, "GET", "/api/files?limit=some", status=400)


def test_an_upload_that_is_too_large_or_cut_off_leaves_nothing(vitrine):
    with Server(vitrine, "--max-size", "1K") as server:
        assert "--max-size" in ask(server, "POST", "/api/files", b"x" * 1025, 413)["error"]
        head = f"POST /api/files HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        for rest, status in [
            ("Content-Length: 100\r\n\r\nsome", b"408"),
            (f"Transfer-Encoding: chunked\r\n\r\n401\r\n{'x' * 1025}\r\n0\r\n\r\n", b"413"),
        ]:
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as link:
                link.sendall((head + rest).encode())
                link.shutdown(socket.SHUT_WR)
                assert status in link.recv(100)
        assert ask(server, "GET", "/api/files")["total"] == 0


def test_the_page_is_open_and_its_key_opens_the_api_alone(vitrine):
    with Server(vitrine) as server:
        page = server.send(None, {"Authorization": None}, "GET", "/")
        policy = page.getheader("Content-Security-Policy")
        assert page.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
        key = {"Authorization": "Bearer " + server.link.split("#key=")[1]}
        assert TOKEN not in server.link and server.send(message("ping"), key).status == 401
        assert server.send(None, key, "GET", "/api/status").status == 200
        for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Host": "other.invalid"}):
            for path in ("/", "/api/status"):
                assert server.send(None, key | foreign, "GET", path).status == 403
