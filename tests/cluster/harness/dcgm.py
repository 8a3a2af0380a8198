"""Serves series in the form of NVIDIA's DCGM exporter, since the cluster's GPUs have no devices behind them."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from . import network


def series_of(number, pod, use, throttled_share):
    labels = {
        "gpu": number,
        "UUID": f"GPU-{number}",
        "pci_bus_id": f"00000000:0{number}:00.0",
        "device": f"nvidia{number}",
        "modelName": "NVIDIA H100 80GB HBM3",
        "Hostname": pod.node,
        "container": "main",
        "namespace": pod.manifest["metadata"]["namespace"],
        "pod": pod.name,
    }
    values = {
        "DEV_GPU_UTIL": use,
        "PROF_GR_ENGINE_ACTIVE": use / 100,
        "DEV_FB_USED": 600 * use,
        "DEV_FB_FREE": 80000 - 600 * use,
        "DEV_SM_CLOCK": 1980 * (1 - throttled_share),
        "DEV_THERMAL_VIOLATION": int(throttled_share * time.monotonic_ns()),
        "DEV_POWER_VIOLATION": 0,
    }
    text = ",".join(f'{name}="{value}"' for name, value in labels.items())
    return "".join(f"DCGM_FI_{name}{{{text}}} {value}\n" for name, value in values.items())


@contextlib.contextmanager
def exporter(cluster, gpus, honor_labels):
    """Takes a list of (pod, percent of use, share of the time throttled), and gives a scrape's configuration."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(series_of(number, *gpu) for number, gpu in enumerate(gpus)).encode())

    with network.beside(cluster.pid, HTTPServer, ("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # The Prometheus Operator adds these labels of the exporter's own pod.
        target = {"targets": [f"127.0.0.1:{server.server_port}"], "labels": {"namespace": "gpus", "pod": "dcgm-1"}}
        try:
            yield {"job_name": "dcgm", "honor_labels": honor_labels, "static_configs": [target]}
        finally:
            server.shutdown()
