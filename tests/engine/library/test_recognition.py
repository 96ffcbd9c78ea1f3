"""Static programs are linked here, stripped, and judged by their own symbols. None is run."""

import re
import subprocess

import pytest

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <sys/socket.h>
#endif
#define OWN __attribute__((noinline))
OWN void *own_allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) abort();
    return memory;
}
OWN int own_greet(char *text, int port) {
#ifndef _WIN32
    struct sockaddr peer = {AF_INET, {port}};
    if (connect(socket(AF_INET, SOCK_STREAM, 0), &peer, sizeof peer)) return 1;
#endif
    return printf("http://greeting.example.invalid/%s %zu %g\n", text, strlen(text),
                  strtod(text, 0));
}
int main(int count, char **words) {
    return own_greet(strcpy(own_allocate(99), *words), count);
}
"""


def symbols(program):
    names = {}
    for line in subprocess.check_output(["llvm-nm", program], text=True).splitlines():
        address, kind, name = line.rjust(20).rsplit(" ", 2)
        if kind in "TtWi" and address.strip() and name[0] not in ".$" and ".cold" not in name:
            names.setdefault(int(address, 16), set()).add(name.strip("_").split("@")[0])
    return names


def listing(vitrine, program, *options):
    answer = vitrine.ask("functions", program, "--limit", 0, *options)
    return {int(function["addr"], 16): function for function in answer["functions"]}


def is_authors(names):
    return any(name.startswith("own_") for name in names)


@pytest.fixture
def static(toolchain):
    return toolchain.build(PROGRAM, "elf-x86_64", "-O1", "-static")


@pytest.mark.parametrize(
    "target",
    ["elf-x86_64", "elf-x86", "elf-aarch64", "elf-thumb", "elf-mipsel", "pe-x86_64", "pe-x86"],
)
def test_a_runtime_is_marked_and_named_and_the_authors_code_is_not(vitrine, toolchain, target):
    built = toolchain.build(PROGRAM, target, "-O1", "-static")
    truth, found = symbols(built), listing(vitrine, toolchain.strip(built))
    own = [at for at in truth if is_authors(truth[at])]
    assert len(own) == 2 and not any("library" in found[at] for at in own)
    linked = [at for at in truth if at in found and at not in own and not found[at].get("import")]
    named = [at for at in linked if not found[at]["name"].startswith("sub_")]
    right = [at for at in named if found[at]["name"].strip("_") in truth[at]]
    assert sum("library" in found[at] for at in linked) > 0.9 * len(linked)
    assert len(right) > 0.8 * len(linked) and len(right) > 0.97 * len(named)


def test_the_authors_code_comes_first_and_the_rest_can_be_hidden(vitrine, toolchain, static):
    stripped = toolchain.strip(static)
    marks = ["library" in function for function in listing(vitrine, stripped).values()]
    assert marks == sorted(marks)
    own, linked = (listing(vitrine, stripped, "--kind", kind) for kind in ("own", "library"))
    assert {at for at, names in symbols(static).items() if is_authors(names)} < own.keys()
    assert len(own) < 30 and len(linked) > 800
    assert list(by_address := listing(vitrine, stripped, "--sort", "address")) == sorted(by_address)


def test_a_recognised_function_is_an_api(vitrine, toolchain, static):
    stripped = toolchain.strip(static)
    greet = next(at for at, names in symbols(static).items() if "own_greet" in names)
    assert greet in listing(vitrine, stripped, "--calls", "connect")
    assert greet in listing(vitrine, stripped, "--calls", "strlen")  # By way of a resolver.
    code = vitrine.text("decompile", stripped, hex(greet))
    assert "socket(AF_INET, SOCK_STREAM, " in code and "strlen(" in code and "UNDEFINED" not in code


def test_a_static_program_is_reported_as_its_dynamic_twin_is(vitrine, toolchain, static):
    def summary(program):
        report = vitrine.ask("triage", toolchain.strip(program))
        return (
            sorted(behavior["description"] for behavior in report["behaviors"]),
            [indicator["value"] for indicator in report.get("indicators", [])],
        )

    twin = summary(toolchain.build(PROGRAM, "elf-x86_64", "-O1"))
    assert twin[0] and twin[1] and summary(static) == twin
    assert not [s for s in vitrine.ask("decode", toolchain.strip(static)).get("strings", [])]


def test_info_names_the_libraries_within(vitrine, toolchain, static):
    stripped = toolchain.strip(static)
    first = vitrine.ask("info", stripped)
    embedded = {library["name"]: library for library in first["embedded"]}
    assert embedded["glibc"]["function_count"] > 800 and "symbols" not in first["counts"]
    source = "#include <zlib.h>\nint main(int n, char **a) { return inflate((z_streamp)a, n); }"
    packer = toolchain.strip(toolchain.build(source, "elf-x86_64", "-l:libz.a"))
    header = subprocess.check_output(["gcc", "-E", "-dM", "-include", "zlib.h", "-xc", "/dev/null"])
    [zlib] = vitrine.ask("info", packer)["embedded"]
    assert zlib["name"] == "zlib" and f'ZLIB_VERSION "{zlib["version"]}"'.encode() in header
    assert "embedded" not in vitrine.ask("info", toolchain.build(PROGRAM, "elf-x86_64", "-O1"))


def test_a_library_is_not_hidden_in_itself(vitrine):
    path = subprocess.check_output(["gcc", "-print-file-name=libz.so"], text=True).strip()
    assert "zlib" not in {function.get("library") for function in listing(vitrine, path).values()}


def test_a_changed_string_of_a_library_is_an_indicator(vitrine, toolchain, static, tmp_path):
    data = toolchain.strip(static).read_bytes()
    old, new = b"malloc(): corrupted top size", b"http://swap.example.invalid/"
    assert old in data
    (tmp_path / "patched").write_bytes(data.replace(old, new))
    report = vitrine.ask("triage", tmp_path / "patched")
    assert new.decode() in [indicator["value"] for indicator in report["indicators"]]


LIBRARY = r"""
#include <sys/socket.h>
#define STEP(n)                                                                                    \
    sum = sum * (0x01234567 + n) + (text[n] ^ text[sum & 7]);                                      \
    if (sum % (n + 3) == 1) sum >>= n;
