# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Debian's packages, unpacked and not installed.

The host's sources and its dpkg never change, no maintainer script runs, and nothing needs root.
"""

import getpass
import os
import subprocess
import tempfile
from pathlib import Path

import children
from host import CACHE, NATIVE, Error, locked, program, say

# Its backports have the newest kernel. The host may be any release, or another distribution.
SUITE = "trixie"
# It has the oldest kernel.
OLD_SUITE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror() -> str:
    """The one that the host's apt uses, unless DEBIAN_MIRROR names another."""
    named = os.environ.get("DEBIAN_MIRROR", "").split() or subprocess.check_output(
        [program("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Label: Debian"],
        text=True).split()
    if not named:
        raise Error("The guest's kernel comes from Debian, and this machine's apt knows no Debian "
                    "mirror. Run 'apt-get update', or set DEBIAN_MIRROR to a mirror's URL.")
    return named[0]


def _network_settings() -> str:
    """How the host's apt reaches a mirror, such as its proxy. Not what it fetches from there."""
    lines = subprocess.check_output([program("apt-config"), "dump", "--no-empty", "Acquire"],
                                    text=True).splitlines(keepends=True)
    return "".join(line for line in lines
                   if not line.startswith(("Acquire::IndexTargets", "Acquire::Languages")))


def _extract(deb: Path, into: Path) -> None:
    """Run by root, "dpkg-deb -x" would make setuid programs, and fail in a user namespace."""
    with subprocess.Popen([program("dpkg-deb"), "--fsys-tarfile", deb],
                          stdout=subprocess.PIPE) as reader:
        subprocess.run(["tar", "-x", "--no-same-owner", "--no-same-permissions",
                        "--keep-directory-symlink", "-C", into],
                       stdin=reader.stdout, umask=0o022, check=True)
    if reader.returncode:
        raise Error(f"{deb.name} could not be unpacked, for the reason above. Try again.")


class Apt:
    """The host's, for programs that are to run on the host's libraries."""

    def _environment(self) -> dict[str, str]:
        return dict(os.environ)

    def _apt(self, tool: str, *arguments: str, cwd: str = "/") -> str:
        result = subprocess.run([program(tool), "-q", *arguments], cwd=cwd, env=self._environment(),
                                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                preexec_fn=children.dying_with_us())
        if result.returncode:
            raise Error(f"{result.stderr}'{tool} {' '.join(arguments)}' failed. Check the network, "
                        "run 'apt-get update', and try again.")
        return result.stdout

    def names(self, prefix: str) -> set[str]:
        return set(self._apt("apt-cache", "pkgnames", prefix).split())

    def with_dependencies(self, packages: list[str]) -> list[str]:
        """What installing them would bring."""
        plan = self._apt("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
        return [line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")]

    def unpack(self, packages: list[str], into: Path) -> None:
        with tempfile.TemporaryDirectory(dir=into) as debs:
            self._apt("apt-get", "download", *packages, cwd=debs)
            for deb in Path(debs).glob("*.deb"):
                _extract(deb, into)

    def unpack_with_libraries(self, packages: list[str], into: Path) -> None:
        """Libraries change their names from one release to the next, so apt is asked for them."""
        say(f"Fetching {' '.join(packages)}")
        libraries = [name for name in self.with_dependencies(packages) if name.startswith("lib")]
        self.unpack(packages + libraries, into)


class Archive(Apt):
    """A release of Debian, through an apt with a state and a configuration of its own.

    The host's configuration is about the host's release. Its default release would not exist here,
    and its hooks would act on the host's own caches.
    """

    def __init__(self, suite: str = SUITE, backports: bool = False, arch: str = NATIVE) -> None:
        self._arch = arch
        self._suites = [suite] + [f"{suite}-backports"] * backports
        self._state = CACHE / "apt" / (self._suites[-1] + f"-{arch}" * (arch != NATIVE))

    def for_arch(self, arch: str) -> "Archive":
        return Archive(self._suites[0], len(self._suites) > 1, arch)

    def _environment(self) -> dict[str, str]:
        return {**os.environ, "APT_CONFIG": str(self._state / "apt.conf")}

    def update(self) -> None:
        state = self._state
        settings = {
            "APT::Architecture": self._arch, "APT::Architectures": self._arch,
            "APT::Sandbox::User": getpass.getuser(), "Debug::NoLocking": "true",
            "APT::Update::Error-Mode": "any", "Acquire::Languages": "none",
            "Dir::State": state, "Dir::State::status": state / "status", "Dir::Cache": state,
            "Dir::Etc::Main": "/dev/null", "Dir::Etc::Parts": state / "none",
            "Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": state / "none",
            "Dir::Etc::Preferences": "/dev/null", "Dir::Etc::PreferencesParts": state / "none",
        }
        with locked(f"apt-{state.name}"):
            for directory in "lists/partial", "archives/partial", "none":
                (state / directory).mkdir(parents=True, exist_ok=True)
            (state / "status").touch()
            (state / "sources.list").write_text("".join(
                f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n" for suite in self._suites))
            # Other processes may be reading the old file. A proxy's URL can hold a password.
            draft = state / "apt.conf.new"
            draft.touch(mode=0o600)
            draft.write_text(_network_settings() +
                             "".join(f'{name} "{value}";\n' for name, value in settings.items()))
            draft.replace(state / "apt.conf")
            self._apt("apt-get", "update")
