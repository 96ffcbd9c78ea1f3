"""Finding, editing and moving about in code, in a view of 360 px and in the dashboard."""

import pytest
from playwright.sync_api import expect
from support.languages import dotnet_program, go_program
from support.model import Model, call

LEDGER = """#include <stdio.h>
    struct entry { long amount; struct entry *next; };
    int counter;
    __attribute__((noinline)) long add_up(struct entry *entry) {
        long sum = 0;
        for (; entry; entry = entry->next) sum += entry->amount;
        return sum;
    }
    int main(int count, char **words) {
        const char *path = count > 1 ? words[1] : "/etc/ledger.conf";
        if (count > 2) puts("too many");
        counter = add_up((struct entry *)words);
        return !fopen(path, "r");
    }"""


@pytest.fixture(scope="session")
def ledger(toolchain):
    return toolchain.build(LEDGER, "elf-x86_64", "-O1")


@pytest.fixture(params=["view", "dashboard"])
def explore(request, page, serve, show, vitrine):
    """Opens a target, and gives what holds the panes."""

    def open_code(binary, target, *options):
        server = serve("--allow-write", *options)
        if request.param == "view":
            return show(server, "decompile", width=360, binary=binary, target=target)
        sha256 = vitrine.ask("open", binary)["sha256"]
        page.goto(server.link)
        page.goto(f"{server.url}/#/{sha256}/code/{target}")
        return page

    return open_code


def press(view, name):
    view.get_by_role("button", name=name, exact=True).click()


def save(page, view, label, text):
    view.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_datum_marks_the_line_that_holds_it_and_the_bytes_follow(explore, vitrine, ledger):
    string = vitrine.ask("strings", ledger, "--filter", "ledger.conf")["strings"][0]
    view = explore(ledger, string["addr"])
    expect(view.locator(".current")).to_contain_text('"/etc/ledger.conf"')
    expect(view.locator(".current .lit")).to_contain_text("ledger.conf")
    press(view, "Close the note")
    expect(view.locator(".notice")).to_have_count(0)
    press(view, "Show bytes")
    view.locator(".code .t-string", has_text="too many").click()
    expect(view.locator(".drawer .marked")).to_have_text("74")


def test_an_instruction_without_a_line_opens_in_the_assembly(explore, vitrine, toolchain):
    source = 'int main(void) { __asm__("jmp 1f; 1: nop; jmp 2f; nop; 2:"); return 7; }'
    program = toolchain.build(source, "elf-x86_64", "-O1")
    listing = vitrine.ask("disassemble", program, "main")["instructions"]
    view = explore(program, listing[1]["addr"])
    expect(view.locator(".notice")).to_contain_text("No line of the source")
    expect(view.locator(".assembly .current")).to_contain_text("nop")


def test_names_types_and_fields_are_edited_in_place_and_undone(page, explore, ledger):
    view = explore(ledger, "add_up")
    for name in "total", "grand_total":
        view.locator(".code .t-function").first.click()
        save(page, view, "Name", name)
        expect(view.locator(".lit")).to_have_text(name)
    save(page, view, "Name", "puts")
    expect(view.get_by_role("alert")).to_contain_text("name of an import")
    view.locator(".name.t-field", has_text="field_8").click()
    save(page, view, "Name", "next")
    expect(view.locator(".code")).to_contain_text("->next")
    view.locator(".name.t-field", has_text="next").click()
    press(view, "All uses")
    view.locator(".reference").first.click()
    expect(view.locator(".current")).to_contain_text("->next")
    view.locator(".name.t-type").first.click()
    press(view, "Show type")
    view.locator(".member", has_text="field_0").click()
    view.get_by_label("What to edit").select_option(label="Type")
    save(page, view, "Type", "uint64_t")
    expect(view.locator(".member").first).to_have_text("uint64_t field_0;")
    press(view, "Back")
    view.locator(".code .t-function").first.click()
    view.get_by_label("What to edit").select_option(label="Prototype")
    save(page, view, "Prototype", "short grand_total(char *first)")
    expect(view.locator(".code")).to_contain_text("first")
    press(view, "Undo the last edit")
    expect(view.locator(".code")).to_contain_text("->next")
    expect(view.get_by_role("note")).to_contain_text("Undid the type of")
    press(view, "Functions")
    view.get_by_label("Kind").select_option("types")
    press(view, "Your types")
    view.get_by_label("Declarations").fill("struct pair { int a, b; };")
    press(view, "Save")
    press(view, "struct pair")
    expect(view.get_by_label("Declared types")).to_have_count(0)
    expect(view.get_by_label("Declarations")).to_have_value("struct pair { int a, b; };")


