# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Remember the files that have passed, so that a long run can go on where it stopped."""

import hashlib
import os
from pathlib import Path
from typing import Optional

from catalog import TOP, Test
from session import Options

NOT_SOURCE = {".git", ".mypy_cache", "__pycache__", "build"}


def _is_shared(path: Path) -> bool:
    """A test file bears only on itself, and a page of the manual only if tests run its commands."""
    if path.parent == TOP / "docs":
        return path.name == "install.md"
    return path.parent != TOP / "selftests/system" and path != TOP / "README.md"


def _sources() -> str:
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(TOP):
        folders[:] = sorted(set(folders) - NOT_SOURCE)
        for path in sorted(filter(_is_shared, (Path(parent, name) for name in files))):
            digest.update(bytes(path.relative_to(TOP)) + path.read_bytes())
    return digest.hexdigest()


class Ledger:
    """A pass counts for the same sources, kernel and options. Older ones are removed."""

    def __init__(self, folder: Path, options: Options) -> None:
        self._folder = folder
        self._prefix = _sources()[:16]
        self._setting = f"{os.environ['KERNEL']} {options}"
        folder.mkdir(parents=True, exist_ok=True)
        for entry in [*folder.glob("*.passed"), *folder.glob("*.total")]:
            if not entry.name.startswith(self._prefix):
                entry.unlink()

    def _entry(self, test: Test) -> Path:
        key = hashlib.sha256(f"{self._setting} {test.case}".encode()).hexdigest()[:16]
        return self._folder / f"{self._prefix}-{test.name}-{key}.passed"

    def recall(self, test: Test) -> Optional[list[str]]:
        entry = self._entry(test)
        lines = entry.read_text().splitlines() if entry.exists() else []
        return lines[:-1] if lines[-1:] == [f"@{test.digest}"] else None

    def keep(self, test: Test, results: list[str]) -> None:
        """The last line tells a whole entry, and for which version of the file."""
        self._entry(test).write_text("\n".join([*results, f"@{test.digest}\n"]))

    def keep_total(self, names: list[str], passed: int, skipped: int) -> None:
        """For "make test-full" to add up. It includes the files that run after all others."""
        key = hashlib.sha256(f"{self._setting} {names}".encode()).hexdigest()[:16]
        (self._folder / f"{self._prefix}-{key}.total").write_text(f"{passed} {skipped}\n")
