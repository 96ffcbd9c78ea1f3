#!/usr/bin/env python3
"""Prints data/com.tsv: the GUIDs of COM's classes and interfaces, and the methods of those that
analysts meet. The facts come from the headers of mingw-w64, whose compiler must be installed."""

import re
import subprocess
import sys
from pathlib import Path

COMPILER = ["x86_64-w64-mingw32-gcc", "-w", "-xc", "-"]
HEADERS = """windows initguid objbase ocidl shlobj shobjidl exdisp shldisp intshcut wbemcli
    taskschd mstask bits netfw netlistmgr activscp urlmon msxml dshow mmdeviceapi
    audioclient wuapi iads"""
# With their bases.
INTERFACES = """IDispatch IClassFactory IStream IStorage IMoniker IBindCtx IEnumMoniker
    IEnumVARIANT IEnumUnknown IEnumString IRunningObjectTable IMalloc IPersistFile
    IPersistStream IPropertyBag IDataObject IOleObject IOleWindow IConnectionPoint
    IConnectionPointContainer IErrorInfo IServiceProvider ITypeInfo ITypeLib
    IClientSecurity IGlobalInterfaceTable IObjectWithSite IShellLinkA IShellLinkW
    IShellLinkDataList IShellFolder IShellItem2 IShellItemArray IEnumIDList IShellView
    IShellBrowser IShellWindows IShellDispatch2 IShellFolderViewDual IFileOperation
    IFileOpenDialog IFileSaveDialog IPropertyStore IContextMenu ITaskbarList3
    IKnownFolder IKnownFolderManager IApplicationActivationManager IAttachmentExecute
    Folder FolderItem FolderItems IWebBrowser2 IWbemLocator IWbemServices
    IWbemClassObject IEnumWbemClassObject IWbemContext IWbemCallResult IWbemObjectSink
    IWbemQualifierSet IUnsecuredApartment ITaskService ITaskFolder
    ITaskFolderCollection ITaskDefinition IRegisteredTask IRunningTask
    IRegisteredTaskCollection IRegistrationInfo IPrincipal ITaskSettings IIdleSettings
    ITriggerCollection ITimeTrigger IDailyTrigger IRepetitionPattern IActionCollection
    IExecAction ITaskScheduler ITask ITaskTrigger IBackgroundCopyManager
    IBackgroundCopyJob2 IBackgroundCopyFile IBackgroundCopyError
    IEnumBackgroundCopyJobs IEnumBackgroundCopyFiles INetFwPolicy2 INetFwRules
    INetFwRule INetFwMgr INetFwPolicy INetFwProfile INetFwOpenPort INetFwOpenPorts
    INetFwAuthorizedApplication INetFwAuthorizedApplications INetworkListManager
    IActiveScript IBindStatusCallback ICreateDevEnum IGraphBuilder
    ICaptureGraphBuilder2 IBaseFilter IMediaControl IMMDeviceEnumerator IMMDevice
    IAudioClient IAudioCaptureClient IUpdateSession IUpdateSearcher"""
# What __builtin_classify_type gives.
POINTER, FLOAT, STRUCT, UNION = 5, 8, 12, 13
GUID_POINTERS = re.compile(r"^(IID|CLSID|GUID) \*$")
ALIASES = {"LPCOLESTR": "LPCWSTR", "LPOLESTR": "LPWSTR", "WINBOOL": "BOOL", "OLECHAR": "WCHAR"}
Method = tuple[str, str, list[tuple[str, str]]]


