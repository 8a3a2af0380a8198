"""What tests use to drive a real cluster. The fixtures of conftest.py hand out these classes."""

from .api import ApiError
from .cluster import Cluster
from .job import Job
from .local_controller import LocalController
from .metrics import Metrics
from .namespace import Namespace
from .operator import Operator
from .pod import Pod
from .specs import BUSYBOX, NEW_PODS, busybox_job, busybox_template, merge, preferring, spread
from .training import TRAINING_TIMEOUT, example_job, training_job
from .waiting import holds_for, wait_until

__all__ = [
    "BUSYBOX",
    "NEW_PODS",
    "TRAINING_TIMEOUT",
    "ApiError",
    "Cluster",
    "Job",
    "LocalController",
    "Metrics",
    "Namespace",
    "Operator",
    "Pod",
    "busybox_job",
    "busybox_template",
    "example_job",
    "holds_for",
    "merge",
    "preferring",
    "spread",
    "training_job",
    "wait_until",
]
