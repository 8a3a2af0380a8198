"""A local TCP relay whose connections a test can cut."""

import contextlib
import select
import socket
import socketserver
import threading


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream, ipv6=False):
        self.address_family = socket.AF_INET6 if ipv6 else socket.AF_INET
        super().__init__(("::1" if ipv6 else "127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self._upstream = upstream
        self._clients = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, request, client_address):
        self._clients.append(request)
        with contextlib.suppress(OSError), socket.create_connection(self._upstream) as server:
            while True:
                source = select.select([request, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (server if source is request else request).sendall(data)

    def cut(self):
        while self._clients:
            with contextlib.suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.shutdown()
        self.cut()
        self.server_close()
