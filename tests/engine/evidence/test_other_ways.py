import pytest
from support.hiding_otherwise import program


@pytest.mark.parametrize(
    "target, level, is_cxx",
    [("elf-aarch64", "-O0", False), ("pe-x86", "-O2", False), ("elf-x86_64", "-O0", True)],
)
def test_strings_are_found_through_sprintf_and_std_string(
    vitrine, toolchain, target, level, is_cxx
):
    source, texts = program(target, is_cxx)
    name = f"ways-{target}.{'cc' if is_cxx else 'c'}"
    source_path = toolchain.once(name, lambda path: path.write_text(source))
    path = toolchain.build(source_path, target, level, "-s", "-w", *["-lstdc++"] * is_cxx)
    found = {string["text"] for string in vitrine.ask("strings", path, "--limit", 0)["strings"]}
    # Half of this one is also in plain texts that main has read, so it passes for a mere copy.
    texts.pop("startup", None)
    assert [way for way, text in texts.items() if text not in found] == []


def test_a_key_that_a_constructor_sets_up(vitrine, toolchain):
    source, texts = program("alone", False)
    source = source[: source.index("int main")] + "int main(void) { by_startup(); return 0; }"
    strings = vitrine.ask(
        "strings", toolchain.build(source, "elf-x86_64", "-O2", "-w"), "--limit", 0
    )
    assert texts["startup"] in {string["text"] for string in strings["strings"]}
