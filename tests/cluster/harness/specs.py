"""Builds small busybox jobs."""

import textwrap

BUSYBOX = "lab.test/busybox:1"

NEW_PODS = {"restartMode": "NewPods"}

# Every script can use these. The trap is needed because process 1 ignores a signal that has no handler.
SHELL_PRELUDE = """\
trap 'exit 143' TERM
idle() { while :; do sleep 3600 & wait $!; done; }
await() { until [ -e "/tmp/$1" ]; do sleep 0.2; done; }
await_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit "$code"; }
report() {
  wget -q -O /dev/null --header "Authorization: Bearer $(cat "$TRAINING_REPORT_TOKEN_FILE")" \\
    --header 'Content-Type: application/json' --post-data "$1" "$TRAINING_REPORT_URL"
}
"""


def merge(base, changes):
    """Returns base with the changes laid over it, dictionaries merging at every depth."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return {**base, **{key: merge(base.get(key), value) for key, value in changes.items()}}


def busybox_template(script="await_exit", container=None, **pod_spec):
    """A pod template whose container `main` runs a shell script. By default it runs until Pod.exit()."""
    # The kubelet turns $$ into $.
    source = (SHELL_PRELUDE + textwrap.dedent(script)).replace("$$", "$$$$")
    main = merge({"name": "main", "image": BUSYBOX, "command": ["sh", "-c", source]}, container or {})
    return {"spec": merge({"terminationGracePeriodSeconds": 5, "containers": [main]}, pod_spec)}


def spread(template):
    """Returns the template, such that the pods of each attempt are dealt out evenly over the shared nodes."""
    evenly = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
        "labelSelector": {"matchExpressions": [{"key": "trainingjob.dev/role", "operator": "Exists"}]},
        "matchLabelKeys": ["trainingjob.dev/job", "trainingjob.dev/attempt"],
    }
    return merge(template, {"spec": {"topologySpreadConstraints": [evenly]}})


def preferring(node, template):
    """Returns the template, such that its pods run on that node, private or not, for as long as it takes pods."""
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    preference = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]}
    tolerations = [*template["spec"].get("tolerations", []), {"key": node, "operator": "Exists"}]
    return merge(template, {"spec": {"affinity": {"nodeAffinity": preference}, "tolerations": tolerations}})


def busybox_job(script="await_exit", name="job", **spec):
    """A TrainingJob of one worker. Keywords are fields of its spec, and replace the defaults."""
    return {
        "apiVersion": "trainingjob.dev/v1",
        "kind": "TrainingJob",
        "metadata": {"name": name},
        "spec": {"roles": {"worker": {"replicas": 1}}, "template": busybox_template(script), **spec},
    }
