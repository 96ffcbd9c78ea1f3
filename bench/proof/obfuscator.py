"""Obfuscates the cases of a source, as C: it flattens their flow, adds opaque predicates with dead
code behind them, and rewrites bit operations as mixed boolean arithmetic."""

import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator, c_parser  # type: ignore[import-untyped]

from proof.builds import SOURCE_FLAGS, Cache, Source

Node = Any
# How the dispatcher finds a case, and how the variable holds the state.
STYLES = {
    "switch": ("switch", "plain"),
    "table": ("table", "plain"),
    "chain": ("chain", "plain"),
    "masked": ("switch", "masked"),
    "relative": ("chain", "relative"),
}
MASK = 0x6B43A9B5
TRUTHS = (
    "({x} * ({x} + 1) & 1) == 0",
    "7 * {y} * {y} - 1 != {x} * {x}",
    "({x} * {x} & 3) < 2",
    "({x} * {x} * {x} - {x}) % 2 == 0",
    "({x} | {y}) - ({x} & {y}) == ({x} ^ {y})",
)
MIXTURES = {
    "^": ("(l | r) - (l & r)", "l + r - 2 * (l & r)", "(l & ~r) + (~l & r)"),
    "|": ("(l & ~r) + r", "l + r - (l & r)", "(l ^ r) + (l & r)"),
    "&": ("l + r - (l | r)", "(~l | r) - ~l", "(l | r) - (l ^ r)"),
}


class Unsuitable(Exception):
    """The case has something that cannot be moved into a dispatcher's loop."""


class Writer(c_generator.CGenerator):  # type: ignore[misc]
    """Writes expressions with each variable under its new name."""

    def __init__(self, rng: random.Random) -> None:
        super().__init__()
        self.rng, self.scopes, self.depth = rng, [dict[str, str]()], 0

    def visit_ID(self, n: Node) -> str:
        return next((scope[n.name] for scope in self.scopes[::-1] if n.name in scope), str(n.name))

    def visit_StructRef(self, n: Node) -> str:
        return f"({self.visit(n.name)}){n.type}{n.field.name}"

    def visit_NamedInitializer(self, n: Node) -> str:
        path = (f".{p.name}" if isinstance(p, c_ast.ID) else f"[{self.visit(p)}]" for p in n.name)
        return f"{''.join(path)} = {self._visit_expr(n.expr)}"

    def visit_BinaryOp(self, n: Node) -> str:
        if n.op not in MIXTURES or self.depth or self.rng.random() < 0.4:
            return f"(({self.visit(n.left)}) {n.op} ({self.visit(n.right)}))"
        self.depth += 1
        left, right = self.visit(n.left), self.visit(n.right)
        self.depth -= 1
        kind = f"__typeof__(({left}) {n.op} ({right}))"
        wide = f"__typeof__(__builtin_choose_expr(sizeof({kind}) > 4, 0ull, 0u))"
        mixture = self.rng.choice(MIXTURES[n.op])
        return f"({{ {wide} l = ({kind})({left}), r = ({kind})({right}); ({kind})({mixture}); }})"


