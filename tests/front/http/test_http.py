import json
import socket

import pytest
from support.mcp import children_of, wait_for
from support.web import TOKEN, Server, message, messages_in

PING = message("ping")


@pytest.fixture
def server(vitrine):
    with Server(vitrine, "--allowed-host", "lab.example") as running:
        yield running


def test_every_route_but_the_page_needs_the_token(server):
    routes = [("POST", "/mcp"), ("GET", "/sse"), ("POST", "/messages"), ("GET", "/api/files")]
    for method, path in routes:
        for wrong in (None, "", "Bearer ", "Bearer x", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN):
            response = server.send(PING, {"Authorization": wrong}, method, path)
            assert response.status == 401 and "Bearer" in response.getheader("WWW-Authenticate")
    assert server.send(PING, {"Authorization": f"bearer {TOKEN}"}).status == 200


def test_a_client_that_waits_to_send_its_body_is_told_to_go_on(server):
    body = json.dumps(PING)
    head = (
        f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as link, link.makefile() as lines:
        link.sendall(head.encode())
        assert lines.readline() + lines.readline() == "HTTP/1.1 100 Continue\n\n"
        link.sendall(body.encode())
        assert lines.readline() == "HTTP/1.1 200 OK\n"


def test_without_a_token_the_server_makes_one(vitrine):
    with Server(vitrine, token=None) as first, Server(vitrine, token=None) as second:
        assert len(first.token) >= 32 and first.send(PING).status == 200
        assert first.send(PING, {"Authorization": f"Bearer {second.token}"}).status == 401


def test_only_the_servers_own_names_and_site_are_accepted(server):
    for headers, status in [
        ({"Host": "LOCALHOST:1234"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "lab.example", "Origin": "https://lab.example"}, 200),
        ({"Origin": server.url}, 200),
        ({"Host": "other.invalid"}, 403),
        ({"Host": "localhost.other.invalid"}, 403),
        ({"Host": "localhost:80@other.invalid"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "https://lab.example.other.invalid"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert server.send(PING, headers).status == status, headers
    preflight = server.send(
        None, {"Origin": server.url, "Access-Control-Request-Method": "POST"}, "OPTIONS"
    )
    assert preflight.status == 405 and not preflight.getheader("Access-Control-Allow-Origin")


def test_another_address_needs_a_token_and_a_restriction(vitrine, tmp_path):
    # Were it let through, the server would still not start: the last setting is refused too.
    exposed = ["serve", "--host", "0.0.0.0", "--allowed-host", "*"]
    restricted = ["--restrict-path", tmp_path]
    for more in ([], ["--token", TOKEN], restricted, [*restricted, "--token", "short"]):
        assert "needs both" in vitrine.refusal(*exposed, *more, status=2)
    assert "--allowed-host" in vitrine.refusal(*exposed, *restricted, "--token", TOKEN, status=2)


def test_a_taken_port_and_bad_settings_are_named(vitrine, server):
    assert "in use" in vitrine.refusal("serve", "--port", server.port)
    assert "65535" in vitrine.refusal("serve", "--port", 70000, status=2)
    assert "token" in vitrine.refusal("serve", "--token=", status=2)


def test_bad_requests_are_refused_and_the_server_goes_on(server):
    for body, headers, status in [
        ("{", {}, 400),
        ("", {}, 400),
        ("[" * 65 + "]" * 65, {}, 400),
        (PING, {"Content-Type": "text/plain"}, 415),
        (PING, {"MCP-Protocol-Version": "1999-01-01"}, 400),
        (PING, {"Mcp-Session-Id": "unknown"}, 404),
        (None, {"Content-Length": str(5 << 20)}, 413),
        (message("ping", text='"' + "[" * 99), {}, 200),
        (iter([b'{"jsonrpc": "2.0", "id": 1,', b'"method": "ping"}']), {}, 200),
        ({"jsonrpc": "2.0", "method": "notifications/initialized"}, {}, 202),
    ]:
        assert server.send(body, headers).status == status, (body, headers)
    assert server.send(None, method="GET").status == 405
    assert server.send(None, method="GET", path="/../vitrine.db").status == 404


def test_the_body_of_a_refused_request_is_not_taken_for_a_request(server):
    inner = f"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
    outer = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(inner)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall((outer + inner).encode())
        assert connection.makefile("rb").read().count(b"HTTP/1.1 ") == 1


def test_event_streams_are_limited_and_leave_room_for_requests(server):
    streams = [server.send(None, method="GET", path="/sse") for _ in range(33)]
    assert [stream.status for stream in streams] == [200] * 32 + [503]
    assert server.send(PING).status == 200


def test_closing_a_stateless_stream_cancels_its_call(vitrine, tour, gate):
    with Server(vitrine, "--job-after", 0) as server:
        call = {"name": "functions", "arguments": {"binary": str(tour)}}
        response = server.send_stateless("tools/call", meta={"progressToken": 7}, **call)
        assert next(messages_in(response))["params"]["progressToken"] == 7
        wait_for(lambda: children_of(server.process.pid))
        response.close()
        wait_for(lambda: not children_of(server.process.pid))


def test_a_session_can_cancel_only_its_own_call(vitrine, tour, gate):
    with Server(vitrine, "--job-after", 0) as server:
        mine, theirs = (
            {"Mcp-Session-Id": server.send(message("initialize")).getheader("Mcp-Session-Id")}
            for _ in range(2)
        )
        call = message(
            "tools/call",
            name="functions",
            arguments={"binary": str(tour)},
            _meta={"progressToken": 1},
        )
        events = messages_in(server.send(call, mine))
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
        assert server.send(cancel, theirs).status == 202
        assert all("method" in next(events) for _ in range(3))
        server.send(cancel, mine)
        assert all("method" in event for event in events), "a cancelled call gets no response"


def test_stopping_the_server_cuts_its_jobs_off(vitrine, tour, gate):
    with Server(vitrine) as server:
        server.call("functions", binary=str(tour), background=True)
        stream = server.send(None, method="GET", path="/sse")
    assert b"endpoint" in stream.read()
    assert "cut off" in json.dumps(vitrine.ask("binaries")["jobs"])
