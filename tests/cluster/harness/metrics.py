"""Reads Prometheus's text format."""

import re

SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)", re.MULTILINE)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = [(name, dict(LABEL.findall(tags)), float(value)) for name, tags, value in SAMPLE.findall(text)]

    def series(self, metric, /, **labels):
        """Returns (labels, value) for each series of the metric that has these labels."""
        return [(has, value) for name, has, value in self.samples if name == metric and labels.items() <= has.items()]

    def value(self, metric, /, **labels):
        """The value of the one such series, or None."""
        found = self.series(metric, **labels)
        assert len(found) <= 1, f"several series match: {found}"
        return found[0][1] if found else None

    def of_job(self, job, metric, /, **labels):
        return self.value(metric, namespace=job.namespace.name, trainingjob=job.name, **labels)
