"""The MCP Apps views in Chromium, in the harness, against the real server."""

import json
from itertools import combinations

import pytest
from playwright.sync_api import expect
from support.languages import OBJC_PROGRAM, dotnet_program, go_program


def test_a_rename_by_click_reaches_the_models_next_call(page, serve, show, vitrine, hider):
    server = serve("--allow-write")
    view = show(server, "decompile", binary=hider, target="main")
    view.locator(".code .t-function", has_text="sub_").click()
    view.locator(".code .t-parameter").first.click()
    expect(view.locator(".lit").nth(1)).to_be_visible()
    view.get_by_label("Name", exact=True).fill("not a name")
    page.keyboard.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("not a name")
    view.get_by_label("Name", exact=True).fill("secret")
    page.keyboard.press("Enter")
    expect(view.locator(".lit").first).to_have_text("secret")
    expect(page.get_by_label("Context from the view")).to_contain_text("renamed the variable")
    expect(page.get_by_label("Context from the view")).not_to_contain_text("secret")

    view.locator(".line", has_text="^").locator(".gutter").click()
    address = view.locator(".current").get_attribute("data-addr")
    view.get_by_label("Comment at").fill("the key")
    page.keyboard.press("Enter")
    expect(view.locator(".t-comment")).to_contain_text("the key")
    code = server.call("decompile", binary=str(hider), target=address)
    assert "secret" in code and "the key" in code
    journal = map(json.loads, (vitrine.home / "audit.jsonl").read_text().splitlines())
    assert [entry["outcome"] for entry in journal] == ["failed", "clicked", "clicked"]

    view.get_by_role("button", name="Assembly").click()
    expect(view.locator(".assembly .current")).to_have_attribute("data-addr", address)
    view.get_by_label("Back").click()
    view.get_by_label("Back").click()
    expect(view.locator(".current")).to_contain_text("sub_")
    view.get_by_label("Forward").click()
    expect(view.locator(".code")).to_contain_text("secret")
    page.get_by_label("Theme").select_option("dark")
    expect(view.locator("body")).to_have_css("background-color", "rgb(22, 24, 29)")


def test_a_long_function_works_by_keyboard_in_a_narrow_column(page, serve, show, sprawl):
    view = show(serve(), "decompile", width=360, binary=sprawl, target="long_one")
    expect(view.locator(".line").nth(400)).to_be_attached()
    assert view.locator("html").evaluate("page => page.scrollWidth <= page.clientWidth")
    view.get_by_label("Sidebar").click()
    expect(view.locator(".variable")).to_have_count(56)
    view.locator(".variable").last.click()
    expect(view.locator(".lit").first).to_be_in_viewport()
    expect(view.locator(".edit-bar")).to_contain_text("--allow-write")
    view.get_by_label("Sidebar").click()
    view.locator(".code").press("End")
    expect(view.locator(".line").last).to_be_in_viewport()
    view.locator(".line", has_text="leaf_0").first.locator(".t-local").click()
    view.locator(".code").press("ArrowRight")
    expect(view.locator(".lit").first).to_have_text("leaf_0")
    page.keyboard.press("Enter")
    expect(view.locator(".line").first).to_contain_text("leaf_0(")
    expect(view.locator(".code")).to_be_focused()
    page.keyboard.press("Alt+ArrowLeft")
    expect(view.locator(".current")).to_contain_text("leaf_0(0)")


def test_a_graph_of_87_nodes_has_no_overlap_and_moves(page, serve, show, sprawl):
    view = show(serve(), "call_graph", binary=sprawl, target="hub")
    nodes, root = view.locator(".node"), view.locator(".node.root")
    expect(nodes).to_have_count(87)
    boxes = nodes.evaluate_all("all => all.map(node => node.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    assert sum(box["right"] < boxes[0]["left"] for box in boxes) == 30
    assert sum(box["left"] > boxes[0]["right"] for box in boxes) == 56

    before = root.bounding_box()
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] + 45, before["y"] + 5, steps=4)
    page.mouse.up()
    view.get_by_label("Zoom in").click()
    after = root.bounding_box()
    assert after["x"] > before["x"] + 20 and after["width"] > before["width"]
    view.get_by_label("Fit the whole graph").click()
    expect(nodes.last).to_be_in_viewport()
    nodes.filter(has_text="caller_29").click()
    expect(root).to_have_text("caller_29")


