"""Runs a command under runc as a kubelet would: with a memory limit, not as root, and with no capabilities.

The container is named after the working folder, and so is its cgroup, which stays afterwards.
"""

import json
import os
import subprocess
import sys

USER = 1000
LIMIT = 128 << 20

end = sys.argv.index("--")
options, command = sys.argv[1:end], sys.argv[end + 1 :]
folder = os.getcwd()
name = os.path.basename(folder)
# A privileged container shares the node's cgroup namespace.
namespaces = ["pid", "mount", "ipc"] + ["cgroup"] * ("--whole-cgroup-tree" not in options)
config = {
    "ociVersion": "1.0.2",
    "root": {"path": "/mnt", "readonly": True},
    "process": {
        "args": command,
        "cwd": folder,
        "env": [f"{key}={value}" for key, value in os.environ.items()],
        "user": {"uid": USER, "gid": USER},
        "capabilities": {},
        "noNewPrivileges": True,
    },
    "mounts": [
        {"destination": "/proc", "type": "proc", "source": "proc"},
        {"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": ["mode=755"]},
        {"destination": "/dev/shm", "type": "tmpfs", "source": "shm"},
        {"destination": "/sys", "type": "sysfs", "source": "sysfs", "options": ["ro"]},
        {"destination": "/sys/fs/cgroup", "type": "cgroup", "source": "cgroup", "options": ["ro"]},
        {"destination": folder, "type": "bind", "source": folder, "options": ["bind"]},
    ],
    "linux": {
        "namespaces": [{"type": kind} for kind in namespaces],
        "cgroupsPath": f"/{name}",
        "resources": {
            "memory": {"limit": LIMIT, "swap": LIMIT},
            "unified": {"memory.oom.group": "0" if "--single-process-oom-kill" in options else "1"},
        },
    },
}
with open("config.json", "w") as file:
    json.dump(config, file)
subprocess.run(["chown", "-R", f"{USER}:{USER}", folder], check=True)
subprocess.run(["mount", "--bind", "/", "/mnt"], check=True)
os.execvp("runc", ["runc", "run", "--keep", name])
