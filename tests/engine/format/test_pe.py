"""The PE loader, against pefile."""

import struct
from pathlib import Path

import pefile
import pytest
from support.engine import load_image, output, patched, symbols_of

GREETER = Path(__file__).parent / "specimens/greeter.c"
TARGETS = ["pe-x86_64", "pe-x86"]


@pytest.mark.parametrize("target", TARGETS)
def test_headers_imports_and_relocations_are_pefiles(toolchain, target):
    path = toolchain.build(GREETER, target, "-s")
    image, pe = load_image(path), pefile.PE(path)
    base = pe.OPTIONAL_HEADER.ImageBase
    assert (image.base, image.entry) == (base, base + pe.OPTIONAL_HEADER.AddressOfEntryPoint)
    assert [s.address - base for s in image.sections] == [s.VirtualAddress for s in pe.sections]
    assert [(i.library, i.name, i.slot) for i in image.imports] == [
        (library.dll.decode(), entry.name.decode(), entry.address)
        for library in pe.DIRECTORY_ENTRY_IMPORT
        for entry in library.imports
    ]
    assert image.facts["imphash"] == pe.get_imphash()
    assert {p.address - base for p in image.pointers if not p.name} == {
        entry.rva for block in pe.DIRECTORY_ENTRY_BASERELOC for entry in block.entries if entry.type
    }
    assert image.anomalies == []


def test_tls_callbacks_and_the_compile_time_are_facts(toolchain, tmp_path):
    path = toolchain.build(GREETER, "pe-x86_64")
    stamp = pefile.PE(path).FILE_HEADER.get_field_absolute_offset("TimeDateStamp")
    facts = load_image(patched(path, tmp_path, (stamp, struct.pack("<I", 1709210096)))).facts
    assert facts["compiled"] == "2024-02-29T12:34:56Z"
    assert hex(symbols_of(path)["__dyn_tls_init"]) in facts["tls_callbacks"].split()


def test_exports_keep_their_ordinals_and_forwarders(toolchain, tmp_path):
    definitions = tmp_path / "greeter.def"
    definitions.write_text("EXPORTS\ngreet @3\nmain @5 NONAME\nnap = KERNEL32.Sleep @7\n")
    path = toolchain.build(GREETER, "pe-x86_64", "-shared", definitions)
    image, symbols = load_image(path), symbols_of(path)
    assert image.kind == "library"
    assert {e.ordinal: (e.name, e.address, e.forwarder) for e in image.exports} == {
        3: ("greet", symbols["greet"], None),
        5: ("ord5", symbols["main"], None),
        7: ("nap", 0, "KERNEL32.Sleep"),
    }


def import_library(folder, name, exports):
    (folder / "library.def").write_text(f"LIBRARY {name}\nEXPORTS\n{exports}\n")
    archive = folder / f"{name}.lib"
    output("llvm-dlltool", "-m", "i386:x86-64", "-d", folder / "library.def", "-l", archive)
    return archive


def test_imports_by_ordinal_are_named_and_delayed_ones_marked(toolchain, tmp_path):
    source = """
        int first(void), second(void), later(void);
        void __delayLoadHelper2(void) {}
        int start(void) { return first() + second() + later(); }"""
    sockets = import_library(tmp_path, "WS2_32.dll", "first @115 NONAME\nsecond @9999 NONAME")
    delayed = import_library(tmp_path, "late.dll", "later")
    flags = f"-Wl,/entry:start,/subsystem:console,/delayload:late.dll,/debug,{sockets},{delayed}"
    path = toolchain.build(source, "pe-x86_64-msvc", flags + ",/pdbaltpath:named.pdb")
    image = load_image(path)
    assert [(i.name, i.ordinal, i.is_delayed) for i in image.imports] == [
        ("WSAStartup", 115, False),
        ("ord9999", 9999, False),
        ("later", 0, True),
    ]
    assert image.facts["imphash"] == pefile.PE(path).get_imphash()
    assert image.facts["pdb"] == "named.pdb"


def test_resources_and_version_strings_are_read(toolchain, tmp_path):
    (tmp_path / "version.rc").write_text("""
        NOTES RCDATA { "twelve bytes" }
        1 VERSIONINFO { BLOCK "StringFileInfo" { BLOCK "040904b0" {
            VALUE "CompanyName", L"Caf\\xe9 Example"
            VALUE "FileVersion", "1.2"
        } } }""")
    output("x86_64-w64-mingw32-windres", tmp_path / "version.rc", tmp_path / "version.o")
    path = toolchain.build(GREETER, "pe-x86_64", tmp_path / "version.o")
    image = load_image(path)
    notes, version = image.resources
    assert (notes.type, notes.name, version.type) == ("rcdata", "NOTES", "version")
    assert path.read_bytes()[notes.offset :][: notes.size] == b"twelve bytes"
    assert image.facts["CompanyName"].encode("latin-1").decode() == "Café Example"
    assert image.facts["FileVersion"] == "1.2"


def test_the_signer_is_named_and_the_signature_is_no_overlay(toolchain, tmp_path):
    path = toolchain.build(GREETER, "pe-x86_64", "-s")
    key, certificate, signature = (tmp_path / name for name in ("key", "certificate", "signature"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    output(*request.split(), "/O=Tests/CN=Example Signer", "-keyout", key, "-out", certificate)
    sign = "openssl smime -sign -binary -outform DER -in"
    output(*sign.split(), key, "-signer", certificate, "-inkey", key, "-out", signature)
    table = struct.pack("<IHH", 8 + signature.stat().st_size, 0x200, 2) + signature.read_bytes()
    directory = pefile.PE(path).OPTIONAL_HEADER.DATA_DIRECTORY[4].get_file_offset()
    size = path.stat().st_size
    edits = (directory, struct.pack("<II", size, len(table))), (size, table)
    image = load_image(patched(path, tmp_path, *edits))
    assert (image.traits, image.overlay_size) == (["signed"], 0)
    assert image.facts["signer"] == "Example Signer"
    assert image.facts["signature"] == "present, not verified"


def test_a_forged_rich_header_is_listed_and_noted(toolchain, tmp_path):
    key = 0x12345678
    words = [0x536E6144 ^ key, key, key, key, (260 << 16 | 27412) ^ key, 7 ^ key, 0x68636952, key]
    path = toolchain.build(GREETER, "pe-x86_64", "-s")
    image = load_image(patched(path, tmp_path, (0x50, struct.pack("<8I", *words))))
    assert image.facts["product 260 build 27412"] == "7"
    assert image.anomalies == ["the Rich header's checksum is wrong"]


def test_a_native_file_that_calls_the_kernel_is_a_driver(toolchain, tmp_path):
    kernel = import_library(tmp_path, "ntoskrnl.exe", "DbgPrint")
    source = 'int DbgPrint(const char *); int start(void) { return DbgPrint("hi"); }'
    flags = f"-Wl,/entry:start,/subsystem:native,{kernel}"
    assert load_image(toolchain.build(source, "pe-x86_64-msvc", flags)).kind == "driver"


def test_writable_code_is_noted_and_an_installer_recognised(toolchain, tmp_path):
    path = toolchain.build(GREETER, "pe-x86", "-s")
    flags = pefile.PE(path).sections[0].get_field_absolute_offset("Characteristics")
    archive = bytes(4) + b"\xef\xbe\xad\xdeNullsoftInst" + bytes(8)
    image = load_image(
        patched(path, tmp_path, (flags + 3, b"\xe0"), (path.stat().st_size, archive))
    )
    assert "section .text is writable and executable" in image.anomalies
    assert (image.traits, image.overlay_size) == (["nsis"], len(archive))
