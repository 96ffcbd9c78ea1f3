"""The official conformance suite. docs/mcp.md lists the scenarios that do not apply."""

import json
import re
import subprocess

import pytest
from support import ROOT
from support.web import Server, needs_node

# The only grounds on which a check may fail: it wants the suite's own example tools and prompts, or
# a capability that vitrine does not declare.
WANTS_EXAMPLES = (
    r'no tool "(test_\w+|greet|slow_compute|\w+_job|confirm_delete|multi_input)"|no such prompt'
    r"|^Not testable|fixture|json_schema_2020_12_tool|failing_job|InputRequiredResult"
)
UNDECLARED = r'no method "(resources|logging|completion)/'
EITHER_ERA = {
    "tools-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
}


@needs_node
@pytest.mark.parametrize(
    ("selection", "flawless", "least_successes"),
    [
        (
            ["--spec-version", "2025-11-25"],
            {"server-initialize", "server-session-lifecycle", "ping"},
            41,
        ),
        ([], {"http-header-validation", "input-required-result-unsupported-methods"}, 119),
    ],
)
def test_every_check_that_applies_passes(vitrine, tmp_path, selection, flawless, least_successes):
    with Server(vitrine) as server:
        runner = ["node", ROOT / "tests/front/http/conformance.js", str(server.port), server.token]
        options = ["--suite", "all", *selection, "--output-dir", tmp_path / "results"]
        subprocess.run([*runner, *options], capture_output=True, timeout=300)
    successes, without_fault = 0, set()
    for path in tmp_path.glob("results/*/checks.json"):
        checks = json.loads(path.read_text())
        failures = [check for check in checks if check["status"] == "FAILURE"]
        for failure in failures:
            assert re.search(f"{WANTS_EXAMPLES}|{UNDECLARED}", failure["errorMessage"]), failure
        successes += sum(check["status"] == "SUCCESS" for check in checks)
        if not failures:
            without_fault.add(re.fullmatch(r"server-(.*)-\d{4}-.*", path.parent.name)[1])
    assert flawless | EITHER_ERA <= without_fault and successes >= least_successes