def compile_with(source: str, *flags: str) -> str:
    done = subprocess.run([*COMPILER, *flags], input=source, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def read_guids(text: str) -> dict[str, str]:
    guids = {}
    found = re.findall(r"\b((?:IID|CLSID)_\w+) = \{([^;]*)\};", text)
    # Some are defined only where initguid.h comes too late, or for C++.
    for header in sorted({*re.findall(r'^# \d+ "(/[^"]+\.h)"', text, re.M)}):
        stated = re.findall(r"__CRT_UUID_DECL\((I\w+),([^)]*)\)", Path(header).read_text("latin-1"))
        found += [(f"IID_{name}", values) for name, values in stated]
    for name, values in found:
        numbers = [int(each, 0) for each in re.findall(r"\b(0x[0-9a-f]+|\d+)", values, re.I)]
        if len(numbers) == 11 and any(numbers):
            tail = bytes(numbers[3:]).hex()
            guids[name] = "{:08x}-{:04x}-{:04x}-".format(*numbers) + f"{tail[:4]}-{tail[4:]}"
    return guids


def read_parameter(text: str) -> tuple[str, str]:
    text = re.sub(r"\b(const|volatile|enum|struct)\b", "", text)
    stars = text.count("*") + text.count("[")
    words = re.findall(r"\w+", re.sub(r"\[.*", "", text))
    if "(" in text:
        return "void *", "callback"
    return " ".join([*(words[:-1] or words), "*" * stars]).strip(), words[-1]


def read_tables(text: str) -> dict[str, list[Method]]:
    tables = {}
    for name, body in re.findall(r"typedef struct (\w+)Vtbl \{(.*?)\} \1Vtbl;", text, re.S):
        body = re.sub(r"__attribute__\(\(.*?\)\)", "", " ".join(body.split()))
        tables[name] = [
            (read_parameter(f"{result} x")[0], method, [*map(read_parameter, split(rest)[1:])])
            for result, method, rest in re.findall(
                r"([\w *]+?) ?\( ?\* ?(\w+) ?\) ?\((.*?)\);", body
            )
        ]
    return tables


def split(parameters: str) -> list[str]:
    return re.sub(r"\([^()]*\)", "(", parameters).split(",")


def base_of(name: str, tables: dict[str, list[Method]]) -> str:
    """The longest other table that this one starts with."""
    own = tables[name]
    bases = [
        other
        for other, methods in tables.items()
        if len(methods) < len(own)
        and all(a[1:] == b[1:] for a, b in zip(methods, own, strict=False))
    ]
    return max(bases, key=lambda other: len(tables[other]), default="IUnknown" * (len(own) > 3))


def plain_types(source: str, names: list[str]) -> dict[str, str]:
    """Each typedef as a type that needs no declaration; "" for a struct."""
    values = ", ".join(f"__builtin_classify_type(*({n} *)0), sizeof({n})" for n in names)
    listing = compile_with(f"{source}\nint facts[] = {{{values}}};", "-S", "-o-")
    numbers = [*map(int, re.findall(r"\.long\s+(\d+)", listing.split("\nfacts:")[1]))]
    plain = {}
    for name, kind, size in zip(names, numbers[::2], numbers[1::2], strict=False):
        is_word = size == 8 and re.search("_PTR|PARAM|SIZE_T|LRESULT", name)
        plain[name] = (
            "PVOID" if kind == POINTER
            else ("double" if size == 8 else "float") if kind == FLOAT
            else "" if kind in (STRUCT, UNION) and size > 8
            else "size_t" if is_word
            else {1: "char", 2: "short", 4: "int", 8: "int64_t"}[size]
        )  # fmt: skip
    return plain


def main() -> None:
    source = "".join(f"#include <{header}.h>\n" for header in HEADERS.split())
    guids = read_guids(compile_with(source, "-E"))
    text = compile_with(source, "-E", "-P")
    # windows.h renames methods that are called as its functions are: GetObject becomes GetObjectA.
    renamed = re.findall(r"#define (\w+) __MINGW_NAME_AW\(", compile_with(source, "-E", "-dM"))
    macros = {f"{name}A": name for name in renamed}
    tables = read_tables(re.sub(r"(?<=\*)\w+A(?=\)\()", lambda m: macros.get(m[0], m[0]), text))
    tables = {name: methods for name, methods in tables.items() if f"IID_{name}" in guids}
    if missing := [name for name in INTERFACES.split() if name not in tables]:
        print("The headers lack", *missing, file=sys.stderr)
    bases, pending = {}, [name for name in INTERFACES.split() if name in tables]
    while pending:
        name = pending.pop()
        bases[name] = base_of(name, tables)
        pending += [bases[name]] if bases[name] and bases[name] not in bases else []
    declared = Path(__file__).parents[1].joinpath("data/api/windows-types.api").read_text()
    known = {*bases, "void", "int", "VARIANT"}
    known |= {*re.findall(r"(\w+)[,;]", " ".join(re.findall(r"^typedef [^{]*?;", declared, re.M)))}
    used = {
        kind.rstrip(" *")
        for name in bases
        for result, _, parameters in tables[name]
        for kind in (result, *(kind for kind, _ in parameters))
    }
    by_value = {kind for name in bases for m in tables[name] for kind, _ in m[2] if "*" not in kind}
    scalars = [n for n in sorted(used - known) if n in by_value or re.fullmatch(r"[A-Z_]+", n)]
    plain = plain_types(source, [n for n in scalars if n in by_value or f"}} {n};" not in text])

    def spelled(kind: str) -> str:
        if GUID_POINTERS.match(kind):
            return "GUID *"
        name = kind.rstrip(" *")
        own = ALIASES.get(name) or (name if name in known else plain.get(name, ""))
        stars = "*" * kind.count("*")
        return f"{own or 'void'} {stars}" if own or stars else ""

    print(
        "# Made by scripts/com_data.py. A name and a GUID; for some interfaces, also the base and"
    )
    print("# the methods after its own. A method that takes a struct by value has only its name.")
    for name, guid in sorted(guids.items()):
        interface, cells = name.removeprefix("IID_"), [name, guid.upper()]
        if interface in bases:
            methods = []
            for result, method, parameters in tables[interface][
                len(tables.get(bases[interface], [])) :
            ]:
                kinds = [spelled(kind) for kind, _ in parameters]
                rest = ",".join(
                    kind + each[1] for kind, each in zip(kinds, parameters, strict=True)
                )
                methods.append(f"{spelled(result)}{method}({rest})" if all(kinds) else method)
            cells += [bases[interface] or "-", ";".join(methods)]
        print(*cells, sep="\t")


if __name__ == "__main__":
    main()
