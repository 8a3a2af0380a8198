"""One test must not fail another through the harness."""

import contextlib
import socket

import pytest

from harness import network
from harness.api import Api


def test_a_free_port_is_free_on_every_address_and_given_out_once():
    with contextlib.ExitStack() as held:
        # As test_tenants.py does, for its second client.
        for _ in range(500):
            held.enter_context(socket.socket()).bind(("127.0.0.2", 0))
        ports = [network.free_port() for _ in range(100)]

        assert len(set(ports)) == len(ports)
        for port in ports:
            socket.create_server(("0.0.0.0", port)).close()


def test_a_request_that_times_out_does_not_fail_the_next(api_cluster):
    api = Api(api_cluster.kubeconfig, timeout=10)

    with pytest.raises(TimeoutError):
        api.text("/api/v1/namespaces/default/configmaps", watch=1, fieldSelector="metadata.name=absent")

    assert api.get("/version")["major"] == "1"
