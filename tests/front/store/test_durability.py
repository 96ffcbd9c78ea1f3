"""No edit that was confirmed is lost, however many write and whenever one is killed."""

import json
import random
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from support.mcp import Client
from support.web import Server


def comment(place, text):
    return {"action": "comment", "target": f"main+{place}", "text": text}


def stored(vitrine, binary):
    return {note["value"] for note in vitrine.ask("annotate", binary, "--limit", 0)["annotations"]}


def test_twenty_clients_read_and_write_at_once(vitrine, tour):
    flags = [tour, "--allow-write=auto", "--job-after", 0]

    def work(number, client):
        for turn in range(3):
            own = f"client {number} turn {turn}."
            client.call("annotate", edits=[comment(1 + 3 * number + turn, own), comment(0, own)])
            assert own in client.call("search", queries=own).split("found")[1]
            assert "announce" in client.call("decompile", target="main")

    with ExitStack() as stack:
        stack.callback(vitrine.run, "stop")
        clients = [stack.enter_context(Server(vitrine, *flags))] * 7
        clients += [stack.enter_context(Client(vitrine, *flags, "--shared")) for _ in range(7)]
        clients += [stack.enter_context(Client(vitrine, *flags)) for _ in range(6)]
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(work, range(20), clients))
    assert stored(vitrine, tour) == {f"client {n} turn {t}." for n in range(20) for t in range(3)}
    # All wrote one same comment too, and each must have seen what the one before had left.
    entries = [json.loads(line) for line in (vitrine.home / "audit.jsonl").read_text().splitlines()]
    contested = [entry["changes"][1] for entry in entries]
    assert [change.get("old") for change in contested] == [
        None,
        *(c["new"] for c in contested[:-1]),
    ]
    assert len(contested) == 60


def test_a_kill_during_writes_loses_no_confirmed_edit_and_leaves_no_half(vitrine, tour):
    chance, confirmed, count = random.Random(9), set(), 0
    for _ in range(12):
        server = Client(vitrine, tour, "--allow-write=auto", stderr=subprocess.DEVNULL)
        killer = threading.Timer(chance.uniform(0, 0.05), server.process.kill)
        with suppress(json.JSONDecodeError, BrokenPipeError):
            while True:
                count += 1
                pair = [{"action": "declare", "text": f"typedef int {p}{count};"} for p in "ab"]
                server.call("annotate", edits=pair)
                confirmed.add(count)
                if not killer.ident:
                    killer.start()
        assert server.process.wait() == -9
    found = stored(vitrine, tour)
    first, second = ({n for n in range(count + 1) if f"typedef int {p}{n};" in found} for p in "ab")
    assert confirmed and confirmed <= first == second
    journal = (vitrine.home / "audit.jsonl").read_text()
    assert all(value in journal for value in found)
    with sqlite3.connect(vitrine.home / "vitrine.db") as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
