# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Lead the hosts of tcroce-lab through one command, and notice if they get stuck."""

import select
import time
from typing import Callable, Optional

from host import Error, say
from lab_faults import USAGE, Faults
from lab_host import Host
from lab_keep import Timeline
from lab_streams import Streams
from lab_switch import Switch

BOOT_S = 120        # for each host
GRACE_S = 60        # for a guest to report a timeout itself
SILENCE_S = 60      # between two reports of a guest that is finishing


class Run:
    """The command runs on the first host."""

    def __init__(self, hosts: list[Host], switch: Switch, streams: Streams,
                 timeout_s: Optional[float]) -> None:
        self.hosts = hosts
        self.switch = switch
        self.streams = streams
        self.timeout_s = timeout_s
        self.timeline = Timeline()
        self.late = False
        self.died = False       # a QEMU or a virtiofsd has ended
        self.errors_found = 0   # by "tcroce check"
        self._faults = Faults(hosts, switch)
        self._unanswered: list[tuple[Host, str, Host, float]] = []  # who, call, for whom, until

    @property
    def live_hosts(self) -> list[Host]:
        return [host for host in self.hosts if host.state != "off"]

    def _answer(self, caller: Host, call: str, status: int, text: str = "") -> None:
        caller.requests.order(f"{call} {status} " + text.replace("\\", "\\\\").replace("\n", "\\n"))

    def _serve_request(self, caller: Host, call: str, *words: str) -> None:
        if {"help", "-h", "--help"} & set(words):
            return self._answer(caller, call, 0, USAGE)
        try:
            booting = self._faults.carry_out(list(words))
        except Error as error:
            return self._answer(caller, call, 2, f"lab: {error}")
        self.timeline.add(f"{caller.name}: lab {' '.join(words)}")
        if booting:
            self._unanswered.append((caller, call, booting, time.monotonic() + BOOT_S))
        else:
            self._answer(caller, call, 0)

    def _answer_starts(self) -> None:
        for waiting in self._unanswered[:]:
            caller, call, host, deadline = waiting
            if host.reported("ready"):
                self.timeline.add(f"{host.name} is ready")
                self._answer(caller, call, 0)
            elif host.state == "off" or time.monotonic() > deadline:
                self._answer(caller, call, 1, f"lab: {host.name} crashed or hung while it booted.")
            else:
                continue
            self._unanswered.remove(waiting)

    def _pass_on_findings(self, host: Host) -> None:
        while host.reported("check"):
            line = host.reported("check").pop(0)
            if line.startswith("tcroce check: error "):
                self.errors_found += 1
                self.timeline.add(f"{host.name}: {line}")
            say(f"{host.name}: {line}" if len(self.hosts) > 1 else line)

    def _follow_ending(self, host: Host) -> None:
        """Any host but the first may reboot, or switch itself off."""
        reason = host.why_it_ended()
        self.timeline.add(f"{host.name} stopped: {reason}")
        if host.number == 1 or not host.reported("ready") or not reason.startswith("guest-"):
            self.died = True
        elif reason == "guest-reset":
            host.start()

    def _attend(self) -> None:
        controls = [control for host in self.hosts for control in (host.control, host.requests)]
        for control in select.select(controls, [], [], 0.02)[0]:
            control.receive()
        for host in self.hosts:
            self._pass_on_findings(host)
            while requests := host.requests.reports["lab"]:
                self._serve_request(host, *requests.pop(0).split("\x1f")[:-1])
            if host.has_ended():
                self._follow_ending(host)
        self._answer_starts()

    def _await(self, condition: Callable[[], bool], give_up: Callable[[], bool]) -> bool:
        """Also gives up if a host dies, or if the command's output cannot be delivered."""
        while not condition():
            if self.died or self.streams.failure or self.hosts[0].reported("cut") or give_up():
                return False
            self._attend()
        return True

    def _all_reported(self, word: str) -> bool:
        return not self.died and all(host.reported(word) for host in self.live_hosts)

    def boot(self, patient: bool) -> bool:
        deadline = time.monotonic() + max(BOOT_S * len(self.hosts), self.timeout_s or 0)
        for host in self.hosts:
            host.start()
        return self._await(lambda: self._all_reported("ready"),
                           lambda: not patient and time.monotonic() > deadline)

    def _finish_hosts(self) -> bool:
        failed = self.streams.status and not self.hosts[0].boots[0].terminal
        self.timeline.add(f"the command ended with status {self.streams.status}")
        for host in self.live_hosts:
            if host.state == "paused":
                host.pause(False)
            host.control.order("finish examine" if failed else "finish")
        return self._await(lambda: self._all_reported("finished"),
                           lambda: any(host.control.silent_s() > SILENCE_S for host in
                                       self.live_hosts if not host.reported("finished")))

    def execute(self) -> None:
        """Without a timeout, the reader of the output may take as long as it likes."""
        deadline = time.monotonic() + self.timeout_s + GRACE_S if self.timeout_s else float("inf")

        def overdue() -> bool:
            self.late = time.monotonic() > deadline
            return self.late

        self.streams.start(with_input=not self.hosts[0].boots[0].terminal)
        self.timeline.add("the command began")
        self.hosts[0].control.order("start")
        if self._await(lambda: self.streams.status is not None, overdue) and self._finish_hosts():
            deadline = max(deadline, time.monotonic() + GRACE_S)
            self._await(lambda: self.streams.drained, overdue)
        self.late |= bool(self.hosts[0].reported("late"))
