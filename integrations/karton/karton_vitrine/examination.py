"""Runs vitrine on one file, in a store of its own, so that nothing builds up on a consumer."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class VitrineError(Exception):
    """vitrine gave no answer. The message is its own."""


@dataclass(frozen=True)
class Child:
    name: str  # Chosen by the sample, so never a path.
    sha256: str
    path: Path


def is_worth_sending(member: dict[str, Any]) -> bool:
    """Menus, icons and standard libraries would be dozens of new samples for each one taken. An
    overlay may be an archive that another service can open."""
    return member["role"] not in ("data", "library") or member["kind"] == "overlay"


@dataclass(frozen=True)
class Examination:
    program: str
    folder: Path
    seconds: int

    @property
    def sample(self) -> Path:
        return self.folder / "sample"

    def ask(self, tool: str, *options: str) -> dict[str, Any]:
        command = [self.program, tool, str(self.sample), "--json", *options]
        # A fleet would spend the feeds' quota, and tell them of a whole collection.
        settings = {"VITRINE_HOME": str(self.folder / "store"), "VITRINE_OFFLINE": "1"}
        settings["VITRINE_TIMEOUT"] = str(self.seconds)
        environment = {"VITRINE_THREADS": "1"} | os.environ | settings
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise VitrineError(done.stderr.strip() or f"exit status {done.returncode}")
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer

    def children(self, most: int) -> list[Child]:
        listed = self.ask("extract", "--limit", "0").get("members", [])
        ids = [str(member["id"]) for member in listed if is_worth_sending(member)][:most]
        members = self.ask("extract", *ids, "--limit", "0").get("members", []) if ids else []
        stored = {
            member["sha256"]: member.get("name", "") for member in members if "sha256" in member
        }
        samples = self.folder / "store/samples"
        return [Child(name, sha256, samples / sha256) for sha256, name in stored.items()]