def test_paths_use_the_whole_width(serve, show, sprawl):
    view = show(
        serve(), "call_graph", width=360, binary=sprawl, target="caller_0", to="leaf_19" + "_x" * 19
    )
    expect(view.locator(".node")).to_have_count(3)
    assert view.locator(".root").evaluate("node => node.getBoundingClientRect().left") < 30


def test_a_qualified_name_that_is_too_long_keeps_its_end(serve, show, toolchain):
    view = show(
        serve(), "decompile", binary=dotnet_program(toolchain), target="Shop.Program::Fetch"
    )
    name = view.locator(".sidebar .clipped", has_text="WebClient::DownloadFile")
    frame, text = name.bounding_box(), name.locator("bdi").bounding_box()
    assert text["x"] < frame["x"] and text["x"] + text["width"] <= frame["x"] + frame["width"] + 1


@pytest.mark.parametrize("target", ["elf-mipsel", "elf-thumb"])
def test_calls_in_assembly_are_links(serve, show, toolchain, target):
    source = """int puts(const char *);
        __attribute__((noinline)) int greet(int n) { while (n--) puts("hello"); return n; }
        int outer(int n) { return greet(n) + 1; }"""
    program = toolchain.build(source, target, "-O1", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    view = show(serve(), "decompile", binary=program, target="outer")
    view.get_by_role("button", name="Assembly").click()
    view.locator(".assembly .name", has_text="greet").click()
    expect(view.locator(".caption")).to_contain_text("greet")
    branch = view.locator(".assembly .name", has_text="0x").last
    goal = branch.inner_text()
    branch.click()
    expect(view.locator(".current")).to_have_attribute("data-addr", goal)
    view.locator(".assembly .name", has_text="puts").click()
    expect(view.locator(".reference").first).to_be_visible()


def test_the_browser_lists_what_the_model_was_given(serve, show, toolchain):
    server = serve()
    view = show(server, "functions", binary=go_program(toolchain, flags="-s -w"))
    expect(view.locator(".list-row").first).to_contain_text("main.")
    view = show(server, "functions", binary=OBJC_PROGRAM, kind="types", filter="AppDelegate")
    expect(view.locator(".total")).to_have_text("1 type")
    view.locator(".list-row", has_text="class").click()
    expect(view.locator(".dump")).to_be_visible()


def test_the_browser_filters_sorts_and_opens_functions(page, serve, show, sprawl):
    view = show(serve(), "functions", binary=sprawl, filter="caller_2")
    rows = view.locator(".list-row")
    expect(rows).to_have_count(11)
    view.get_by_label("Filter by name").fill("no such name")
    expect(view.get_by_text("No functions match")).to_be_visible()
    view.get_by_label("Filter by name").fill("")
    view.get_by_role("button", name="Size").click()
    expect(rows.first).to_contain_text("long_one")
    rows.nth(1).click()
    expect(view.locator(".line").first).to_contain_text("hub(")
    view.get_by_label("Back").click()
    expect(rows.first).to_contain_text("long_one")


def test_the_browser_reaches_the_last_of_500_000_functions_by_two_pages(page, show):
    view = show(None, "functions")
    expect(view.get_by_text("500,000 functions")).to_be_visible()
    view.get_by_role("listbox").press("End")
    last = view.locator("[aria-posinset='500000']")
    expect(last).to_contain_text(hex(0x401000 + 0x40 * 499_999))
    expect(last).to_be_in_viewport(ratio=0.9)
    assert view.locator(".list-row").count() < 30
    assert page.get_by_label("Messages").get_by_text("view_read").count() <= 3


def test_markup_in_names_stays_text_and_is_not_told_to_the_model(page, serve, show, marked_up):
    view = show(serve(), "functions", binary=marked_up, filter="img")
    name = "<img src=x onerror=alert(1)>\\u202egpj"
    view.locator(".list-row", has_text=name).click()
    expect(view.locator(".t-string")).to_contain_text("</script><img")
    view.get_by_role("button", name="Graph").click()
    expect(view.locator(".node.root")).to_have_text(name)
    assert view.locator("img").count() == 0 and "\u202e" not in view.locator("#root").inner_html()
    told = page.get_by_label("Context from the view")
    expect(told).to_contain_text("call graph")
    expect(told).not_to_contain_text("img")
    page.get_by_label("Arguments").fill('{"binary": "absent"}')
    page.keyboard.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text('no file or stored binary "absent"')
