"""A bare MCP client, for what an SDK would not let a test send or see."""

import json
from pathlib import Path


class Client:
    def __init__(self, vitrine, *arguments, **options):
        self.process = vitrine.start("mcp", *arguments, **options)
        self.count = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        was_running = self.process.poll() is None
        rest, errors = self.process.communicate(timeout=60)
        assert not was_running or (self.process.returncode, rest) == (0, b""), errors

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def exchange(self, message):
        self.send(message)
        return json.loads(self.process.stdout.readline())

    def request(self, method, **params):
        self.count += 1
        message = {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}
        response = self.exchange(message)
        assert response["id"] == self.count
        return response

    def call(self, tool, *, fails=False, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        [block] = result["content"]
        assert result.get("isError", False) == fails, block["text"]
        return block["text"]

    def workers(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for children in lists for pid in children.read_text().split()]
