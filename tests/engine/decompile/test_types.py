"""An object has one struct, with one name, in every function that reaches it."""

import json
import re

import pytest

SHOP = """
#include <stdlib.h>
#include <string.h>
#define KEPT __attribute__((noipa))
struct item { int price; short count; double weight; const char *label; };
struct cart { struct cart *next; long total; struct item *best; int flags; };
struct cell { void *data; struct cell *rest; };
static struct cart *current;
KEPT void *grab(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
KEPT void wipe(void *p, size_t size) { memset(p, 0, size); }
KEPT struct cell *push(struct cell *rest, void *data) {
    struct cell *cell = grab(sizeof *cell);
    cell->data = data, cell->rest = rest;
    return cell;
}
KEPT int cost(struct item *item) { return item->price * item->count; }
KEPT size_t width(struct item *item) { return strlen(item->label) + (item->weight > 2); }
KEPT int relay(struct item *item) { return cost(item) + 1; }
KEPT long sum(struct cart *cart) {
    long total = 0;
    for (; cart; cart = cart->next) total += cart->total * cart->flags;
    return total;
}
KEPT int best_cost(struct cart *cart) { return cart->flags ? relay(cart->best) : 0; }
KEPT void choose(struct cart *cart) { current = cart; }
KEPT long current_total(void) { return current->total + current->flags; }
int main(int argc, char **argv) {
    struct item *item = grab(sizeof *item);
    struct cart *cart = grab(sizeof *cart);
    wipe(item, sizeof *item), wipe(cart, sizeof *cart);
    item->label = argv[0], item->price = argc, cart->best = item;
    choose(cart);
    push(push(0, item), cart);
    return width(item) + sum(cart) + best_cost(cart) + current_total();
}
"""


class Shop:
    def __init__(self, vitrine, path):
        self.vitrine, self.path = vitrine, path

    def code(self, name):
        return self.vitrine.ask("decompile", self.path, name)["functions"][0]["code"]

    def parameter(self, name):
        return re.search(rf"\b{name}\((.*?)\w+[,)]", self.code(name))[1].strip()

    def tag(self, name):
        return self.parameter(name).split()[1]

    def edit(self, *edits):
        return self.vitrine.text("annotate", self.path, "--edits", json.dumps(edits))


@pytest.fixture
def shop(toolchain, vitrine):
    return Shop(vitrine, toolchain.build(SHOP, "elf-x86_64", "-O2"))


@pytest.mark.parametrize(
    "target", ["elf-x86_64", "elf-x86", "elf-aarch64", "elf-thumb", "pe-x86_64"]
)
def test_a_struct_is_the_same_in_parameters_fields_and_globals(toolchain, vitrine, target):
    shop = Shop(vitrine, toolchain.build(SHOP, target, "-O2"))
    [item] = {shop.parameter(name) for name in ("cost", "width", "relay")}
    [cart] = {shop.parameter(name) for name in ("sum", "best_cost", "choose")}
    assert item != cart and all(re.fullmatch(r"struct s_\w+ \*", each) for each in (item, cart))
    assert f"{item}field_" in shop.code("best_cost") and f"{cart}field_0;" in shop.code("sum")
    assert f"{cart[:-1]}{{" in shop.code("current_total")
    assert shop.parameter("wipe") == "void *" and "void *grab(" in shop.code("grab")


def test_a_function_shows_the_fields_that_it_uses(shop):
    head = shop.code("cost").splitlines()[0]
    assert re.fullmatch(r"struct s_\w+ { int field_0; \w+ field_4; /\* 2 more \*/ };", head)


def test_a_type_given_to_one_parameter_flows_to_callers_and_callees(shop):
    declaration = "struct item { int price; short count; double weight; char *label; };"
    shop.vitrine.run("annotate", shop.path, "--declare", declaration)
    shop.vitrine.run("annotate", shop.path, "relay", "--variable", "a1", "--type", "struct item *")
    assert "->price" in shop.code("cost") and "->label" in shop.code("width")
    assert "struct item *field_10;" in shop.code("best_cost")


