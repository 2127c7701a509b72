# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A job puts one kind of traffic on a link, and gives samples: figures by name."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

from links import Link, Path

Sample = dict[str, float]

_ports = itertools.count(20100)


def fresh_port() -> int:
    return next(_ports)


@dataclass(frozen=True, kw_only=True)
class Job:
    """Jobs compare by value, so rows that need the same job share its runs."""

    path: Path = Path()
    seconds: float = 1.0

    # A job that is slow to set up takes all its samples in one run.
    batched: ClassVar[bool] = False

    def run(self, link: Link, samples: int) -> list[Sample]:
        raise NotImplementedError
