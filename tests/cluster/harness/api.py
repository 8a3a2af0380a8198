"""A small client of the API server. Polling through kubectl would take the CPU that the cluster needs."""

import http.client
import json
import ssl
import threading
from urllib.parse import urlencode, urlsplit

import yaml


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    """Safe to share between threads."""

    def __init__(self, kubeconfig):
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        context = ssl.create_default_context(cafile=cluster["certificate-authority"])
        context.load_cert_chain(user["client-certificate"], user["client-key"])
        self._connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=context, timeout=60)
        self._lock = threading.Lock()

    def text(self, path, method="GET", body=None, **query):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = (method, f"{path}?{urlencode(query)}", body and json.dumps(body), {"Content-Type": content_type})
        with self._lock:
            try:
                status, text = self._exchange(request)
            except (ConnectionError, ssl.SSLEOFError):  # The server closes idle connections.
                self._connection.close()
                status, text = self._exchange(request)
        if status >= 400:
            raise ApiError(status, text)
        return text

    def _exchange(self, request):
        self._connection.request(*request)
        response = self._connection.getresponse()
        return response.status, response.read().decode(errors="replace")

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