def test_types_do_not_depend_on_what_is_asked_for_first(shop):
    whole = shop.vitrine.ask("decompile", shop.path, "--all", "--limit", 0)["functions"]
    assert shop.code("best_cost").endswith(
        next(f["code"] for f in whole if f["name"] == "best_cost")
    )


@pytest.mark.parametrize("targets", [("cost", "width"), ("cost", "width", "--tokens"), ("--all",)])
def test_an_answer_defines_each_shared_struct_once(shop, targets):
    start = f"struct {shop.tag('cost')} {{"
    answer = shop.vitrine.ask("decompile", shop.path, *targets, "--limit", 0)
    assert answer["types"].count(start) == 1
    assert re.search(
        r"field_0;\s+\w+ field_4;\s+double field_8;\s+char \*field_10;", answer["types"]
    )
    for function in answer["functions"]:
        assert start not in function["code"]
        for token in function.get("tokens", []):
            assert function["code"].startswith(token["text"], token["offset"])
    assert shop.vitrine.text("decompile", shop.path, *targets).count(start) == 1


def test_a_type_given_to_a_local_flows_to_callers_and_callees(shop):
    shop.edit(
        {"action": "declare", "text": "struct item { int price; short n; double w; char *label; };"}
    )
    local = re.search(rf"{shop.tag('cost')} \*(\w+) = grab", shop.code("main"))[1]
    shop.vitrine.run("annotate", shop.path, "main", "--variable", local, "--type", "struct item *")
    assert "->price" in shop.code("cost") and "->label" in shop.code("width")


def test_an_import_can_be_renamed(shop):
    shop.edit({"action": "rename", "target": "strlen", "name": "measure"})
    assert "measure(" in shop.code("width") and "strlen" not in shop.code("width")
    for target in ("measure", "strlen"):
        found = shop.vitrine.ask("xrefs", shop.path, target)["references"]
        assert "width" in {each.get("function") for each in found}
    shop.edit({"action": "undo"})
    assert "strlen(" in shop.code("width")


def test_two_imports_cannot_get_one_name(shop):
    shop.edit({"action": "rename", "target": "strlen", "name": "measure"})
    refusal = shop.vitrine.refusal("annotate", shop.path, "malloc", "--name", "measure")
    assert "already named measure" in refusal


def test_a_result_needs_a_size(shop):
    prototype = "struct unheard cost(void *item)"
    refusal = shop.vitrine.refusal("annotate", shop.path, "cost", "--prototype", prototype)
    assert "struct unheard, is not known" in refusal


def test_a_struct_and_a_field_can_be_aligned(shop):
    text = """struct __declspec(align(16)) head { _BYTE kind; __declspec(align(8)) _WORD size; };
        struct pair { struct head first; int price; };"""
    shop.edit({"action": "declare", "text": text})
    header = shop.vitrine.ask("decompile", shop.path, "--header")["types"]
    assert re.search(r"kind; char gap_1\[7\]; \w+ size; char gap_a\[6\];", header), header
    assert "price; char gap_14[12];" in header
    for bad in (
        "struct a { int b __attribute__((aligned(8))); };",
        "struct __declspec(align(3)) a",
    ):
        assert "alignment" in shop.vitrine.refusal("annotate", shop.path, "--declare", bad)


def test_typing_a_parameter_as_a_renamed_struct_joins_the_two(toolchain, vitrine):
    source = """struct item { int *owner; int count; double weight; };
        int count(struct item *item) { return item->count + *item->owner; }
        void halve(struct item *item) { item->weight /= 2; item->count++; }"""
    shop = Shop(vitrine, toolchain.build(source, "elf-x86_64", "-O2", "-shared"))
    assert shop.tag("count") != shop.tag("halve")
    vitrine.run("annotate", shop.path, shop.tag("count"), "--name", "item")
    vitrine.run("annotate", shop.path, "halve", "--variable", "a1", "--type", "struct item *")
    assert shop.tag("halve") == "item" and "a1->field_10" in shop.code("halve")


