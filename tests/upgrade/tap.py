"""Listens on the private cluster's own network, so that reports are recorded with no change to pod or controller."""

import collections
import re
import socket
import struct
import threading

from harness import network

ALL, IPV4 = socket.htons(3), 0x0800
REPORT_PORT = 8081


class ReportTap:
    """Hears what reaches node1, for the length of a `with` block."""

    def __init__(self, cluster):
        self._socket = network.beside(cluster.pid, socket.socket, socket.AF_PACKET, socket.SOCK_DGRAM, ALL)
        self._socket.settimeout(0.2)
        # A packet is seen on each interface that it crosses, so segments are kept by their sequence number.
        self._segments = collections.defaultdict(dict)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._listen)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self._socket.close()

    def _listen(self):
        while not self._done.is_set():
            try:
                packet, (_, protocol, *_) = self._socket.recvfrom(1 << 17)
            except TimeoutError:
                continue
            if protocol != IPV4 or packet[9] != socket.IPPROTO_TCP:
                continue
            segment = packet[(packet[0] & 15) * 4 :]
            source_port, port, sequence = struct.unpack_from("!HHI", segment)
            if port == REPORT_PORT and (data := segment[(segment[12] >> 4) * 4 :]):
                self._segments[socket.inet_ntoa(packet[12:16]), source_port][sequence] = data

    def bodies(self):
        """Returns (the sender's IP, body) of each whole request, oldest first. Headers hold tokens, and are dropped."""
        found = []
        for (sender, _), segments in self._segments.items():
            head, _, body = b"".join(data for _, data in sorted(segments.items())).partition(b"\r\n\r\n")
            length = re.search(rb"Content-Length: (\d+)", head)
            if length and int(length[1]) == len(body):
                found.append((sender, body.decode()))
        return found
