"""The same few files in each kind of container, made by its makers' own tool."""

from support.bundles import NOISE, NOTE, made_in_folder

FILES = {"note.txt": NOTE, "deep/er/noise.bin": NOISE + bytes(300_000) + NOTE, "café.txt": NOTE * 9}
LIST = "cd files && find * -type f | sort"
SPEC = """Name: toy\nVersion: 1\nRelease: 1\nSummary: toy\nLicense: MIT\nBuildArch: noarch
%description\ntoy\n%install\nmkdir -p %{buildroot}\ncp -r %{from}/files %{buildroot}\n%files\n/files
"""
CONTAINERS = {
    "a.7z": "7z a -bso0 a.7z ./files/*",
    "bzip2.zip": "7z a -bso0 -mm=bzip2 bzip2.zip ./files/*",
    "a.cab": f"{LIST} | xargs gcab -cz ../a.cab",
    "a.iso": "genisoimage -quiet -input-charset utf-8 -J -o a.iso files",
    "a.cpio": f"{LIST} | cpio --quiet -o -H newc > ../a.cpio",
    "a.rpm": 'rpmbuild --quiet -bb -D "_topdir $PWD" -D "from $PWD" toy.spec && mv RPMS/*/* a.rpm',
} | {
    f"{codec}.sq": f"mksquashfs files {codec}.sq -quiet -no-progress -b 32K -comp {codec}"
    for codec in ["gzip", "xz", "zstd", "lz4", "lzma"]
}

PACKAGE = """<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="toy" Language="1033" Version="1.0" Manufacturer="toy"
  UpgradeCode="12345678-1234-1234-1234-123456789012">
<Package/><Media Id="1" Cabinet="a.cab" EmbedCab="yes"/>
<Directory Id="TARGETDIR" Name="SourceDir"><Component Id="c" Guid="*">
<File Id="f" Name="the note.txt" Source="note"/><File Id="g" Name="noise.bin" Source="noise"/>
</Component></Directory><Feature Id="all"><ComponentRef Id="c"/></Feature>
<Binary Id="Helper" SourceFile="helper"/>
<CustomAction Id="Call" BinaryKey="Helper" DllEntry="Start"/>
<CustomAction Id="Go" Property="Shell" ExeCommand="--from https://setup.example.invalid/"/>
<InstallExecuteSequence><Custom Action="Go" After="InstallFiles"/></InstallExecuteSequence>
</Product></Wix>"""


def container(toolchain, name, contents=FILES):
    files = {f"files/{path}": data for path, data in contents.items()} | {"toy.spec": SPEC}
    command = "env", "LC_ALL=C.UTF-8", "sh", "-c", CONTAINERS[name]
    return (
        made_in_folder(toolchain, f"{len(files)}-in-{name}", files, lambda run, _: run(*command))
        / name
    )


def installer(toolchain):
    files = {"a.wxs": PACKAGE, "note": NOTE, "noise": NOISE, "helper": NOTE * 3}
    return made_in_folder(toolchain, "msi", files, lambda run, _: run("wixl", "a.wxs")) / "a.msi"
