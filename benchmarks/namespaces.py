"""A small network of Linux namespaces with no route out: a hub, and machines on capped links to it."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from benchmarks import BenchmarkError
from benchmarks.install import need_program

_SUBNET = "10.77.0"
HUB_ADDRESS = f"{_SUBNET}.1"
SITE_SUBNET = "10.77.1"  # all of these addresses are the hub's too


@dataclass(frozen=True)
class Machine:
    namespace: str
    address: str

    def command(self, words: Sequence[str]) -> list[str]:
        return [need_program("ip", "iproute2"), "netns", "exec", self.namespace, *words]


@contextmanager
def network(machines: int, megabits: int | None) -> Iterator[tuple[Machine, list[Machine]]]:
    """Yield the hub and the others. Each link carries `megabits` a second each way, or all that it can."""
    if sys.platform != "linux" or os.geteuid() != 0:
        raise BenchmarkError("network namespaces need Linux and root")
    with ExitStack() as stack:
        hub = stack.enter_context(_machine("hub", HUB_ADDRESS))
        _run("ip", hub, "link add name bridge0 type bridge")
        _bring_up(hub, "bridge0")
        _run("ip", hub, f"address add {SITE_SUBNET}.1/24 dev lo")
        others = []
        for number in range(machines):
            machine = stack.enter_context(_machine(str(number), f"{_SUBNET}.{10 + number}"))
            port = f"port{number}"
            _run("ip", hub, f"link add name {port} type veth peer name eth0 netns {machine.namespace}")
            _run("ip", hub, f"link set dev {port} master bridge0 up")
            _bring_up(machine, "eth0")
            _run("ip", machine, f"route add {SITE_SUBNET}.0/24 via {HUB_ADDRESS}")
            for end, device in ((hub, port), (machine, "eth0")) if megabits else ():
                _run(
                    "tc", end, f"qdisc add dev {device} root tbf rate {megabits}mbit burst 128k latency 50ms"
                )
            others.append(machine)
        yield hub, others


@contextmanager
def _machine(name: str, address: str) -> Iterator[Machine]:
    machine = Machine(f"benchmark-{os.getpid()}-{name}", address)
    _run("ip", None, f"netns add {machine.namespace}")
    try:
        _run("ip", machine, "link set dev lo up")
        yield machine
    finally:
        _run("ip", None, f"netns delete {machine.namespace}")


def _bring_up(machine: Machine, device: str) -> None:
    _run("ip", machine, f"address add {machine.address}/24 dev {device}")
    _run("ip", machine, f"link set dev {device} up")


def _run(program: str, machine: Machine | None, words: str) -> None:
    place = ["-n", machine.namespace] if machine else []
    command = [need_program(program, "iproute2"), *place, *words.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise BenchmarkError(f"`{program} {words}` failed: {result.stderr.strip()}")
