"""Two hosts in network namespaces, joined by a link with a delay. It needs root and iproute2.

The link is this program, in a third namespace, since not every kernel has netem.
"""

import collections
import contextlib
import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.team import Host, on_core

ADDRESSES = ("10.0.0.1", "10.0.0.2")  # which exist only inside the namespaces
PORT = 2222
ENDS = ("end0", "end1")

# Of <linux/if_ether.h>, <linux/if_packet.h> and <asm/socket.h>.
ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_VNET_HDR = 15  # a frame keeps its unfinished checksum, and stays unsegmented
PACKET_IGNORE_OUTGOING = 23
SO_RCVBUFFORCE = 33
BUFFER_BYTES = 1 << 26
LONGEST_FRAME = 1 << 17


class Frame(NamedTuple):
    due: float
    destination: socket.socket
    content: bytes


@contextlib.contextmanager
def linked_hosts(delay_seconds: float) -> Iterator[list[Host]]:
    """Each frame takes `delay_seconds` to cross, either way."""
    link, *spaces = names = [f"hilbert-{os.getpid()}-{name}" for name in ("link", "a", "b")]
    with contextlib.ExitStack() as stack:
        for name in names:
            _ip("netns", "add", name)
            stack.callback(_ip, "netns", "delete", name)
        hosts = []
        for number, (space, end, address) in enumerate(zip(spaces, ENDS, ADDRESSES, strict=True)):
            _ip("-n", link, "link", "add", end, "type", "veth", "peer", "eth0", "netns", space)
            _ip("-n", link, "link", "set", end, "up")
            _ip("-n", space, "address", "add", f"{address}/24", "dev", "eth0")
            _ip("-n", space, "link", "set", "eth0", "up")
            _ip("-n", space, "link", "set", "lo", "up")
            hosts.append(Host(["ip", "netns", "exec", space, *on_core(number)], address, PORT))
        command = [sys.executable, "-m", __name__, str(delay_seconds)]
        relaying = stack.enter_context(subprocess.Popen(["ip", "netns", "exec", link, *command]))
        stack.callback(relaying.kill)
        yield hosts


def relay(delay_seconds: float) -> None:
    """Passes every frame from each end to the other, late."""
    one, other = map(_opened, ENDS)
    opposite = {one: other, other: one}
    under_way: collections.deque[Frame] = collections.deque()
    while True:
        wait = max(0.0, under_way[0].due - time.monotonic()) if under_way else None
        readable, _, _ = select.select([one, other], [], [], wait)
        for end in readable:
            due = time.monotonic() + delay_seconds
            under_way.append(Frame(due, opposite[end], end.recv(LONGEST_FRAME)))
        while under_way and under_way[0].due <= time.monotonic():
            frame = under_way.popleft()
            frame.destination.send(frame.content)


def _opened(interface: str) -> socket.socket:
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    end.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    end.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
    end.bind((interface, ETH_P_ALL))
    return end


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


if __name__ == "__main__":
    relay(float(sys.argv[1]))
