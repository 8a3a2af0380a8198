"""A private certificate authority."""

from . import scripts

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1"]


def issue(folder, *names):
    """Writes tls.crt and tls.key for names such as DNS:host, signed by the folder's ca.crt, made if need be."""
    folder.mkdir(exist_ok=True)
    authority = ["-out", folder / "ca.crt", "-keyout", folder / "ca.key", "-subj", "/CN=authority"]
    if not (folder / "ca.crt").exists():
        scripts.execute("openssl", "req", "-x509", *NEW_KEY, *authority)
    files = [
        "-out",
        folder / "tls.crt",
        "-keyout",
        folder / "tls.key",
        "-CA",
        folder / "ca.crt",
        "-CAkey",
        folder / "ca.key",
    ]
    subject = ["-subj", "/CN=server", "-addext", f"subjectAltName={','.join(names)}"]
    scripts.execute("openssl", "req", "-x509", *NEW_KEY, *files, *subject)
    return folder
