"""Runs the commands of docs/start.md that follow the install, and compares their output with the page's."""

import re

import pytest

from harness import TRAINING_TIMEOUT, scripts
from harness.plugin import Plugin

# The test cluster cannot pull the example's image.
ADAPTED_APPLY = r"scripts/adapt-example \1 | kubectl apply -f -"


def words_of(text):
    """Numbers, times and the widths of columns differ between runs."""
    return [re.sub(r"\d[\d.hms]*", "N", line).split() for line in text.strip().splitlines()]


@pytest.mark.heavy
def test_the_walk_through(namespace, tmp_path):
    namespace.volume("pytorch-ddp")
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(namespace.cluster.kubectl("config", "view", "--flatten"))
    variables = Plugin(namespace).variables | {"KUBECONFIG": str(kubeconfig)}
    scripts.execute("kubectl", "config", "set-context", "--current", "--namespace", namespace.name, **variables)

    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", (scripts.ROOT / "docs/start.md").read_text(), re.MULTILINE)
    assert len(steps) > 5
    for command, shown in steps:
        adapted = re.sub(r"kubectl apply -k (\S+)", ADAPTED_APPLY, command)
        result = scripts.execute("bash", "-c", adapted, cwd=scripts.ROOT, timeout=TRAINING_TIMEOUT, **variables)
        assert words_of(result.stdout.replace(namespace.name, "default")) == words_of(shown), command