SHAPES = """
#include <stdlib.h>
#define KEPT __attribute__((noipa))
struct span { int from, to; long step; };
struct shape;
struct methods { int (*sides)(struct shape *, int); long (*area)(struct shape *); };
struct shape {
    const struct methods *methods;
    int kind;
    struct span span;
    union { double real; long *cell; } size;
    short marks[6];
    long last;
};
static int sides(struct shape *shape, int more) { return more + 4; }
static long area(struct shape *shape) { return shape->last * 3; }
static const struct methods square = {sides, area};
KEPT long length(struct span *span) { return (span->to - span->from) * span->step; }
KEPT long reach(struct shape *shape) { return length(&shape->span) + shape->kind + shape->span.to; }
KEPT double real(struct shape *s) {
    return s->size.real * s->kind + s->span.from + s->span.to + s->span.step + s->last;
}
KEPT long cell(struct shape *shape) { return *shape->size.cell + shape->kind + shape->span.to; }
KEPT int mark(struct shape *shape, long i) { return shape->marks[i] + shape->kind; }
KEPT long ask(struct shape *s) { return s->methods->sides(s, 2) + s->methods->area(s) + s->kind; }
int main(int argc, char **argv) {
    struct shape *s = calloc(1, sizeof *s + 24);
    s->methods = &square, s->kind = argc, s->span.from = 2, s->span.to = argc, s->last = argc;
    long sum = reach(s) + ask(s) + mark(s, argc);
    return sum + (argc > 5 ? cell(s) : real(s)) + s->last * s->span.step;
}
"""


@pytest.fixture
def shapes(toolchain, vitrine):
    return Shop(vitrine, toolchain.build(SHAPES, "elf-x86_64", "-O1"))


def test_a_struct_holds_structs_unions_and_arrays(shapes):
    reach = shapes.code("reach")
    assert f"struct {shapes.tag('length')} field_10;" in reach and "->field_10.field_4" in reach
    assert "->field_20.f64" in shapes.code("real") and "->field_20.pointer" in shapes.code("cell")
    assert re.search(r"field_28\[\d+\];", shapes.code("mark"))


def test_a_call_through_a_table_types_the_functions_in_it(shapes):
    shape = shapes.parameter("ask")
    assert shapes.parameter("sides") == shapes.parameter("area") == shape
    assert f"int (*field_0)({shape}, int);" in shapes.code("ask")


def test_all_types_make_one_header(shapes, toolchain):
    shapes.edit(
        {"action": "declare", "text": "typedef struct { struct tm when; FILE *log; } Diary;"}
    )
    header = shapes.vitrine.text("decompile", shapes.path, "--header")
    shape = f"struct {shapes.tag('ask')}"
    facts = [
        f"offsetof({shape}, field_10.field_8) == 24",
        f"offsetof({shape}, field_20.f64) == 32",
        f"sizeof({shape}) == 88",
        "offsetof(struct Diary, log) == 56",
    ]
    checks = "".join(f'_Static_assert({fact}, "");' for fact in facts)
    source = f"#include <stddef.h>\n{header.removeprefix('#pragma once')}{checks}"
    toolchain.build(source, "elf-x86_64", "-c", "-Wall", "-Werror")


def test_structs_and_fields_can_be_renamed_and_retyped(shop):
    item, cart = shop.tag("cost"), shop.tag("sum")
    shop.edit(
        {"action": "rename", "target": item, "name": "item"},
        {"action": "rename", "target": "item.field_0", "name": "price"},
        {"action": "type", "target": "item.price", "text": "unsigned"},
        {"action": "rename", "target": f"struct {cart}.field_10", "name": "best"},
    )
    assert "struct item { uint32_t price;" in shop.code("cost")
    assert "->price = " in shop.code("main") and shop.parameter("relay") == "struct item *"
    assert "struct item *best;" in shop.code("best_cost")
    shop.edit({"action": "rename", "target": "item", "name": "article"})
    assert shop.parameter("width") == "struct article *"
    shop.edit(
        {"action": "prototype", "target": "wipe", "text": "void wipe(struct article *, long)"}
    )
    assert "struct article *" in shop.code("wipe") and "->price" in shop.code("cost")
    for target, name, complaint in [
        (cart, "article", "another struct"),
        ("article.field_4", "price", "another field"),
        ("article.field_7", "odd", "has no field"),
    ]:
        assert complaint in shop.vitrine.refusal("annotate", shop.path, target, "--name", name)


