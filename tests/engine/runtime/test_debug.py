import re
import shutil

import pytest
from support.engine import output
from support.languages import SPECIMENS, code_of, names_of

SOURCE = SPECIMENS / "ledger.c"
SIGNATURE = "int64_t sum_overdue(%s *first, int since_year)"


def assert_typed(vitrine, program, account="Account", *options):
    code = code_of(vitrine, program, "sum_overdue", *options)
    assert SIGNATURE % account in code
    assert all(part in code for part in ("->balance", "->next", "->opened.year", "OVERDUE")), code


def with_pdb(toolchain, folder, target="pe-x86_64-msvc", level="-O1"):
    program = toolchain.make(
        f"ledger-{target}{level}.exe",
        *("clang", f"--target={'i686' if target == 'pe-x86-msvc' else 'x86_64'}-pc-windows-msvc"),
        *(SOURCE, level, "-g", "-gcodeview", "-nostdlib", "-fuse-ld=lld", "-o", "OUTPUT"),
        "-Wl,/entry:main,/debug",
    )
    shutil.copy(program.with_suffix(".pdb"), folder)
    return shutil.copy(program, folder / "renamed.exe")


@pytest.mark.parametrize(
    "build",
    [
        ("elf-x86_64", "-O2", "-gdwarf-5"),
        ("elf-x86_64", "-O1", "-gdwarf-2", "-gz"),
        ("elf-x86_64-clang", "-O2", "-gdwarf-5"),
        ("elf-x86", "-O1", "-gdwarf-4"),
        ("elf-aarch64", "-O2", "-g", "-gdwarf64"),
        ("pe-x86_64", "-O1", "-g"),
    ],
    ids=" ".join,
)
def test_dwarf_gives_prototypes_fields_and_enums(vitrine, toolchain, build):
    assert_typed(vitrine, toolchain.build(SOURCE, *build))


def test_dwarf_gives_names_where_the_symbols_are_gone(vitrine, toolchain, tmp_path):
    program = toolchain.build(SOURCE, "elf-x86_64", "-O2", "-gdwarf-5")
    output("objcopy", "--strip-all", "--keep-section=.debug_*", program, tmp_path / "bare")
    assert_typed(vitrine, tmp_path / "bare")
    assert "house_account.balance" in code_of(vitrine, tmp_path / "bare", "main")


def test_a_prototype_that_the_optimiser_has_broken_is_not_used(vitrine, toolchain):
    program = toolchain.build(SOURCE, "elf-x86_64-clang", "-O2", "-gdwarf-5")
    assert "unused" not in code_of(vitrine, program, "scaled")


def test_types_from_debug_information_can_be_used_in_annotations(vitrine, toolchain):
    program = toolchain.build(SOURCE, "elf-x86_64", "-O2", "-gdwarf-5")
    edit = '[{"action": "prototype", "target": "main", "text": "int main(int n, Account *all)"}]'
    vitrine.run("annotate", program, "--edits", edit)
    assert "Account *all" in code_of(vitrine, program, "main")


def test_a_debug_file_beside_the_program_is_found_and_kept(vitrine, toolchain, tmp_path):
    program = toolchain.build(SOURCE, "elf-x86_64", "-O2", "-gdwarf-5")
    output("objcopy", "--only-keep-debug", program, tmp_path / "symbols.debug")
    link = f"--add-gnu-debuglink={tmp_path / 'symbols.debug'}"
    output("objcopy", "--strip-all", link, program, tmp_path / "ledger")
    assert_typed(vitrine, tmp_path / "ledger")
    (tmp_path / "symbols.debug").unlink()
    assert_typed(vitrine, tmp_path / "ledger")
    vitrine.run("open", tmp_path / "ledger", "--debug-file", "none")
    assert "sum_overdue" not in names_of(vitrine, tmp_path / "ledger").values()


def test_a_debug_file_that_was_cut_short_is_refused(vitrine, toolchain, tmp_path):
    program = toolchain.build(SOURCE, "elf-x86_64", "-O2", "-gdwarf-5")
    output("objcopy", "--only-keep-debug", program, cut := tmp_path / "cut")
    cut.write_bytes(cut.read_bytes()[:2000])
    assert "is damaged" in vitrine.refusal("open", toolchain.strip(program), "--debug-file", cut)


def test_a_dsym_is_found_beside_the_program(vitrine, toolchain, tmp_path):
    target = "--target=arm64-apple-macos11"
    output("clang", target, "-O1", "-g", "-c", SOURCE, "-o", tmp_path / "ledger.o")
    output(
        "clang", target, "-nostdlib", "-fuse-ld=lld", tmp_path / "ledger.o", "-o", tmp_path / "a"
    )
    dsymutil = output("llvm-config", "--bindir").strip() + "/dsymutil"
    output(dsymutil, tmp_path / "a")
    output("llvm-strip", tmp_path / "a")
    assert_typed(vitrine, tmp_path / "a")


@pytest.mark.parametrize("target", ["pe-x86_64-msvc", "pe-x86-msvc"])
def test_a_pdb_is_found_by_the_name_that_the_program_states(vitrine, toolchain, tmp_path, target):
    program = with_pdb(toolchain, tmp_path, target)
    assert_typed(vitrine, program, "struct Account")
    assert "house_account.balance" in code_of(vitrine, program, "main")


def test_the_user_can_name_a_pdb_and_that_of_another_build_is_refused(vitrine, toolchain, tmp_path):
    for level in ("-O1", "-O2"):
        (tmp_path / level).mkdir()
        with_pdb(toolchain, tmp_path / level, level=level)
    program = shutil.move(tmp_path / "-O1/renamed.exe", tmp_path)
    right, wrong = (next((tmp_path / level).glob("*.pdb")) for level in ("-O1", "-O2"))
    assert "no debug file for this build" in vitrine.refusal("open", program, "--debug-file", wrong)
    assert "sum_overdue" not in names_of(vitrine, program).values()
    assert_typed(vitrine, program, "struct Account", "--debug-file", right)
    vitrine.run("delete", right.name)
    assert "sum_overdue" not in names_of(vitrine, program).values()


@pytest.mark.parametrize("processor", ["x86_64", "i686"])
def test_a_pdb_says_which_structs_are_passed_by_value(vitrine, toolchain, tmp_path, processor):
    (source := tmp_path / "box.c").write_text(
        """struct point { int x, y; };
        struct crate { int left, top, right; };
        __declspec(noinline) struct crate grow(struct crate box, struct point by) {
            box.right += by.x, box.top -= by.y;
            return box;
        }
        int main(int n) { return grow((struct crate){n, 2, 3}, (struct point){n, 5}).right; }"""
    )
    program = tmp_path / "box.exe"
    output(
        *(
            "clang",
            f"--target={processor}-pc-windows-msvc",
            source,
            "-O1",
            "-w",
            "-g",
            "-gcodeview",
        ),
        *("-nostdlib", "-fuse-ld=lld", "-o", program, "-Wl,/entry:main,/debug"),
    )
    code = code_of(vitrine, program, "grow")
    assert re.search(r"struct crate grow\(struct crate \w+, struct point \w+\)", code), code
