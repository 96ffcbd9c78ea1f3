"""The declarations in data/api/, against the headers of glibc and mingw-w64."""

import hashlib
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT
from support.engine import output, probe
from support.toolchain import COMPILERS

UNIX_HEADERS = """assert stddef ctype inttypes dirent dlfcn err errno error execinfo fcntl fnmatch
    getopt glob grp iconv ifaddrs langinfo libgen libintl link locale malloc math netdb poll pthread
    pty pwd regex sched semaphore setjmp shadow signal spawn stdint stdio stdio_ext stdlib string
    strings syslog termios time unistd unwind utime utmp wchar wctype arpa/inet net/if netinet/in
    netinet/tcp sys/auxv sys/epoll sys/eventfd sys/file sys/inotify sys/ioctl sys/mman sys/mount
    sys/prctl sys/ptrace sys/random sys/reboot sys/resource sys/select sys/sendfile sys/shm
    sys/socket sys/stat sys/statfs sys/statvfs sys/syscall sys/sysinfo sys/time sys/types sys/uio
    sys/un sys/utsname sys/wait sys/xattr"""
WINDOWS_HEADERS = """winsock2 ws2tcpip windows winternl assert stddef ctype inttypes direct errno
    fcntl io locale malloc math process setjmp signal stdint stdio stdlib string time wchar wctype
    bcrypt dbghelp iphlpapi lm objbase psapi shellapi shlobj shlwapi tlhelp32 urlmon userenv wincred
    wincrypt windns wininet wtsapi32"""
# winhttp.h defines these as wininet.h does, so it gets other names for them.
CLASHES = ["INTERNET_SCHEME", "HTTP_VERSION_INFO", "URL_COMPONENTS", "URL_COMPONENTSW"]
WINHTTP = "".join(f"#define {name} _{name}\n#define LP{name} _LP{name}\n" for name in CLASHES)
WINHTTP += "#include <winhttp.h>\n"
TARGETS = {
    "elf-x86_64": "elf x86_64 64",
    "elf-x86": "elf x86 32",
    "elf-aarch64": "elf aarch64 64",
    "elf-thumb": "elf arm 32",
    "elf-mipsel": "elf mips 32",
    "pe-x86_64": "pe x86_64 64",
    "pe-x86": "pe x86 32",
}
# glibc leaves most of ptrace's parameters to "...", and inet_ntoa's struct is passed as a number.
DECLARED_OTHERWISE = {"ptrace", "inet_ntoa"}
# The headers call most of their fields "Reserved", and add more at the end.
PARTLY_PUBLIC = {"PEB", "PEB_LDR_DATA", "LDR_DATA_TABLE_ENTRY"}
# What __builtin_classify_type says.
CLASSES = {"integer": 1, "pointer": 5, "float": 8, "struct": 12, "union": 13}


class Headers:
    """Asks a compiler whether claims hold under its system's headers."""

    def __init__(self, target, toolchain):
        self.target, self.toolchain = target, toolchain
        self.declared = probe("probe_declarations", *TARGETS[target].split())
        names = (WINDOWS_HEADERS if target.startswith("pe") else UNIX_HEADERS).split()
        self.includes = "".join(f"#include <{name}.h>\n" for name in names)
        self.includes += WINHTTP if target.startswith("pe") else ""

    def compile(self, text, *flags):
        """What the compiler says. Equal questions are asked once."""
        command = [*COMPILERS[self.target], "-D_GNU_SOURCE", "-D_WIN32_WINNT=0xa00", "-w", *flags]
        command += ["-D__USE_MINGW_ANSI_STDIO=0", "-DPSAPI_VERSION=1", "-fsyntax-only", "-xc", "-"]
        command += ["-fno-diagnostics-show-caret", "-ftrack-macro-expansion=0"]
        source = f'{self.includes}#line 1 "claims"\n{text}'

        def ask(answer):
            done = subprocess.run(command, input=source, capture_output=True, text=True)
            answer.write_text(done.stderr)

        key = hashlib.sha256(repr((command, source)).encode()).hexdigest()[:10]
        return self.toolchain.once(f"headers-{key}", ask).read_text()

    def false_among(self, claims):
        text = "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
        errors = self.compile(f'{text}_Static_assert(0, "");')
        lines = {int(line) for line in re.findall(r"^claims:(\d+):\d+: error", errors, re.M)}
        assert len(claims) + 1 in lines, errors
        return [claim for line, claim in enumerate(claims, 1) if line in lines]

    def prototypes(self):
        """The types of each function's parameters, as text."""
        path = self.toolchain.folder / f"{self.target}.prototypes"
        assert not self.compile("", "-aux-info", path)
        listing = path.read_text()
        found = {}
        for name, rest in re.findall(r"^/\*.*?:NC \*/ .*?(\w+) \((?!\*)(.*)\);$", listing, re.M):
            parameters = re.findall(r"(?:[^,(]|\([^()]*\))+", rest)
            found[name] = [each.strip() for each in parameters if each != "void"]
        return found


@pytest.fixture(scope="module", params=TARGETS)
def headers(request, toolchain):
    return Headers(request.param, toolchain)


