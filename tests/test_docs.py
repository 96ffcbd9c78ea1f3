"""What the manual says can be checked."""

import os
import re
import subprocess

from support import BUILD, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_guide_shows_what_its_commands_print(vitrine, tmp_path):
    guide = (ROOT / "docs/guide.md").read_text().replace("/tmp/", f"{tmp_path}/")
    env, printed = vitrine.env | {"PATH": f"{BUILD}:{os.environ['PATH']}"}, ""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", guide, re.S):
        if language == "sh":
            printed = subprocess.check_output(["sh", "-ec", block], env=env, cwd=ROOT, text=True)
        else:
            assert block in printed
    assert "main only prints" in (tmp_path / "mystery.html").read_text()


def test_every_link_leads_to_a_page_and_a_heading():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\((?!https:)(\S+?)\)", p.read_text())
    ]
    assert len(links) > 100
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), (page.name, link)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, (page.name, link)


def test_each_promise_of_the_threat_model_names_tests_that_exist():
    sources = [path for path in ROOT.glob("tests/**/test_*") if path.suffix in (".py", ".c")]
    known = set(re.findall(r"(?:def test_|TEST\()(\w+)", "".join(p.read_text() for p in sources)))
    table = (ROOT / "docs/threat-model.md").read_text().split("| promise")[1].split("\n\n")[0]
    for row in table.splitlines()[2:]:
        named = set(re.findall(r"`(\w+)`", row.split("|")[-2]))
        assert named and named <= known, row


def test_the_front_links_no_part_of_the_engine():
    symbols = [subprocess.check_output(["nm", BUILD / p]) for p in ("vitrine", "vitrine-worker")]
    for name in (b" image_load\n", b" yr_scanner_create\n", b" bundle_list\n"):
        assert [name in listing for listing in symbols] == [False, True]