@dataclass
class Flattener:
    rng: random.Random
    style: str
    writer: Writer
    declarations: list[str] = field(default_factory=list)
    blocks: dict[int, list[str]] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    unused: list[int] = field(default_factory=list)
    current: int = 0

    def new_state(self) -> int:
        if STYLES[self.style][0] != "table":
            state = self.rng.randrange(1 << 28, 1 << 31)
        else:
            first = 0x51A700 + len(self.blocks)
            self.unused = self.unused or self.rng.sample(range(first, first + 4), 4)
            state = self.unused.pop()
        self.blocks[state] = []
        return state

    def stored(self, state: int) -> str:
        encoding = STYLES[self.style][1]
        return hex(state ^ {"plain": 0, "masked": MASK, "relative": self.current}[encoding]) + "u"

    def setting(self, value: str) -> str:
        return f"state {'^=' if STYLES[self.style][1] == 'relative' else '='} {value};"

    def leave(self, statement: str, then: int | None = None) -> None:
        self.blocks[self.current].append(statement)
        self.current = self.new_state() if then is None else then

    def jump(self, to: int, then: int | None = None) -> None:
        self.leave(self.setting(self.stored(to)), then)

    def branch(self, test: str, if_true: int, if_false: int, then: int) -> None:
        self.leave(
            self.setting(f"({test}) ? {self.stored(if_true)} : {self.stored(if_false)}"), then
        )

    def add_bogus_flow(self) -> None:
        real, bogus = self.new_state(), self.new_state()
        x, y = self.rng.choice((("first_a", "first_b"), ("opaque_x", "opaque_y")))
        self.branch(self.rng.choice(TRUTHS).format(x=x, y=y), real, bogus, bogus)
        self.blocks[bogus].append("first_p[1] ^= 0xa5; opaque_x += 0xdead0001;")
        self.jump(real, real)

    def declare(self, node: Node) -> None:
        inner, is_array = node.type, isinstance(node.type, c_ast.ArrayDecl)
        while node.name and not isinstance(inner, c_ast.TypeDecl):
            size = self.writer.visit(getattr(inner, "dim", None))
            if re.search(r"\b[a-z]\w*(?<!sizeof)\b", size):
                raise Unsuitable
            if isinstance(inner, c_ast.PtrDecl):
                inner.quals = []
            inner = inner.type
        if node.name:
            renamed = f"{node.name}_{len(self.declarations)}"
            self.writer.scopes[-1][node.name] = inner.declname = renamed
        value, stays = node.init, "static" in node.storage or (is_array and not node.type.dim)
        if node.name and not stays:
            node.init, node.quals, inner.quals = None, [], []
        text = self.writer.visit(node)
        if stays and "static" not in node.storage and re.search(r"\b[pnab]\b|_\d+\b.*_\d+\b", text):
            raise Unsuitable
        self.declarations.append(f"{text};")
        if value and not stays:
            self.blocks[self.current].append(
                f"{{ __typeof__({renamed}) made = {self.writer._visit_expr(value)};"
                f" __builtin_memcpy((void *)&{renamed}, (void *)&made, sizeof made); }}"
                if isinstance(value, c_ast.InitList) or is_array
                else f"{renamed} = {self.writer._visit_expr(value)};"
            )

    def loop(self, node: Node, exits: dict[str, int]) -> None:
        test, body, step, end = (self.new_state() for _ in range(4))
        for part in getattr(getattr(node, "init", None), "decls", [getattr(node, "init", None)]):
            self.add(part, exits)
        self.jump(body if isinstance(node, c_ast.DoWhile) else test, test)
        self.branch(self.writer.visit(node.cond) if node.cond else "1", body, end, body)
        self.add(node.stmt, {"Break": end, "Continue": step})
        self.jump(step, step)
        self.add(getattr(node, "next", None), exits)
        self.jump(test, end)

    def switch(self, node: Node, exits: dict[str, int]) -> None:
        end, cases = self.new_state(), node.stmt.block_items
        if not all(isinstance(case, c_ast.Case | c_ast.Default) for case in cases):
            raise Unsuitable
        states, choices = [self.new_state() for _ in cases], ""
        for case, state in zip(cases, states, strict=True):
            label = f"case {self.writer.visit(case.expr)}" if hasattr(case, "expr") else "default"
            choices += f"{label}: {self.setting(self.stored(state))} break; "
        choices += "" if "default:" in choices else f"default: {self.setting(self.stored(end))}"
        self.leave(f"switch ({self.writer.visit(node.cond)}) {{ {choices} }}", states[0])
        for case, following in zip(cases, [*states[1:], end], strict=True):
            for statement in case.stmts:
                self.add(statement, exits | {"Break": end})
            self.jump(following, following)

    def add(self, node: Node, exits: dict[str, int]) -> None:
        kind = type(node).__name__
        if kind in ("Compound", "For", "While", "DoWhile", "Switch"):
            self.writer.scopes.append({})
            for statement in (node.block_items or []) if kind == "Compound" else []:
                self.add(statement, exits)
            if kind != "Compound":
                (self.switch if kind == "Switch" else self.loop)(node, exits)
            self.writer.scopes.pop()
        elif kind == "If":
            yes, no, end = (self.new_state() for _ in range(3))
            self.branch(self.writer.visit(node.cond), yes, no, yes)
            for part, following in ((node.iftrue, no), (node.iffalse, end)):
                self.add(part, exits)
                self.jump(end, following)
        elif kind in ("Goto", "Label"):
            state = self.labels[node.name] = self.labels.get(node.name) or self.new_state()
            self.jump(state, state if kind == "Label" else None)
            self.add(getattr(node, "stmt", None), exits)
        elif kind in exits:
            self.jump(exits[kind])
        elif kind == "Decl":
            self.declare(node)
        elif kind in ("Case", "Default", "Typedef"):
            raise Unsuitable
        elif node:
            self.blocks[self.current].append(self.writer.visit(node) + ";")
            if kind != "Return" and self.rng.random() < 0.25:
                self.add_bogus_flow()

    def function(self, body: Node) -> str:
        self.current = self.new_state()
        start = self.current ^ (MASK if STYLES[self.style][1] == "masked" else 0)
        self.add_bogus_flow()
        self.add(body, {})
        blocks = [
            (hex(state), " ".join(lines) or "return 0;") for state, lines in self.blocks.items()
        ]
        self.rng.shuffle(blocks)
        key = f"(state ^ {MASK:#x})" if STYLES[self.style][1] == "masked" else "state"
        if STYLES[self.style][0] == "chain":
            inside = "\nelse ".join(f"if ({key} == {state}) {{ {code} }}" for state, code in blocks)
        else:
            cases = "\n".join(f"case {state}: {code} break;" for state, code in blocks)
            inside = f"switch ({key}) {{\n{cases}\n}}"
        return (
            f"{{ /* states: {' '.join(state for state, _ in blocks)} */\n"
            f"{' '.join(self.declarations)}\n"
            f"uint8_t *first_p = p; uint32_t first_a = a, first_b = b, state = {start:#x};\n"
            f"for (;;) {{ {inside} }}\n}}"
        )