def test_a_comment_from_the_assembly_is_edited_in_the_source(page, explore, vitrine, ledger):
    listing = vitrine.ask("disassemble", ledger, "main")["instructions"]
    place = next(each["addr"] for each in listing if "too many" in each.get("comment", ""))
    vitrine.ask("annotate", ledger, place, "--comment", "at the lea")
    view = explore(ledger, "main")
    view.locator(".t-comment", has_text="at the lea").click()
    expect(view.get_by_label(f"Comment at {place}")).to_have_value("at the lea")
    save(page, view, f"Comment at {place}", "changed")
    expect(view.locator(".t-comment")).to_have_text("// changed")


def test_a_comment_on_an_address_of_several_lines_keeps_the_line(page, serve, vitrine, ledger):
    server, sha256 = serve("--allow-write"), vitrine.ask("open", ledger)["sha256"]
    page.goto(server.link)
    page.goto(f"{server.url}/#/{sha256}/code/add_up")
    page.wait_for_selector(".line")
    places = page.locator(".line").evaluate_all("all => all.map(each => each.dataset.addr)")
    last = max(at for at, addr in enumerate(places) if addr and addr in places[:at])
    line = page.locator(".line .source").nth(last)
    text = line.text_content()
    page.locator(".gutter").nth(last).click()
    save(page, page, f"Comment at {places[last]}", "here")
    expect(page.locator(".t-comment").first).to_have_text("// here")
    moved = str(last + page.locator(".t-comment").count())
    expect(page.locator(".current")).to_have_attribute("data-line", moved)
    press(page, "Assembly")
    press(page, "Back")
    expect(page.locator(f'.current[data-line="{moved}"] .source')).to_have_text(text)


def test_a_draft_outlasts_a_server_that_is_away(page, serve, vitrine, ledger):
    server, sha256 = serve("--allow-write"), vitrine.ask("open", ledger)["sha256"]
    page.goto(server.link)
    page.goto(f"{server.url}/#/{sha256}/code/add_up")
    page.locator(".code .t-function").first.click()
    page.route("**/api/**", lambda route: route.abort())
    save(page, page, "Name", "my_draft")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    with page.expect_event("requestfailed"):
        page.evaluate("dispatchEvent(new Event('focus'))")
    page.unroute("**/api/**")
    press(page, "Save")
    expect(page.locator(".lit")).to_have_text("my_draft")


def test_finding_stepping_and_going_back_keep_the_place(page, explore, sprawl):
    view = explore(sprawl, "long_one")
    view.locator(".code").press("/")
    view.get_by_label("Find in this function").fill("LEAF_0(5")
    expect(view.locator(".finder")).to_contain_text("1 of 7")
    page.keyboard.press("Shift+Enter")
    expect(view.locator(".current")).to_contain_text("leaf_0(55)")
    page.keyboard.press("Escape")
    view.locator(".current .t-local").click()
    press(view, "Next use")
    expect(view.locator(".current")).to_contain_text("sink =")
    view.locator(".code").evaluate("box => box.scrollTop = 5000")
    page.wait_for_timeout(300)
    press(view, "Assembly")
    assert int(view.locator(".assembly .current").get_attribute("data-line")) > 700
    press(view, "Back")
    expect(view.get_by_label("Decompiled code")).to_have_js_property("scrollTop", 5000)


def test_the_palette_the_search_and_a_caller(page, explore, ledger):
    view = explore(ledger, "main")
    view.locator(".code").press("Control+k")
    view.get_by_role("combobox").fill("add_")
    page.keyboard.press("Enter")
    expect(view.locator(".code")).to_contain_text("field_8")
    if not view.locator(".sidebar").count():
        press(view, "Sidebar")
    view.locator(".sidebar .item", has_text="main").click()
    expect(view.locator(".current")).to_contain_text("add_up(")
    view.locator(".code").press("g")
    view.get_by_role("combobox").fill("fopen(")
    view.get_by_role("option", name="Search the code").click()
    view.locator(".reference").click()
    expect(view.locator(".current")).to_contain_text("fopen(")


def test_blocks_are_apart_and_lead_to_the_source(explore, ledger):
    view = explore(ledger, "add_up")
    press(view, "Blocks")
    expect(view.locator(".edges .taken")).to_have_count(2)
    boxes = view.locator(".block").evaluate_all("all => all.map(each => each.offsetTop)")
    assert len(set(boxes)) >= 3 and boxes[0] == min(boxes)
    widths = view.locator(".edges .taken").evaluate_all("all => all.map(e => e.getBBox().width)")
    assert min(widths) < 20, "the loop of a block to itself stays beside it"
    press(view, "Fit the whole graph")
    view.locator(".block .line", has_text="add").first.locator(".mnemonic").click()
    press(view, "Source")
    expect(view.locator(".current")).to_contain_text("field_0")