def test_inferred_structs_are_listed_as_c(shop, toolchain):
    listed = shop.vitrine.ask("functions", shop.path, "--kind", "types", "--filter", "struct")
    header = "\n".join(each["declaration"] for each in listed["functions"])
    check = f'_Static_assert(offsetof(struct {shop.tag("cost")}, field_10) == 16, "");'
    toolchain.build(
        f"#include <stddef.h>\n#include <stdint.h>\n{header}{check}", "elf-x86_64", "-c"
    )


def test_declarations_can_be_pasted_from_ida_and_ghidra(shop):
    pasted = """#pragma pack(push, 2)
    struct __cppobj inner { _BYTE a; _DWORD b; };
    #pragma pack(push, 1)
    struct item { undefined2 low; struct inner odd; undefined8 weight; byte *label; };
    #pragma pack(pop)
    #pragma pack(pop)
    struct cart { undefined1 first; _QWORD total; };"""
    shop.edit(
        {"action": "declare", "text": pasted},
        {"action": "prototype", "target": "width", "text": "_QWORD width(struct item *item)"},
        {"action": "prototype", "target": "sum", "text": "_QWORD sum(struct cart *__hidden cart)"},
    )
    assert "item->label" in shop.code("width") and "->total" in shop.code("sum")


def test_a_field_has_references(shop):
    found = shop.vitrine.ask("xrefs", shop.path, f"{shop.tag('sum')}.field_10")["references"]
    uses = {(each["function"], each["kind"]) for each in found}
    assert uses == {("main", "write"), ("best_cost", "read")}
    assert "fields of struct" in shop.vitrine.refusal("xrefs", shop.path, shop.tag("sum"))


def test_a_name_whose_variable_is_gone_is_reported(vitrine, toolchain):
    source = "int pick(int a, int b) { return a * 3 + b; } int main(void) {}"
    program = toolchain.build(source, "elf-x86_64", "-O1")
    vitrine.run("annotate", program, "pick", "--variable", "a2", "--name", "extra")
    assert "limitations" not in vitrine.ask("decompile", program, "pick")
    vitrine.run("annotate", program, "pick", "--prototype", "int pick(int)")
    assert '"extra" does not show' in " ".join(vitrine.text("decompile", program, "pick").split())


def code_with_old_name(vitrine, program, tmp_path, function, old_id):
    """With a name for a variable, as the first release would have exported it."""
    vitrine.run("annotate", program, function, "--variable", "p0", "--name", "kept")
    vitrine.run("annotate", program, "--export", notes := tmp_path / "notes.json")
    vitrine.run("annotate", program, "--edits", '[{"action": "undo"}]')
    notes.write_text(notes.read_text().replace('"p0"', f'"{old_id}"'))
    vitrine.run("annotate", program, "--import", notes)
    answer = vitrine.ask("decompile", program, function)
    assert "limitations" not in answer
    return answer["functions"][0]["code"]


def test_a_name_for_half_of_a_parameter_stays_on_it(vitrine, toolchain, tmp_path):
    source = "double share(int n, long long size) { return (double)size / n; } int main(void) {}"
    program = toolchain.build(source, "elf-thumb", "-O2")
    assert "int64_t kept)" in code_with_old_name(vitrine, program, tmp_path, "share", "p3")


def test_a_name_stays_on_a_variable_that_is_now_set_earlier(vitrine, toolchain, tmp_path):
    source = """#include <stdio.h>
    int ask(int loud) { int n = loud ? puts("a") : getchar(); return printf("%d", n) + n; }
    int main(void) {}"""
    program = toolchain.build(source, "elf-x86_64", "-O1")
    tokens = vitrine.ask("decompile", program, "ask", "--tokens")["functions"][0]["tokens"]
    calls = vitrine.ask("disassemble", program, "ask")["instructions"]
    setters = {f"v{each['addr'][2:]}" for each in calls if re.search("puts|getc", str(each))}
    [later] = setters - {token.get("id") for token in tokens}
    code = code_with_old_name(vitrine, program, tmp_path, "ask", later)
    assert re.search(r"kept = .* puts\(.* getc", code), code