def expanded_bodies(source: Source) -> tuple[str, list[str]]:
    """Typedefs that let a parser read the cases, and the body of each with its macros expanded."""
    marked = re.sub(
        r"^CASE\(\w+\) (\{$.*?^\})", r"BEGIN_CASE \1 END_CASE", source.text, flags=re.M | re.S
    )
    text = subprocess.check_output(
        ["gcc", "-E", "-P", *SOURCE_FLAGS, "-xc", "-"], input=marked, text=True
    )
    own = set(
        re.findall(
            r"^typedef .*?(\w+)(?:\)\(.*|\[.*| __attribute.*)?;|^\} (\w+);", source.text, re.M
        )
    )
    names = {"".join(name) for name in own} | set(
        re.findall(r"\b(?:u?int\w+|size)_t\b|\b[IU]\d\d\b", text)
    )
    return "".join(f"typedef int {name};" for name in sorted(names)), re.findall(
        r"BEGIN_CASE(.*?)END_CASE", text, re.S
    )


def compiles(text: str) -> bool:
    command = ["gcc", "-fsyntax-only", *SOURCE_FLAGS, "-xc", "-"]
    return not subprocess.run(
        command, input=text, text=True, capture_output=True, check=False
    ).returncode


def obfuscated_text(source: Source, style: str) -> str:
    """A case that is unsuitable, or is not standard C, is left out."""
    typedefs, bodies = expanded_bodies(source)
    parts = re.split(r"^(CASE\(\w+\)) \{$.*?^\}", source.text, flags=re.M | re.S)
    text = "#include <stdint.h>\nuint32_t opaque_x = 7, opaque_y = 3;\n" + parts[0]
    for head, body, after in zip(parts[1::2], bodies, parts[2::2], strict=True):
        rng = random.Random(head + style)
        try:
            tree = CParser().parse(f"{typedefs} void f(void) {body}").ext[-1].body
            flat = f"{head} {Flattener(rng, style, Writer(rng)).function(tree)}"
            text += flat if compiles(text + flat) else ""
        except (Unsuitable, c_parser.ParseError):
            pass
        text += after
    return text


def obfuscate(cache: Cache, source: Source, style: str) -> Source:
    name, recipe = f"{source.name}_{style}", (source, Path(__file__).read_text())
    made = cache.file(f"{name}.c", recipe, lambda to: to.write_text(obfuscated_text(source, style)))
    return Source(name, made.read_text(), source.rounds)


def has_dispatcher(source: Source, case: str, code: str) -> bool:
    """Whether the decompiled code still has two of the case's states, plain or masked."""
    found = re.search(rf"^CASE\({case}\) \{{ /\* states: (.*?) \*/", source.text, re.M)
    states = {int(state, 16) for state in found[1].split()} if found else set()
    numbers = {int(number, 0) for number in re.findall(r"\b0x[0-9a-f]+|\b[1-9]\d{6,}", code)}
    return len({n for n in numbers if n in states or n ^ MASK in states}) > 1