def likeness(value, ours):
    """Claims that an expression has a type like ours. We declare some unions as one member."""
    if ours["kind"] == "void":
        return [f"__builtin_types_compatible_p(typeof({value}), void)"]
    claims = [f"sizeof({value}) == {ours['size']}"]
    is_union = f"__builtin_classify_type({value}) == {CLASSES['union']}"
    kind = "float" if ours["spelling"] == "long double" else ours["kind"]
    if kind in CLASSES:
        claims.append(f"__builtin_classify_type({value}) == {CLASSES[kind]} || {is_union}")
    # A compiler chooses the sign of an enum, and of char.
    if ours["kind"] == "integer" and not ours["constants"] and ours["spelling"] != "char":
        number = f"__builtin_choose_expr({is_union}, 0, {value})"
        claims.append(f"((typeof({number}))-1 < 0) == {ours['signed']} || {is_union}")
    if ours["kind"] == "pointer" and ours["target_size"] > 1:
        size = f"sizeof *__builtin_choose_expr({is_union}, (void *)0, {value})"
        claims.append(f"{size} == {ours['target_size']} || {size} == sizeof(void)")
    return claims


def test_constants_have_the_values_of_the_headers(headers):
    constants = headers.declared["constant"]
    claims = [f"(uint32_t)(uintptr_t)({c.name}) == {c.value & 0xFFFFFFFF}" for c in constants]
    assert len(claims) > 300
    assert not (false := headers.false_among(claims)), "\n".join(false)


def test_types_have_the_layouts_of_the_headers(headers):
    claims = []
    for record in headers.declared["typedef"] + headers.declared["tag"]:
        name = record.type["spelling"]
        if name.startswith("enum") or name == "va_list" or not record.type["size"]:
            continue
        if name in PARTLY_PUBLIC:
            public = re.compile(
                "BeingDebugged|Ldr|ProcessParameters|InMemory.*|DllBase|FullDllName"
            )
            fields = [field for field in record.members if public.fullmatch(field["name"])]
            claims += [f"offsetof({name}, {f['name']}) == {f['offset']}" for f in fields]
            continue
        claims += likeness(f"*({name} *)0", record.type)
        for field in record.members if record.type["kind"] == "struct" else []:
            claims.append(f"offsetof({name}, {field['name']}) == {field['offset']}")
            claims += likeness(f"(({name} *)0)->{field['name']}", field["type"])
    assert len(claims) > 500
    assert not (false := headers.false_among(claims)), "\n".join(false)


def test_functions_have_the_prototypes_of_the_headers(headers):
    theirs, claims, missing = headers.prototypes(), [], []
    for function in headers.declared["object"]:
        name = function.name
        if name.startswith("_7___rustc"):  # No header of C has Rust's allocator.
            continue
        if name not in theirs:
            missing.append(name)
            continue
        if name in DECLARED_OTHERWISE:
            continue
        types = [each for each in theirs[name] if each != "..."]
        claims.append(f"{len(types)} == {len(function.members)} /* {name} */")
        claims.append(f"{int('...' in theirs[name])} == {function.variadic} /* {name} */")
        values = [f"*({'va_list' if 'va_list' in t else f'typeof({t})'} *)0" for t in types]
        claims += likeness(f"({name})({', '.join(values)})", function.result)
        for value, parameter in zip(values, function.members, strict=False):
            if "va_list" not in value:  # However it is made, it is passed as a pointer.
                claims += [f"{each} /* {name} */" for each in likeness(value, parameter["type"])]
        if headers.target == "pe-x86":
            claims.append(f"__builtin_has_attribute({name}, stdcall) == {function.pops}")
    assert len(missing) < 0.15 * len(headers.declared["object"]), missing
    assert not (false := headers.false_among(claims)), "\n".join(false)


def test_stdcall_functions_take_the_bytes_that_import_libraries_say():
    """This reaches the functions of ntdll that no header declares."""
    exported = {}
    for library in ("kernel32", "advapi32", "ntdll", "user32"):
        path = output(*COMPILERS["pe-x86"], f"-print-file-name=lib{library}.a").strip()
        exported |= dict(re.findall(rb"__imp__(\w+)@(\d+)\0", Path(path).read_bytes()))
    ours = {
        function.name: sum(max(4, each["type"]["size"]) for each in function.members)
        for function in probe("probe_declarations", "pe", "x86", 32)["object"]
        if function.name.encode() in exported
    }
    assert len(ours) > 500 and "NtWriteVirtualMemory" in ours
    assert ours == {name: int(exported[name.encode()]) for name in ours}


@pytest.mark.parametrize("system", [*TARGETS.values(), "elf powerpc 32", "macho aarch64 64"])
def test_each_function_is_declared_once_with_names_and_a_purpose(system):
    declared = probe("probe_declarations", *system.split())
    names = Counter(each.name for each in declared["object"] + declared["typedef"])
    assert [name for name, count in names.items() if count > 1] == []
    assert len(declared["object"]) > 600
    for function in declared["object"]:
        parameters = [each["name"] for each in function.members]
        assert function.purpose and all(parameters), function.name
        assert len(set(parameters)) == len(parameters), function.name
        if re.search("printf|scanf", function.name):
            assert "format" in parameters, function.name


def test_every_set_of_constants_that_is_asked_for_exists():
    text = "".join(path.read_text() for path in (ROOT / "data/api").iterdir())
    assert set(re.findall(r"@(\w+)", text)) <= set(re.findall(r"enum (\w+) {", text))
