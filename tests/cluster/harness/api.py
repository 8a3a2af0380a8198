"""A small client of the API server. Polling through kubectl would take the CPU that the cluster needs."""

import http.client
import json
import select
import ssl
import threading
import time
from urllib.parse import urlencode, urlsplit

import yaml

# Well short of the 90 s after which the server closes an idle connection, perhaps just as a request leaves.
LONGEST_IDLE_SECONDS = 30


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    """Safe to share between threads and tests. No request is sent twice, and one that fails harms no later one."""

    def __init__(self, kubeconfig, timeout=60):
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        context = ssl.create_default_context(cafile=cluster["certificate-authority"])
        context.load_cert_chain(user["client-certificate"], user["client-key"])
        address = urlsplit(cluster["server"]).netloc
        self._connection = http.client.HTTPSConnection(address, context=context, timeout=timeout)
        self._used_at = 0
        self._lock = threading.Lock()

    def text(self, path, method="GET", body=None, **query):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = (method, f"{path}?{urlencode(query)}", body and json.dumps(body), {"Content-Type": content_type})
        with self._lock:
            status, text = self._exchange(request)
        if status >= 400:
            raise ApiError(status, text)
        return text

    def _exchange(self, request):
        if self._is_stale():
            self._connection.close()
        try:
            self._connection.request(*request)
            response = self._connection.getresponse()
            return response.status, response.read().decode(errors="replace")
        except BaseException:
            self._connection.close()  # Left in mid-exchange, it would refuse every later request.
            raise
        finally:
            self._used_at = time.monotonic()

    def _is_stale(self):
        """Between requests, a connection has something to read only if the server has closed it."""
        if not self._connection.sock or time.monotonic() - self._used_at > LONGEST_IDLE_SECONDS:
            return True
        poll = select.poll()
        poll.register(self._connection.sock, select.POLLIN)
        return bool(poll.poll(0))

    def get(self, path, **query):
        return json.loads(self.text(path, **query))

    def find(self, path):
        """Like get, but None for an object that does not exist."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(self, path, **query):
        return self.get(path, **query)["items"]

    def create(self, path, body):
        return json.loads(self.text(path, "POST", body))

    def patch(self, path, changes):
        return json.loads(self.text(path, "PATCH", changes))

    def delete(self, path, **query):
        self.text(path, "DELETE", **query)