#define MANY(n) STEP(n) STEP(n + 1) STEP(n + 2) STEP(n + 3) STEP(n + 4) STEP(n + 5)
#define DEFINE(n)                                                                                  \
    __attribute__((noinline)) unsigned digest_##n(const char *text) {                              \
        unsigned sum = n;                                                                          \
        MANY(n) EXTRA(n) return sum;                                                               \
    }
DEFINE(1) DEFINE(7) DEFINE(13) DEFINE(19)
"""
USER = """
int main(int count, char **words) {
    return digest_1(*words) + digest_7(*words) + digest_13(*words) + digest_19(*words);
}
"""


def test_code_that_only_resembles_a_library_is_examined(vitrine, toolchain, tmp_path):
    plain, extra = "-DEXTRA(n)=", "-DEXTRA(n)=if (n == 13) connect(sum, 0, 0);"
    original = toolchain.build(LIBRARY, "elf-x86_64", "-O1", "-c", plain)
    vitrine.run("signatures", original, "--output", tmp_path / "digest.sig")
    option = ("--signatures", tmp_path / "digest.sig")
    tampered = toolchain.strip(toolchain.build(LIBRARY + USER, "elf-x86_64", "-O1", extra))
    found = {f["name"]: f for f in listing(vitrine, tampered, *option).values()}
    assert [found[f"digest_{n}"].get("examined", False) for n in (1, 7, 13, 19)] == [0, 0, 1, 0]
    report = vitrine.ask("triage", tampered, *option)
    assert any("connect" in behavior["description"] for behavior in report["behaviors"])


UNKNOWN_LIBC = r"""
#define APART __attribute__((noinline, used))
typedef __SIZE_TYPE__ size;
APART size own_strlen(const char *text) {
    const char *end = text;
    while (*end++)
        ;
    return end - text - 1;
}
APART int own_strcmp(const unsigned char *a, const unsigned char *b) {
    for (; *a && *a == *b; a++) b++;
    return *a - *b;
}
APART char *own_memcpy(char *to, const char *from, size n) {
    for (size i = 0; i < n; i++) to[i] = from[i];
    return to;
}
APART unsigned own_crc32(unsigned sum, const unsigned char *data, unsigned n) {
    for (sum = ~sum; n--;) {
        sum ^= *data++;
        for (int i = 0; i < 8; i++) sum = sum >> 1 ^ (sum & 1) * 0xedb88320;
    }
    return ~sum;
}
APART size own_sub(const char *text) {
    size n = 0;
    while (text[n] && text[n] != ',') n++;
    return n;
}
char *volatile text;
void _start(void) {
    for (;;)
        text += own_strlen(own_memcpy(text, text, (size)text)) +
                own_strcmp((void *)text, (void *)text) +
                own_crc32((size)text, (void *)text, (size)text) + own_sub(text);
}
"""


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-x86", "elf-aarch64", "elf-thumb"])
def test_functions_are_named_by_what_they_do(vitrine, toolchain, target):
    flags = ("-O1", "-static", "-nostdlib", "-fno-builtin", "-fno-pic", "-fno-stack-protector")
    built = toolchain.build(UNKNOWN_LIBC, target, *flags)
    found = listing(vitrine, toolchain.strip(built))
    for at, (name,) in symbols(built).items():
        if name.startswith("own_"):
            assert found[at]["name"].removesuffix(f"_{at:x}") == name.removeprefix("own_")
            assert "library" not in found[at]


def test_what_rusts_library_does_for_the_author_is_the_authors(vitrine, toolchain, tmp_path):
    def behaviours(name, body):
        (tmp_path / f"{name}.rs").write_text(f"fn main() {{ {body} }}")
        subprocess.run(["rustc", "-O", "-Cstrip=symbols", f"{name}.rs"], cwd=tmp_path, check=True)
        found = vitrine.ask("capabilities", tmp_path / name)["capabilities"]
        return " ".join(capability["name"] for capability in found)

    assert "connect" in behaviours("caller", 'std::net::TcpStream::connect("localhost:7").ok();')
    assert "files" not in behaviours("greeter", 'println!("hello");')


def test_a_tail_call_into_the_library_leaves_the_authors_function(vitrine, toolchain):
    source = "int puts(const char *); int main(int n, char **words) { return puts(*words); }"
    built = toolchain.build(source, "elf-mipsel", "-O2", "-static", "-s")
    assert "return puts(" in vitrine.text("decompile", built, "main")


def test_thumb_code_is_not_called_packed(vitrine, toolchain):
    built = toolchain.build("int main(void) { return 0; }", "elf-thumb", "-static", "-s")
    info = vitrine.ask("info", built)
    [text] = [section for section in info["sections"] if section["name"] == ".text"]
    assert text["entropy"] > 7 and "likely packed" not in str(info)


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-thumb"])
def test_a_drafted_rule_has_none_of_a_librarys_tables(vitrine, toolchain, target):
    built = toolchain.build(PROGRAM, target, "-O1", "-static", "-s")
    [string] = re.findall(r"\$s\d+ = .*", vitrine.text("yara", built, "--draft"))
    assert "greeting.example.invalid" in string


def test_a_call_of_gos_syscall_package_counts_as_the_system_call(vitrine, toolchain, tmp_path):
    source = tmp_path / "dial.go"
    source.write_text(
        'package main\nimport "syscall"\n'
        "func main() { syscall.Connect(3, &syscall.SockaddrInet4{Port: 1}) }"
    )
    command = "go", "build", "-ldflags=-s", "-o", "OUTPUT", source
    built = toolchain.make("dial-go", *command, GOTOOLCHAIN="local", GOPROXY="off")
    assert "connect a socket" in vitrine.text("triage", built)


def test_starting_a_process_in_rust_is_no_change_of_user(vitrine, toolchain, tmp_path):
    source = tmp_path / "start.rs"
    source.write_text('fn main() { std::process::Command::new("true").status().unwrap(); }')
    built = toolchain.make("start-rust", "rustc", "-O", "-Cstrip=symbols", source, "-o", "OUTPUT")
    report = vitrine.text("triage", built)
    assert "start a process" in report and "change the user" not in report
