"""Reports, as the supervisors of many pods would send them."""

import json
import select
import socket
import time

from bench.api_server import ApiServer, Request
from bench.cluster import Manifest
from bench.table import require

REPORT_PORT = 8081
FIRST_REPORTS_PER_SECOND = 250  # Each costs a TokenReview.
VITALS = {"stillMs": 100, "silentMs": 100, "idleMs": 0, "cpuCores": 3.5, "sharedMemoryUsed": 1, "sharedMemorySize": 9}


def report_tokens(api: ApiServer, pods: list[Manifest]) -> list[str]:
    """For each pod, the token that a kubelet would mount."""
    requests, namespace = [], pods[0]["metadata"]["namespace"]
    for pod in pods:
        owner = {"apiVersion": "v1", "kind": "Pod", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}
        body = json.dumps({"spec": {"audiences": ["trainingjob.dev/report"], "boundObjectRef": owner}})
        requests.append(Request("POST", f"/api/v1/namespaces/{namespace}/serviceaccounts/default/token", body))
    return [json.loads(answer)["status"]["token"] for answer in api.send_all(requests)]


def request_head(pod: Manifest, token: str, route: str) -> str:
    """The start of a request to the controller from that pod."""
    namespace, job = pod["metadata"]["namespace"], pod["metadata"]["labels"]["trainingjob.dev/job"]
    return (
        f"POST /v1/namespaces/{namespace}/trainingjobs/{job}/{route} HTTP/1.1\r\n"
        f"Authorization: Bearer {token}\r\nConnection: close\r\n"
    )


def report_heads(api: ApiServer, pods: list[Manifest]) -> list[str]:
    return [request_head(pod, token, "report") for pod, token in zip(pods, report_tokens(api, pods), strict=True)]


def send_reports(heads: list[str], rate: int, count: int, first_step: int) -> list[float]:
    """Returns each latency, counted from when the report was due, so that a slow answer cannot delay the next report.

    Each has a connection of its own, as a supervisor's has.
    """
    latencies: list[float] = []
    waiting: dict[int, tuple[socket.socket, float]] = {}
    started, sent, vitals = time.monotonic(), 0, json.dumps(VITALS)
    with select.epoll() as poller:
        while len(latencies) < count:
            require(time.monotonic() < started + count / rate + 30, "some reports were never answered")
            while sent < count and (due := started + sent / rate) <= time.monotonic():
                step = first_step + sent // len(heads)
                body = f'{{"step": {step}, "metrics": {{"loss": {1 / step}}}, "supervisor": {vitals}}}'
                connection = socket.socket()
                connection.connect(("127.0.0.1", REPORT_PORT))
                connection.sendall(f"{heads[sent % len(heads)]}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                waiting[connection.fileno()] = connection, due
                poller.register(connection, select.EPOLLIN)
                sent += 1
            for descriptor, _ in poller.poll(1 / rate):
                connection, due = waiting.pop(descriptor)
                with connection:
                    answer = connection.recv(4096)
                require(answer.startswith(b"HTTP/1.1 200"), f"a report was answered with {answer!r}")
                latencies.append(time.monotonic() - due)
    return latencies
