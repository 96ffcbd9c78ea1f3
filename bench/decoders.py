"""How many styles of .NET string decoder give up their text.

    bench/decoders.py [--roslyn CSC.DLL]

Each style hides one URL in a harmless program that prints it. Mono runs the program to prove that.
A style that is not recovered is `told` if triage has a material gap, and else `silent`.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from proof.decoder_styles import STYLES, URL, source_of

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = [f"-r:/usr/lib/mono/4.5/{name}.dll" for name in ("mscorlib", "System", "System.Core")]


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout


def judge(style: str, compiler: list[object], folder: Path) -> str:
    source, program = folder / f"{style}.cs", folder / f"{style}.exe"
    source.write_text(source_of(style))
    messages = run(*compiler, "-warn:0", "-langversion:7.2", f"-out:{program}", source)
    if run("mono", program).strip() != URL:
        raise SystemExit(f"{style} does not print the URL\n{messages}")
    vitrine = os.environ.get("VITRINE", ROOT / "build/vitrine"), "--home", folder / "store"
    if f'"{URL}"' in run(*vitrine, "decode", program, "--json"):
        return "recovered"
    report = run(*vitrine, "triage", program, "--json")
    return "silent" if json.loads(report)["verdict"] == "benign" else "told"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--roslyn", type=Path, help="csc.dll, for `dotnet` to run")
    parser.add_argument("--keep", type=Path, help="a folder for what is built")
    arguments = parser.parse_args()
    compiler: list[object] = ["mcs"]
    if arguments.roslyn:
        compiler = ["dotnet", arguments.roslyn, "-nologo", "-nostdlib", *LIBRARIES]
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        outcomes = {style: judge(style, compiler, folder) for style in STYLES}
    for outcome in ("recovered", "told", "silent"):
        styles = [style for style in STYLES if outcomes[style] == outcome]
        print(outcome, len(styles), *styles)


if __name__ == "__main__":
    main()
