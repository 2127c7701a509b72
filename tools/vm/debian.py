# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Debian's kernels, unpacked in the cache. Installing one would change the user's /boot."""

import lzma
import os
import re
import shutil
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toolchain
from archive import OLD_SUITE, SUITE, Archive
from host import NATIVE, TRIPLETS, Error, cached, program, say
from machine import Kernel

STABLE = Archive()
ARCHIVE = Archive(backports=True)
OLD = Archive(OLD_SUITE)
OLDEST = "6.1"      # the series in OLD
NAME = re.compile(r"(?P<series>newest|\d+\.\d+)(?P<flavour>-rt)?(?:-(?P<arch>arm64))?")


def version_of(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)]


def series_of(release: str) -> str:
    return ".".join(map(str, version_of(release)[:2]))


def _releases(archive: Archive) -> dict[str, str]:
    """The last release of each series, oldest series first, as in {"6.12": "6.12.117+deb13"}."""
    archive.update()
    releases = (name.removeprefix("linux-headers-").removesuffix("-common")
                for name in archive.names("linux-headers-") if name.endswith("-common"))
    return {series_of(release): release for release in sorted(releases, key=version_of)}


def _latest(series: str) -> tuple[Archive, str]:
    """The last release of a series, and where it is.

    Debian removes a release's backports years before the release itself, so they are consulted
    only for a series that the release lacks.
    """
    if series == OLDEST:
        return OLD, _releases(OLD)[series]
    stable = _releases(STABLE)
    if series in stable:
        return STABLE, stable[series]
    try:
        releases = _releases(ARCHIVE)
    except Error as error:
        raise Error(f"{error}\nThe kernel '{series}' could only come from {SUITE}-backports. If "
                    f"the mirror no longer has that suite, use {' or '.join(stable)}, or set "
                    "DEBIAN_MIRROR to a mirror that has it.") from error
    releases["newest"] = max(releases.values(), key=version_of)
    if series not in releases:
        raise Error(f"Debian has no headers for Linux {series}. Choose from: "
                    f"{', '.join([OLDEST, *releases])}.")
    return ARCHIVE, releases[series]


def _unpack(archive: Archive, abi: str, flavour: str, arch: str, root: Path) -> None:
    """Debian splits a kernel differently from one series to the next; take the parts that exist.

    Kbuild's own programs have to run here, whatever the kernel is for.
    """
    release = f"{abi}{flavour}-{arch}"
    parts = {f"linux-{part}-{release}"
             for part in ("base", "binary-unsigned", "modules", "headers")}
    parts |= {f"linux-image-{release}-unsigned", f"linux-headers-{abi}-common",
              f"linux-headers-{abi}-common{flavour}"}
    kbuild = {f"linux-kbuild-{abi}", f"linux-kbuild-{series_of(abi)}"}
    for source, wanted in (archive.for_arch(arch), parts), (archive, kbuild):
        source.update()
        source.unpack(sorted(wanted & source.names("linux-")), root)


def _decompress_module(packed: Path) -> None:
    packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    packed.unlink()


def decompress_image(bzimage: Path, elf: Path) -> None:
    """QEMU boots the ELF image through its PVH entry; the offsets are the x86 boot protocol's."""
    image = bzimage.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    payload = image[start:start + length - 4]       # the last word is the unpacked size
    if payload.startswith(b"\xfd7zXZ"):
        elf.write_bytes(lzma.decompress(payload))
    else:
        subprocess.run([program("zstd"), "-qdo", elf], input=payload, check=True)


def _settle_headers(root: Path, kdir: Path, arch: str) -> None:
    """Have them find their other half in `root`, and build with the toolchain."""
    toolchain.adopt(next(root.glob("usr/lib/linux-kbuild-*")))
    makefile = kdir / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    with open(kdir / ".kernelvariables", "a") as variables:
        variables.write(f"override CROSS_COMPILE = {toolchain.programs(arch)}/{TRIPLETS[arch]}-\n"
                        "override CC = $(CROSS_COMPILE)gcc-14\n"
                        f"override PAHOLE = {toolchain.programs()}/pahole\n")


def _fill_kernel(root: Path, series: str, flavour: str, arch: str) -> None:
    archive, abi = _latest(series)
    release = f"{abi}{flavour}-{arch}"
    say(f"Fetching Linux {release}")
    (root / "usr/lib").mkdir(parents=True)
    (root / "lib").symlink_to("usr/lib")
    _unpack(archive, abi, flavour, arch, root)
    modules = root / "lib/modules" / release

    # In Debian 12 this link is absolute.
    (modules / "build").unlink()
    (modules / "build").symlink_to(f"../../../src/linux-headers-{release}")
    _settle_headers(root, modules / "build", arch)

    # So that no guest has to decompress anything. None of them has a screen or a sound card.
    image = next(root.glob("**/vmlinuz*"))
    if arch == "amd64":
        decompress_image(image, root / "vmlinuz")
    else:
        image.rename(root / "vmlinuz")
        (root / "arch").write_text(arch)
    for unused in "drivers/gpu", "drivers/media", "drivers/net/wireless", "sound":
        shutil.rmtree(modules / "kernel" / unused)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(_decompress_module, list(modules.rglob("*.ko.xz"))))
    subprocess.run([program("depmod"), "-b", root, release], check=True)


def kernel(name: str) -> Path:
    """The directory of a kernel whose name matches NAME, laid out as machine.Kernel expects."""
    series, flavour, arch = NAME.findall(name)[0]
    return cached(f"kernel/{name}",
                  lambda root: _fill_kernel(root, series, flavour, arch or NATIVE))


def _fill_source(root: Path, series: str) -> None:
    archive, release = _latest(series)
    package = f"linux-source-{series_of(release)}"
    say(f"Fetching {package}")
    with tempfile.TemporaryDirectory(dir=root) as unpacked:
        archive.unpack([package], Path(unpacked))
        subprocess.run(["tar", "-C", root, "--strip-components=1", "-xf",
                        f"{unpacked}/usr/src/{package}.tar.xz"], check=True)


def source(series: str) -> Path:
    """A kernel's source tree. It is shared, so build outside it."""
    if series == "newest":
        series = series_of(Kernel(kernel(series)).release)
    return cached(f"source/{series}", lambda root: _fill_source(root, series))
