# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Debian's kernel, unpacked in the cache. Installing it would change the user's /boot."""

import lzma
import os
import re
import shutil
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from host import Error, cached, program, say

SERIES = "6.12"
KERNEL = f"debian-{SERIES}"


def unpack(packages: list[str], into: Path) -> None:
    """Download packages, without what they depend on, and unpack them."""
    say(f"Downloading {' '.join(packages)} into {into}")
    with tempfile.TemporaryDirectory(dir=into) as debs:
        fetch = subprocess.run(["apt-get", "-q", "download", *packages], cwd=debs,
                               capture_output=True, text=True)
        if fetch.returncode:
            raise Error(f"{fetch.stderr}The download failed. Run 'apt-get update' and try again.")
        for deb in Path(debs).glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", deb, into], check=True)


def _newest_release() -> str:
    meta = f"linux-image-{SERIES}-amd64"
    if shutil.which("apt-cache"):
        depends = subprocess.run(["apt-cache", "depends", meta], capture_output=True, text=True)
        if match := re.search(r"linux-image-(\d+\.\d+\.\S+)-amd64", depends.stdout):
            return match[1]
    raise Error(f"apt knows no {meta}. On Debian 12, enable bookworm-security and run "
                "'apt-get update'. Elsewhere, give make a KDIR and the VM a --kernel.")


def _decompress_module(packed: Path) -> None:
    packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    packed.unlink()


def _decompress_image(bzimage: Path, elf: Path) -> None:
    """QEMU boots the ELF image through its PVH entry; the offsets are the x86 boot protocol's."""
    image = bzimage.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    payload = image[start:start + length - 4]       # the last word is the unpacked size
    subprocess.run([program("zstd"), "-qdo", elf], input=payload, check=True)


def _fill_kernel(root: Path) -> None:
    abi = _newest_release()
    release = f"{abi}-amd64"
    unpack([f"linux-image-{release}", f"linux-headers-{release}", f"linux-headers-{abi}-common",
            f"linux-kbuild-{abi}"], root)

    headers = root / f"usr/src/linux-headers-{release}"
    (headers / "Makefile").write_text(
        f"include {root}/usr/src/linux-headers-{abi}-common/Makefile\n")
    modules = root / "lib/modules" / release
    (modules / "source").unlink()
    (modules / "build").unlink()
    (modules / "build").symlink_to(headers)

    say("Decompressing the kernel and its modules, so that no guest has to")
    _decompress_image(root / f"boot/vmlinuz-{release}", root / "vmlinuz")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(_decompress_module, list(modules.rglob("*.ko.xz"))))
    subprocess.run([program("depmod"), "-b", root, release], check=True)


def kernel() -> Path:
    """The directory of the stock kernel, laid out as machine.Kernel expects."""
    return cached(KERNEL, _fill_kernel)


def _fill_source(root: Path) -> None:
    with tempfile.TemporaryDirectory(dir=root) as package:
        unpack([f"linux-source-{SERIES}"], Path(package))
        say("Unpacking the kernel's source")
        subprocess.run(["tar", "-C", root, "--strip-components=1", "-xf",
                        f"{package}/usr/src/linux-source-{SERIES}.tar.xz"], check=True)


def source() -> Path:
    """The kernel's source tree. It is shared, so build outside it."""
    return cached(f"linux-source-{SERIES}", _fill_source)
