# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A kernel that the user has built, laid out in the cache as machine.Kernel expects."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from host import CACHE, Error, locked, program

IMAGES = {"x86_64": "arch/x86/boot/bzImage", "arm64": "arch/arm64/boot/Image"}


def is_tree(path: Path) -> bool:
    return (path / "Makefile").exists() and not (path / "vmlinuz").exists()


def _image(tree: Path) -> tuple[str, Path]:
    for arch, image in IMAGES.items():
        if (tree / image).exists() and (tree / "modules.order").exists():
            return arch, tree / image
    raise Error(f"{tree} has no built kernel with modules. Run make there; or if you build with "
                "O=DIR, give that directory.")


def adopt(tree: Path) -> Path:
    """The modules are installed again whenever one of them, or the image, has been rebuilt."""
    arch, image = _image(tree)
    root = CACHE / "kernel" / f"tree-{hashlib.sha256(bytes(tree)).hexdigest()[:12]}"
    modules = [(tree / name).with_suffix(".ko")
               for name in (tree / "modules.order").read_text().split()]
    built = max(file.stat().st_mtime_ns for file in [image, *modules] if file.exists())
    with locked(root.name):
        if (root / "vmlinuz").exists() and (root / "vmlinuz").stat().st_mtime_ns >= built:
            return root
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        (root / "arch").write_text(arch)
        if subprocess.run([program("make"), "-s", "-C", tree, "modules_install",
                           f"INSTALL_MOD_PATH={root}"], stdout=2).returncode:
            raise Error(f"The modules of {tree} could not be installed; see above.")
        shutil.copyfile(image, root / "vmlinuz")
    return root
