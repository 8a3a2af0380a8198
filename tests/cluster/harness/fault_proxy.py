"""A loopback proxy before the API server, which refuses, stalls and cuts what passes through it."""

import asyncio
import collections
import contextlib
import random
import re
import ssl
import threading

import yaml

# Of each request, or of each piece of a watch. The last two strike after the server has carried the request out.
RATES = {"429": 0.02, "500": 0.02, "cut": 0.01, "stall": 0.01, "500 afterwards": 0.01, "cut afterwards": 0.01}
WATCH_RATES = {"watch cut": 0.003, "watch stall": 0.002}
# Longer than the controller waits for anything.
DEAD_SECONDS = 40


class FaultProxy:
    """Set `faulty` to let faults happen. While `dark`, nothing gets through."""

    def __init__(self, cluster, folder, seed):
        self.faulty = self.dark = False
        self.faults = collections.Counter()
        self._random = random.Random(seed)
        self._writers = set()
        self._upstream = cluster.state / "api.sock"
        self._client_tls = ssl.create_default_context(cafile=cluster.state / "ca.crt")
        self._client_tls.load_cert_chain(cluster.state / "admin.crt", cluster.state / "admin.key")
        server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server_tls.load_cert_chain(cluster.state / "server.crt", cluster.state / "server.key")
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=server_tls))

        config = yaml.safe_load(cluster.kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self.kubeconfig = folder / "proxy.kubeconfig"
        self.kubeconfig.write_text(yaml.safe_dump(config))

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self):
        self._server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def cut_all(self):
        self._loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in self._writers])

    def _draw(self, rates):
        fault = next((name for name, rate in rates.items() if self.faulty and self._random.random() < rate), None)
        self.faults[fault] += 1
        return fault

    async def _serve(self, reader, writer):
        self._writers.add(writer)
        with (
            contextlib.suppress(OSError, EOFError, asyncio.CancelledError),
            contextlib.ExitStack() as cleanup,
        ):
            cleanup.callback(self._writers.remove, writer)
            cleanup.callback(writer.transport.abort)
            server = await asyncio.open_unix_connection(
                self._upstream, ssl=self._client_tls, server_hostname="127.0.0.1"
            )
            cleanup.callback(server[1].transport.abort)
            while await self._exchange(reader, writer, *server):
                pass

    async def _exchange(self, reader, writer, from_server, to_server):
        """Returns whether the connection lives on."""
        request = b"".join([piece async for piece in message(reader)])
        fault = self._draw(RATES)
        if fault == "stall":
            await asyncio.sleep(self._random.uniform(0, 3))
        # The write of a controller that has died meanwhile would reach the server later than any real one could.
        if self.dark or fault == "cut" or reader.at_eof() or writer.is_closing():
            return False
        if fault in ("429", "500"):
            writer.write(refusal(fault))
            return True
        to_server.write(request)
        if b"watch=true" in request.partition(b"\r\n")[0]:
            return await self._pass_watch(from_server, writer)
        answer = b"".join([piece async for piece in message(from_server)])
        if fault == "cut afterwards":
            writer.write(answer[: self._random.randrange(len(answer))])
            return False
        writer.write(refusal("500") if fault == "500 afterwards" else answer)
        return True

    async def _pass_watch(self, from_server, writer):
        async for piece in message(from_server):
            fault = self._draw(WATCH_RATES)
            if fault == "watch stall":
                await asyncio.sleep(self._random.choice([1, 3, 8, DEAD_SECONDS]))
            if fault == "watch cut" or writer.is_closing():
                writer.write(piece[: len(piece) // 2])
                return False
            writer.write(piece)
        return True


def refusal(status):
    return f"HTTP/1.1 {status} Refused\r\nRetry-After: 1\r\nContent-Length: 2\r\n\r\n{{}}".encode()


async def message(reader):
    """Yields an HTTP request or answer as it is: its head, then its body or each chunk."""
    yield (head := await reader.readuntil(b"\r\n\r\n"))
    if length := re.search(rb"(?i)\r\ncontent-length: *(\d+)", head):
        yield await reader.readexactly(int(length[1]))
    size = re.search(rb"(?i)\r\ntransfer-encoding: *chunked", head)
    while size:
        line = await reader.readuntil(b"\r\n")
        size = int(line, 16)
        yield line + await reader.readexactly(size + 2)
