"""Images for a cluster that can pull none."""

import hashlib
import json
import re
import tarfile

from . import scripts

# The operator's own image is Debian's, with a few libraries more.
DEBIAN = "localhost/trainingjob-operator:dev"


def import_one_program_image(cluster, applet, folder):
    """Returns the name of an image whose only file is /APPLET: a static busybox, which acts as its name says."""
    return import_image(cluster, f"only-{applet}", {applet: "/bin/busybox"}, folder, Env=["PATH=/"])


def with_libraries(*programs):
    """The files of an image that has those programs of this machine."""
    libraries = re.findall(r"\s(/\S+) \(0x", scripts.execute("ldd", *programs).stdout)
    return {path.lstrip("/"): path for path in (*programs, *libraries)}


def import_image(cluster, name, files, folder, **settings):
    """Returns the image's full name. The files map its paths to this machine's, and the settings are OCI's."""
    name = f"lab.test/{name}:1"
    with tarfile.open(folder / "layer.tar", "w", dereference=True) as layer:
        for path, source in files.items():
            layer.add(source, path)
    digest = hashlib.sha256((folder / "layer.tar").read_bytes()).hexdigest()
    config = {
        "architecture": scripts.execute("dpkg", "--print-architecture").stdout.strip(),
        "os": "linux",
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with tarfile.open(folder / "image.tar", "w") as image:
        for file in ("manifest.json", "config.json", "layer.tar"):
            image.add(folder / file, file)
    cluster.script("cluster", "import", folder / "image.tar")
    return name
