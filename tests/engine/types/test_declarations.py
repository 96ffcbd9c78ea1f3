"""The reader of C declarations, on what users write."""

import random
import subprocess

import pytest
from support import BUILD
from support.engine import probe
from support.toolchain import COMPILERS


@pytest.fixture
def read(tmp_path):
    def declared(text, system="elf x86_64 64"):
        (tmp_path / "declarations.h").write_bytes(text.encode())
        return probe("probe_declarations", *system.split(), tmp_path / "declarations.h")

    return declared


def complaint(folder, data):
    """Empty if the text is accepted."""
    (folder / "declarations.h").write_bytes(data)
    command = [BUILD / "tests/probe_declarations", "elf", "x86_64", "64", folder / "declarations.h"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode in (0, 1) and len(done.stderr.splitlines()) == done.returncode, data
    return done.stderr.strip()


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("char *(*x[2])(int, ...)", "char *(*[2])(int, ...)"),
        ("const unsigned long long int x;", "uint64_t"),
        ("enum { N = 1 << 2 | 1 }; short (*x)[N * 2 - 1];", "int16_t (*)[9]"),
        ("int x(char text[], int compare(void))", "int (char *text, int (*compare)(void))"),
        ("\ufeff// A note\r\nsize_t\xa0x /* another */;\r\n", "size_t"),
        ("BOOL WINAPI x(\n  [in, optional] HWND a,\n  _Out_ LPSTR b\n);", "BOOL (HWND a, LPSTR b)"),
    ],
)
def test_declarations_mean_what_they_do_in_c(read, text, spelling):
    assert read(text, "pe x86 32")["object"][0].type["spelling"] == spelling


def test_a_typedef_gains_the_fields_that_its_struct_is_given_later(read):
    declared = read("typedef struct node Node; struct node { Node *next; char tag; }; Node x[3];")
    assert declared["object"][0].type["size"] == 48


def random_records(draw):
    types = ["char", "short", "int", "long", "long long", "float", "double", "void *", "wchar_t"]
    for index in range(60):
        fields = ["char first"]
        for at in range(draw.randrange(1, 7)):
            if draw.random() < 0.3:
                kind, most = draw.choice([("char", 8), ("short", 16), ("int", 32), ("int64_t", 64)])
                fields.append(f"{kind} bits{at} : {draw.randint(1, most)}")
            else:
                fields.append(f"{draw.choice(types)} field{at}{draw.choice(['', '', '[3]'])}")
        packing = " __attribute__((packed))" if draw.random() < 0.15 else ""
        name = f"{draw.choice(['struct', 'struct', 'union'])} r{index}"
        types += [name] if index < 12 else []
        yield f"{name} {{ {'; '.join(fields)}; }}{packing};\n"


@pytest.mark.parametrize(
    ("target", "system"),
    [
        ("elf-x86_64", "elf x86_64 64"),
        ("elf-x86", "elf x86 32"),
        ("elf-aarch64", "elf aarch64 64"),
        ("pe-x86-msvc", "pe x86 32"),
        ("pe-x86_64-msvc", "pe x86_64 64"),
    ],
)
def test_structs_are_laid_out_as_compilers_do(read, target, system):
    text = "".join(random_records(random.Random(target)))
    claims = []
    for record in read(text, system)["tag"]:
        name = record.type["spelling"]
        claims.append(f"sizeof({name}) == {record.type['size']}")
        fields = [field for field in record.members if not field["name"].startswith("bits")]
        claims += [f"offsetof({name}, {field['name']}) == {field['offset']}" for field in fields]
    assert len(claims) > 150
    text += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    command = [*COMPILERS[target], "-w", "-ffreestanding", "-fsyntax-only", "-xc", "-"]
    source = f"#include <stddef.h>\n#include <stdint.h>\n{text}"
    subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("int x;\n  Widget *y;", "line 2, column 3: the type Widget is not known"),
        ("struct a { int b; }; a c;", 'write "struct a"'),
        ("int f(int a int b);", 'expected "," or ")", not "int"'),
        ("struct a { int b;", "but the text ends"),
        ("struct a { struct a b; };", "make it a pointer"),
        ("struct a { int b, b; };", "two fields are named b"),
        ("struct a { char b : 9; };", "no wider than its type"),
        ("#define N 4", "no preprocessor"),
        ("int x; /* note", "never ends"),
        ("int x[1 / 0];", "divides by zero"),
        ("int x[-1];", "0 to 2^30 elements"),
        ("int x[99999999999999999999];", "at most 64 bits"),
        ("int x[65536][65536];", "over 1 GB"),
        ("unsigned float x;", "do not make a type"),
        ("int f(@colour int a);", "no enum colour"),
        ("int gr\xf6\xdfe;", "write it in ASCII"),
        ("int \x1b[2J;", "the byte 0x1b"),
        pytest.param("int " + "x" * 300, "at most 255 characters", id="long name"),
        pytest.param("int " + "(" * 100_000, "nests more than", id="brackets"),
        pytest.param("int " + "*" * 100_000 + "x", "levels", id="stars"),
        pytest.param("int x[" + "-" * 100_000, "nests more than", id="signs"),
        pytest.param("struct {" * 100_000, "nests more than", id="structs"),
        pytest.param("int f(" + "int," * 200, "at most 127 parameters", id="parameters"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, words):
    said = complaint(tmp_path, text.encode())
    assert said.startswith("line ") and words in said


def test_damaged_declarations_are_read_or_refused(tmp_path):
    text = """typedef struct a { int b : 3 , c [ 2 ] ; union { char d ; struct a * e ; } ; } A ;
        __flags enum f { G = 1 << 2 , H } ; A ( * i ( @ f short j , ... ) ) [ H ] ;"""
    words = text.split()
    draw, answers = random.Random(3), set()
    for _ in range(150):
        damaged = list(words)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(damaged))
            damaged[at : at + draw.randrange(3)] = draw.choices(words, k=draw.randrange(3))
        answers.add(complaint(tmp_path, " ".join(damaged).encode()))
    assert "" in answers and len(answers) > 50
    assert all(answer.startswith("line 1, column ") for answer in answers - {""})