def test_the_same_branch_in_il_is_followed_twice(explore, toolchain):
    view = explore(dotnet_program(toolchain), "main")
    press(view, "Assembly")
    for _ in range(2):
        branch = view.locator(".assembly .name", has_text="0x").first
        goal = branch.inner_text()
        branch.click()
        expect(view.locator(".current")).to_have_attribute("data-addr", goal)
        view.locator(".code").press("Home")


def test_the_list_sorts_both_ways_and_keeps_its_filter(page, explore, vitrine, sprawl):
    hub = vitrine.ask("functions", sprawl, "--filter", "hub")["functions"][0]
    view = explore(sprawl, "main")
    press(view, "Functions")
    view.get_by_label("Filter by name").fill("caller_")
    view.get_by_role("button", name="Address").click()
    expect(view.locator(".list-row").first).to_contain_text("caller_0")
    view.get_by_role("button", name="Address").click()
    expect(view.locator(".list-row").first).to_contain_text("caller_29")
    view.get_by_label("Filter by name").fill(hex(int(hub["addr"], 16) + 9))
    if view is page:
        page.get_by_role("link", name="Strings").click()
        page.get_by_role("link", name="Code").click()
    expect(view.locator(".list-row:visible")).to_contain_text(["hub"])


def test_references_and_graphs_go_on_and_the_nearest_calls_come_first(explore, toolchain):
    lines = ["volatile int sink; void leaf(void) { sink = 1; }"]
    lines += [f"void far_{i}(void) {{ leaf(); }}" for i in range(320)]
    lines += ["void wide(void) {", *(f"far_{i}();" for i in range(320)), "}"]
    lines += ["void last(void) { sink = 2; } int main(void) { wide(); last(); }"]
    view = explore(toolchain.build("\n".join(lines), "elf-x86_64", "-O0"), "main")
    press(view, "Graph")
    view.get_by_label("Depth").select_option("4")
    expect(view.locator(".node.callee")).to_have_count(300)
    expect(view.locator(".node", has_text="last")).to_be_attached()
    press(view, "Show more")
    expect(view.locator(".node.callee")).to_have_count(642)
    press(view, "Go to or search…")
    view.get_by_role("combobox", name="Name, address or text").fill("far_")
    expect(view.get_by_role("option", name="far_0")).to_be_visible()
    view.get_by_role("option", name="Search strings").click()
    press(view, "Show more")
    view.locator(".reference").nth(300).click()
    expect(view.locator(".code")).to_contain_text("far_")
    press(view, "Back")
    expect(view.locator(".reference").nth(300)).to_be_in_viewport()


def test_a_library_without_an_entry_and_several_targets(serve, show, toolchain, ledger):
    library = toolchain.build(
        "int only(int a) { return a + 1; }", "elf-x86_64", "-shared", "-nostdlib"
    )
    view = show(server := serve(), "functions", binary=library)
    press(view, "Source")
    expect(view.locator(".code")).to_contain_text("only(")
    view = show(server, "decompile", binary=ledger, target=["main", "add_up"])
    press(view.get_by_label("Targets"), "add_up")
    expect(view.locator(".code")).to_contain_text("field_8")


def test_a_method_of_go_takes_a_name_of_its_own_kind(vitrine, toolchain):
    program = go_program(toolchain, flags="-s -w")
    vitrine.ask("annotate", program, "main.main", "--name", "main.(*Shop).Open")
    assert vitrine.ask("functions", program, "--filter", "(*Shop).Open")["total"] == 1


def test_a_question_is_answered_with_addresses_to_click(page, explore, vitrine, ledger):
    addr = vitrine.ask("functions", ledger, "--filter", "add_up")["functions"][0]["addr"]
    answer = call("submit_answer", answer=f"It sums a list at {addr}.", evidence=[addr])
    with Model(call("decompile", target="add_up"), answer) as model:
        view = explore(ledger, "main", *model.options)
        press(view, "Ask the model")
        save(page, view, "Question", "what is summed?")
        if view is not page:
            expect(page.get_by_label("Message from the user")).to_contain_text("what is summed?")
            return
        press(view.locator(".prose"), addr)
        expect(view.locator(".code")).to_contain_text("field_8")


def test_a_link_opens_the_same_line_in_another_tab(page, serve, vitrine, ledger):
    server, sha256 = serve(), vitrine.ask("open", ledger)["sha256"]
    page.goto(server.link)
    page.goto(f"{server.url}/#/{sha256}/code/main")
    page.locator(".line", has_text="too many").locator(".gutter").click()
    page.wait_for_url("**line=*")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator(".current")).to_contain_text("too many")
