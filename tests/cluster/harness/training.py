"""Builds jobs that run the scripts of tests/cluster/training on a real framework."""

import copy
import json
from pathlib import Path

from .scripts import CACHE, ROOT, run
from .specs import merge

FOLDER = Path(__file__).parent.parent / "training"
EXAMPLE_OF = {"PyTorch": "pytorch-ddp", "TensorFlow": "tensorflow-parameter-server"}

# Several copies of a framework start at once, on cores that other tests use too.
TRAINING_TIMEOUT = 300


def example_job(namespace, manifest, *arguments, name=None, **spec):
    """Applies what Namespace.example() returned, with more arguments for its script and changes to its spec."""
    manifest = copy.deepcopy(manifest)
    manifest["metadata"]["name"] = name or manifest["metadata"]["name"]
    manifest["spec"]["template"]["spec"]["containers"][0]["args"] += arguments
    return namespace.apply(merge(manifest, {"spec": spec}))


def training_template(command):
    """A pod template with PyTorch's environment and no claim. The command runs in the scripts' folder."""
    manifests = json.loads(run("adapt-example", ROOT / "manifests/examples" / EXAMPLE_OF["PyTorch"]))["items"]
    (pod,) = (each["spec"]["template"]["spec"] for each in manifests if each["kind"] == "TrainingJob")
    volumes = [volume for volume in pod["volumes"] if "hostPath" in volume]
    volumes.append({"name": "example", "hostPath": {"path": str(FOLDER)}})
    container = pod["containers"][0] | {"command": command, "args": [], "workingDir": "/example"}
    container["volumeMounts"] = [mount | {"readOnly": True} for mount in container["volumeMounts"]]
    return {"spec": {"containers": [container], "volumes": volumes}}


def training_job(
    namespace,
    command,
    framework="PyTorch",
    workers=1,
    name=None,
    environment=None,
    gpus=None,
    limits=None,
    variables=(),
    **spec,
):
    """Returns the job and its checkpoint folder. The command runs in the scripts' folder.

    It has the libraries of the framework's environment, unless it names another.
    """
    example = framework if framework in EXAMPLE_OF else "PyTorch"
    manifest = namespace.example(EXAMPLE_OF[example])
    claim = manifest["spec"]["checkpoint"]["claimName"]
    name = manifest["metadata"]["name"] = name or manifest["metadata"]["name"]
    pod = manifest["spec"]["template"]["spec"]
    pod["volumes"].append({"name": "training", "hostPath": {"path": str(FOLDER)}})
    container = pod["containers"][0]
    container["volumeMounts"].append({"name": "training", "mountPath": "/training", "readOnly": True})
    container.update(command=command, args=[], workingDir="/training")
    container["env"] = [*container.get("env", []), *variables]
    if limits:
        container["resources"] = {"limits": limits}
    if environment:
        manifest = json.loads(json.dumps(manifest).replace(str(CACHE / example.lower()), str(CACHE / environment)))
    manifest["spec"].pop("recovery", None)
    manifest["spec"]["framework"] = framework
    manifest["spec"]["roles"] = {"worker": {"replicas": workers} | ({"gpus": gpus} if gpus else {})}
    return namespace.apply(merge(manifest, {"spec": spec})), namespace.volume(claim) / name
