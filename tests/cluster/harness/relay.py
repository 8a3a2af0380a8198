"""A local TCP relay whose connections a test can cut or slow down."""

import contextlib
import select
import socket
import socketserver
import threading
import time

THROTTLE_SECONDS = 0.1


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream, ipv6=False, host=None):
        self.address_family = socket.AF_INET6 if ipv6 else socket.AF_INET
        super().__init__((host or ("::1" if ipv6 else "127.0.0.1"), 0), None)
        self.port = self.server_address[1]
        self._upstream = upstream
        self._clients = []
        self.refusing = False
        self.upload_rate = None  # In bytes a second, for each connection.
        self.uploaded = 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, request, client_address):
        self._clients.append(request)
        with contextlib.suppress(OSError), socket.create_connection(self._upstream) as server:
            for end in request, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # What a client had sent before a cut is not passed on after it.
            while not self.refusing and request in self._clients:
                source = select.select([server, request], [], [])[0][0]
                rate = source is request and self.upload_rate
                if not (data := source.recv(int(rate * THROTTLE_SECONDS) if rate else 65536)):
                    return
                (server if source is request else request).sendall(data)
                if source is request:
                    self.uploaded += len(data)
                if rate:
                    time.sleep(len(data) / rate)

    def cut(self):
        while self._clients:
            with contextlib.suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.shutdown()
        self.cut()
        self.server_close()
