"""Chromium, the harness, and the programs that the pages are tried on."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from support import BUILD, ROOT
from support.web import Server

OF_THE_PAGES = {"test_views.py", "test_workbench.py"}
MARKUP = "<img src=x onerror=alert(1)>"
# Chromium would otherwise look for its maker's servers.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser(request):
    """Not for the session, since Playwright's event loop would be in other tests' way."""
    if "sanitize" in BUILD.name and request.path.name in OF_THE_PAGES:
        pytest.skip("these try the pages, and other tests make the same calls of the server")
    path = shutil.which("chromium")
    if not path:
        pytest.skip("these tests need chromium on PATH, which ./check installs")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A test fails if its page throws, breaks its content policy, or asks another host."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert not faults


@pytest.fixture
def serve(vitrine):
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(Server(vitrine, *options))


@pytest.fixture
def show(page):
    """Has the harness call a tool as a model would, and gives the view. None means fixtures."""
    started = []

    def open_view(server, tool, width=760, **arguments):
        command = [
            "node",
            ROOT / "ui/harness/serve.js",
            *(["--server", server.url] if server else []),
        ]
        env = os.environ | {"VITRINE_TOKEN": server.token if server else ""}
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
        query = urlencode(
            {"tool": tool, "width": width, "arguments": json.dumps(arguments, default=str)}
        )
        page.goto(f"{started[-1].stdout.readline().strip()}&{query}")
        return page.frame_locator("iframe")

    yield open_view
    for process in started:
        process.terminate()
        process.communicate()


@pytest.fixture(scope="session")
def hider(toolchain):
    return toolchain.build(ROOT / "examples/hidden_url.c", "elf-x86_64", "-O1", "-s")


@pytest.fixture(scope="session")
def sprawl(toolchain):
    """`hub` has 30 callers and 56 callees, and `long_one` over 400 lines and 56 locals."""
    lines = ["volatile int sink;"]
    lines += [
        f"int leaf_{i}{'_x' * (i % 20)}(int a) {{ sink = a; return sink + {i}; }}"
        for i in range(56)
    ]
    lines += ["void hub(void) {", *(f"leaf_{i}{'_x' * (i % 20)}({i});" for i in range(56)), "}"]
    lines += [f"void caller_{i}(void) {{ hub(); sink = {i}; }}" for i in range(30)]
    lines += ["void long_one(void) {", *(f"int v{i} = leaf_0({i});" for i in range(56))]
    lines += [f"sink = v{i % 56} ^ v{(i + 1 + i // 56) % 56};" for i in range(360)]
    lines += ["}", "int main(void) { long_one(); }"]
    return toolchain.build("\n".join(lines), "elf-x86_64", "-O0")


@pytest.fixture(scope="session")
def marked_up(toolchain):
    """Markup and a direction mark, in a function's name, a section's name and a string."""
    source = f"""#include <stdio.h>
        __attribute__((noinline, section("odd"))) int plain(void) {{
            return puts("https://a.example.invalid/ </script>{MARKUP}\\u202e\\033[2J \\U0001F600");
        }}
        int main(void) {{ return plain() + 1; }}"""
    built = toolchain.build(source, "elf-x86_64", "-O1")
    renames = ["--redefine-sym", f"plain={MARKUP}\u202egpj", "--rename-section", "odd=<b>odd"]
    return toolchain.once(
        "marked-up", lambda path: subprocess.run(["objcopy", *renames, built, path], check=True)
    )
