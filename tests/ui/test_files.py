"""The dashboard's files: their queue, their history, their layers, and what is done with them."""

import hashlib
import shutil
import subprocess

from playwright.sync_api import expect
from support.bundles import written, zip_of
from support.model import Model, submit

DROP = """texts => {
    const dataTransfer = new DataTransfer();
    for (const text of texts) dataTransfer.items.add(new File([`only ${text}`], `${text}.txt`));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def choose(page, server, path):
    page.goto(server.link)
    page.locator("input[type=file]").set_input_files(path)
    expect(page.locator(".conclusion")).to_be_visible()


def test_many_drops_on_a_report_page_queue_and_are_judged(page, serve, hider):
    choose(page, serve(), hider)
    page.evaluate(DROP, ["one", "two"])
    page.evaluate(DROP, ["three"])
    page.get_by_role("link", name="All files").click()
    expect(page.locator(".uploads .verdict")).to_have_count(3)
    expect(page.locator(".history .verdict")).to_have_count(4)


def test_a_known_file_says_so_and_is_found_by_each_name_and_hash(page, serve, hider, tmp_path):
    choose(page, server := serve(), hider)
    choose(page, server, shutil.copy(hider, tmp_path / "invoice.pdf"))
    expect(page.locator(".uploads")).to_contain_text(f"same bytes as {hider.name}")
    page.get_by_role("link", name="All files").click()
    for wanted in (
        "INVOICE",
        *(hashlib.new(name, hider.read_bytes()).hexdigest() for name in ("md5", "sha1")),
    ):
        page.get_by_label("Filter by name or hash").fill("nothing")
        expect(page.get_by_text("No files match")).to_be_visible()
        page.get_by_label("Filter by name or hash").fill(wanted)
        expect(page.locator(".history a")).to_contain_text(hider.name)


def test_layers_are_a_tree_with_their_verdicts(page, serve, vitrine, hider, tmp_path):
    inner = zip_of({"tool": hider.read_bytes()})
    choose(page, serve(), written(tmp_path / "kit.zip", zip_of({"inner.zip": inner})))
    expect(page.locator(".conclusion a")).to_contain_text("tool")
    expect(page.locator(".layers .layers .verdict")).to_have_text("suspicious")
    page.get_by_role("link", name="All files").click()
    expect(page.locator(".history a")).to_have_count(1)
    for depth in range(2):
        page.get_by_label("1 member").nth(depth).click()
    expect(page.locator(".history a").nth(2)).to_contain_text("toolsuspicious")
    place = vitrine.ask("triage", hider)["indicators"][0]["addr"]
    behaviors = [{"description": "Calls home", "attack": [], "evidence": [place]}]
    with Model(submit(verdict="malicious", behaviors=behaviors)) as model:
        vitrine.ask("triage", hider, *model.options)
    page.locator(".history a").first.click()
    expect(page.locator(".layers .layers .verdict")).to_have_text("malicious")
    expect(page.locator(".conclusion")).to_contain_text("has since been judged malicious")
    expect(page.locator(".indicator .place").first).to_contain_text("tool")


def test_a_finding_a_rename_and_a_removal(page, serve, vitrine, hider):
    choose(page, serve("--allow-write"), hider)
    expect(page.locator(".plot .part-code").first).to_be_attached()
    page.get_by_role("link", name="Findings").click()
    page.get_by_label("Finding", exact=True).fill("It checks in")
    page.get_by_label("Place").fill("main")
    page.keyboard.press("Enter")
    expect(page.locator(".claim:visible")).to_contain_text("by the user")
    vitrine.ask("annotate", hider, "main", "--name", "start_here")
    page.reload()
    expect(page.locator(".file-head .verdict")).to_have_text("suspicious")
    page.get_by_role("button", name="Remove the file").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("No files yet")).to_be_visible()


def test_a_password_is_typed(page, serve, hider, tmp_path):
    subprocess.run(["7z", "a", "-tzip", "-pown-word", tmp_path / "kit.zip", hider], check=True)
    choose(page, serve(), tmp_path / "kit.zip")
    page.get_by_role("link", name="Give a password").click()
    page.get_by_label("Password").fill("own-word")
    page.locator(".list-row").click()
    expect(page.locator(".conclusion")).to_contain_text("suspicious")


def test_two_builds_stand_side_by_side(page, serve, vitrine, toolchain):
    source = 'int puts(const char *); int main(int n) { if (n > %d) puts("%s"); return n; }'
    old, new = (
        toolchain.build(source % each, "elf-x86_64", "-O1", "-w")
        for each in [(1, "old"), (2, "new")]
    )
    later = vitrine.ask("open", new)["sha256"]
    choose(page, server := serve(), old)
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Later build").select_option(later)
    left, right = (page.locator(f".sides .{side}", has_text=f'"{side}"') for side in ("old", "new"))
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    page.set_viewport_size({"width": 420, "height": 260})
    assert left.evaluate("line => line.clientHeight > 30 && line.scrollHeight <= line.clientHeight")
    headers = {"Authorization": f"Bearer {server.token}"}
    answer = page.request.post(
        f"{server.url}/api/files/{later}/tools/diff", headers=headers, data={"new": "/bin/ls"}
    )
    assert answer.status == 400


def test_all_matches_and_broken_rules_are_shown(page, serve, toolchain, tmp_path):
    (tmp_path / "mine.yml").write_text(
        "rule:\n  meta:\n    name: half\n  features:\n    - nonsense: 1\n"
    )
    lines = [f'void run_{i}(void) {{ system("true {i}"); }}' for i in range(5)]
    source = "\n".join(["int system(const char *); int main(void) {}", *lines])
    choose(page, serve("--rules", tmp_path), toolchain.build(source, "elf-x86_64", "-O0"))
    page.get_by_role("link", name="Capabilities").click()
    expect(page.get_by_label("Broken rules")).to_contain_text("mine.yml")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".claim:visible li")).to_have_count(5)
