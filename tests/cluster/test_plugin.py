"""kubectl trainingjob, against the real cluster."""

import base64
import hashlib
import json
import re
import socket
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from harness import BUSYBOX, NEW_PODS, busybox_template, scripts, wait_until
from harness.plugin import Plugin
from harness.proxy import Proxy
from harness.relay import Relay

V1 = "client.authentication.k8s.io/v1"

# Records how it was run, and prints the file that its argument names.
CREDENTIAL_PLUGIN = """#!/bin/sh
cd "$(dirname "$0")"
echo "$KUBERNETES_EXEC_INFO" >request
echo "$REGION ${SSL_CERT_FILE-unset}" >>runs
cat "$1"
"""


@pytest.fixture
def plugin(namespace):
    with Plugin(namespace) as running:
        yield running


@pytest.fixture
def admin(cluster):
    """The cluster's own kubeconfig, as its `cluster` and `user`."""
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    return {"cluster": config["clusters"][0]["cluster"], "user": config["users"][0]["user"]}


@pytest.fixture
def relay(admin):
    server = urlsplit(admin["cluster"]["server"])
    with Relay((server.hostname, server.port)) as running:
        yield running


def write_kubeconfig(path, cluster, user):
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    }
    path.write_text(yaml.safe_dump(config))
    return str(path)


def through(relay, admin):
    return {**admin["cluster"], "server": f"https://127.0.0.1:{relay.port}"}


def exec_user(folder, **fields):
    (folder / "login").write_text(CREDENTIAL_PLUGIN)
    (folder / "login").chmod(0o755)
    usual = {"command": "./login", "args": ["the answer"], "env": [{"name": "REGION", "value": "north"}]}
    return {"exec": {"apiVersion": V1, "interactiveMode": "Never", **usual, **fields}}


def answer_with(folder, version=V1, **status):
    (folder / "next").write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))
    (folder / "next").rename(folder / "the answer")


def certificate_of(admin):
    certificate, key = (Path(admin["user"][name]).read_text() for name in ("client-certificate", "client-key"))
    return {"clientCertificateData": certificate, "clientKeyData": key}


def reader_token(namespace, account):
    """Of a new account with the rights that docs/plugin.md lists for status and watch."""
    namespace.kubectl("create", "serviceaccount", account)
    namespace.kubectl("create", "role", account, "--verb=get,watch", "--resource=trainingjobs")
    namespace.kubectl(
        "create", "rolebinding", account, f"--role={account}", f"--serviceaccount={namespace.name}:{account}"
    )
    return namespace.kubectl("create", "token", account).strip()


def test_status_says_why_a_job_waits_and_suspend_and_resume_move_it(namespace, plugin):
    job = namespace.run(roles={"worker": {"gpus": 99}})
    job.wait_condition("Running", "False", "Unschedulable")
    screen = plugin.run("status", "tj/job").stdout
    assert "Pending" in screen and "Insufficient nvidia.com/gpu" in " ".join(screen.split())
    assert "\x1b" not in screen
    assert "Unschedulable" in plugin.error("logs", "job")
    assert "has no ps-0; it has 1 worker" in plugin.error("logs", "job", "--role", "ps")
    assert "add `tensorboard: {}`" in plugin.error("tensorboard", "job")
    assert f"not found in the namespace {namespace.name}" in plugin.error("status", "absent")

    assert plugin.run("suspend", "job").stdout == "trainingjob.trainingjob.dev/job suspended\n"
    job.wait_phase("Suspended")
    assert "already suspended" in plugin.run("suspend", "job").stdout
    assert "resumed" in plugin.run("resume", "job").stdout
    job.wait_phase("Pending")

    watch = plugin.start("watch", "job")
    watch.wait_output("Pending")
    job.delete()
    assert watch.wait() == 2


def test_watch_draws_on_a_terminal_and_sees_the_success_of_a_job_that_is_deleted_at_once(namespace, plugin):
    job = namespace.run(checkpoint={"dir": "/tmp/saves"}, ttlSecondsAfterFinished=0)
    watch = plugin.start("watch", "job", terminal=True)
    pod = job.wait_pod()
    for step, loss in (10, 2.5), (50, 0.5):
        # A checkpoint is written to the status at once.
        saved = {"path": f"/tmp/saves/{step}", "step": step}
        pod.report({"step": step, "totalSteps": 100, "metrics": {"loss": loss}, "checkpoint": saved})
        watch.wait_output(f"step {step}/100")
    watch.wait_output("steps 10 to 50")
    pod.exit(0)
    assert watch.wait() == 0
    assert "\x1b[32mSucceeded" in watch.output.rpartition("\x1b[J")[2]


def test_watch_exits_1_with_the_cause_of_a_failure(namespace, plugin):
    namespace.run("echo \"NameError: name 'modle' is not defined\"; exit 1")
    result = plugin.run("watch", "job", check=False)
    assert result.returncode == 1
    assert re.search(r"Failures +Permanent: worker-0 .*exit code 1.*\n +NameError", result.stdout)
    assert "\x1b" not in result.stdout
    assert plugin.run("logs", "job").stdout == "NameError: name 'modle' is not defined\n"
    assert "never runs again" in plugin.error("resume", "job")


def test_logs_follow_restarts_and_cut_connections_with_each_line_once(namespace, plugin, admin, relay, tmp_path):
    script = """
        say() { seq 500 | sed "s/^/$TRAINING_ROLE $TRAINING_ATTEMPT $1 /"; }
        say before; await more; say after; await exit; printf unfinished; exit "$(cat /tmp/exit)"
    """
    job = namespace.run(script, roles={"chief": {}, "worker": {}}, recovery=NEW_PODS)
    kubeconfig = write_kubeconfig(tmp_path / "config", through(relay, admin), admin["user"])
    logs = plugin.start("logs", "job", "-f", "--kubeconfig", kubeconfig)
    watch = plugin.start("watch", "job", "--kubeconfig", kubeconfig)
    expected = []
    for attempt, code in (1, 137), (2, 0):
        chief = job.wait_pod("chief", attempt=attempt)
        logs.wait_output(f"chief {attempt} before 500\n")
        watch.wait_output("Running")
        relay.cut()
        chief.release("more")
        logs.wait_output(f"chief {attempt} after 500\n")
        job.wait_pod(attempt=attempt).wait_log("before 500")
        assert plugin.run("logs", "job", "--index", "0").stdout.startswith(f"worker {attempt} before 1\n")
        chief.exit(code)
        expected += [f"chief {attempt} {part} {n}" for part in ("before", "after") for n in range(1, 501)]
        expected.append("unfinished")
    assert (logs.wait(), watch.wait()) == (0, 0)
    assert logs.output.splitlines() == expected


def test_a_kubeconfig_list_with_relative_paths_and_embedded_certificates(namespace, plugin, admin, tmp_path):
    namespace.run(suspend=True)
    (tmp_path / "clusters").mkdir()
    (tmp_path / "clusters/ca.crt").write_text(Path(admin["cluster"]["certificate-authority"]).read_text())
    embedded = {
        f"{key}-data": base64.b64encode(Path(file).read_bytes()).decode() for key, file in admin["user"].items()
    }
    second = write_kubeconfig(
        tmp_path / "clusters/config", {**admin["cluster"], "certificate-authority": "ca.crt"}, embedded
    )
    context = {"name": "team", "context": {"cluster": "test", "user": "test", "namespace": namespace.name}}
    (tmp_path / "first").write_text(yaml.safe_dump({"contexts": [context]}))
    variables = {**plugin.variables, "KUBECONFIG": f"{tmp_path}/first:{tmp_path}/absent:{second}"}
    result = scripts.execute("kubectl", "trainingjob", "--context", "team", "status", "job", **variables)
    assert f"{namespace.name}/job" in result.stdout
    assert 'no context named "other"' in plugin.error("status", "job", "--context", "other")


@pytest.mark.parametrize("version", [V1, V1 + "beta1"])
def test_a_credential_plugin_gets_its_settings_and_runs_once(namespace, plugin, admin, tmp_path, monkeypatch, version):
    namespace.run(suspend=True)
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "010", "tries": [2]}}
    user = exec_user(tmp_path, apiVersion=version, provideClusterInfo=True)
    kubeconfig = write_kubeconfig(tmp_path / "config", {**admin["cluster"], "extensions": [extension]}, user)
    answer_with(tmp_path, version, **certificate_of(admin))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    assert "resumed" in plugin.run("resume", "job", KUBECONFIG=kubeconfig).stdout
    own_authority = admin["cluster"]["certificate-authority"]
    plugin.run("status", "job", KUBECONFIG=kubeconfig, SSL_CERT_FILE=own_authority)

    assert (tmp_path / "runs").read_text().splitlines() == ["north unset", f"north {own_authority}"]
    info = {
        "server": admin["cluster"]["server"],
        "certificate-authority-data": base64.b64encode(Path(own_authority).read_bytes()).decode(),
        "config": extension["extension"],
    }
    request = json.loads((tmp_path / "request").read_text())
    assert request == {"apiVersion": version, "kind": "ExecCredential", "spec": {"interactive": False, "cluster": info}}


def test_a_credential_that_expired_or_was_revoked_is_renewed(namespace, plugin, admin, relay, tmp_path):
    job = namespace.run(suspend=True)
    kubeconfig = write_kubeconfig(tmp_path / "config", through(relay, admin), exec_user(tmp_path))
    answer_with(tmp_path, token=reader_token(namespace, "reader"), expirationTimestamp="2020-01-01T00:00:00Z")
    watch = plugin.start("watch", "job", KUBECONFIG=kubeconfig)
    watch.wait_output("Suspended")
    assert 'cannot patch resource "trainingjobs"' in plugin.error("resume", "job", KUBECONFIG=kubeconfig)

    answer_with(tmp_path, token="revoked")
    relay.cut()
    watch.wait_output("no valid credentials")
    answer_with(tmp_path, **certificate_of(admin))
    job.patch(suspend=False)
    job.wait_pod().exit(0)
    assert watch.wait() == 0


def test_a_credential_plugin_that_cannot_work_is_explained(plugin, admin, tmp_path):
    answer_with(tmp_path)
    for fields, words in [
        ({"command": "absent-login", "installHint": "Install it first"}, "No such file or directory\nInstall it first"),
        ({"args": ["absent"]}, "failed with exit code 1"),
        ({"args": ["login"]}, "did not print an ExecCredential"),
        ({}, "neither a token nor a client certificate"),
        ({"apiVersion": V1 + "beta1"}, f"but the kubeconfig asks for {V1}beta1"),
        ({"apiVersion": V1 + "alpha1"}, "exec.apiVersion must be"),
        ({"command": "sleep", "args": ["600"]}, "did not finish in 3s"),
        ({"interactiveMode": "Always"}, "standard input is not a terminal"),
    ]:
        kubeconfig = write_kubeconfig(tmp_path / "config", admin["cluster"], exec_user(tmp_path, **fields))
        assert words in plugin.error("status", "job", KUBECONFIG=kubeconfig, TRAININGJOB_LOGIN_TIMEOUT="3")


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_tensorboard_prints_a_link_that_works_until_it_is_stopped(namespace, user, admin, tmp_path):
    serve = "mkdir /tmp/data; echo board | tee /tmp/index.html >/tmp/data/environment; exec httpd -f -p 6006 -h /tmp"
    container = {"name": "tensorboard", "image": BUSYBOX, "command": ["sh", "-c", serve]}
    template = {"spec": {"terminationGracePeriodSeconds": 1, "containers": [container]}}
    job = namespace.run(tensorboard={"logDir": "s3://bucket/logs", "template": template})
    url = job.wait_status(lambda status: status["tensorboard"]["url"], "TensorBoard's URL")["tensorboard"]["url"]
    assert url in user.run("status", "job").stdout

    # Only the flag leads to the cluster, so kubectl must be given it too.
    kubeconfig = write_kubeconfig(tmp_path / "config", **admin)
    (tmp_path / "other").write_text(yaml.safe_dump({"current-context": "absent"}))
    forward = user.start("tensorboard", "job", "--kubeconfig", kubeconfig, KUBECONFIG=str(tmp_path / "other"))
    forward.wait_output("Ctrl-C")
    link = re.search(r"http://\S+", forward.output)[0]
    assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link, timeout=30).read() == b"board\n"
    forward.process.kill()
    wait_until(lambda: refuses_connections(urlsplit(link).port), "kubectl to stop forwarding")


def test_the_installed_and_packaged_programs_run_with_the_checkout_gone(namespace, plugin, tmp_path):
    namespace.run(suspend=True)
    build = scripts.ROOT / "build"
    scripts.execute("cmake", "--install", build, "--component", "kubectl-trainingjob", "--prefix", tmp_path / "prefix")
    scripts.execute("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (deb,), (archive,) = tmp_path.glob("*.deb"), tmp_path.glob("*.tar.gz")
    assert not scripts.execute("dpkg-deb", "--field", deb, "Depends").stdout.strip()
    (platform,) = yaml.safe_load((tmp_path / "trainingjob.yaml").read_text())["spec"]["platforms"]
    assert platform["sha256"] == hashlib.sha256(archive.read_bytes()).hexdigest()
    assert platform["files"][0]["from"] in scripts.execute("tar", "-tf", archive).stdout.split()
    scripts.execute("dpkg-deb", "--extract", deb, tmp_path / "deb")
    (tmp_path / "archive").mkdir()
    scripts.execute("tar", "-xf", archive, "--strip-components=1", "-C", tmp_path / "archive")

    hide_checkout = ["unshare", "--mount", "sh", "-c", 'cd / && mount -t tmpfs none "$0" && exec "$@"', scripts.ROOT]
    for prefix in tmp_path / "prefix", tmp_path / "deb/usr", tmp_path / "archive":
        assert [file for file in prefix.rglob("*") if file.is_file()] == [prefix / "bin/kubectl-trainingjob"]
        variables = {**plugin.variables, "PATH": f"{prefix}/bin:{plugin.variables['PATH']}"}
        result = scripts.execute(
            *hide_checkout, "kubectl", "trainingjob", "status", "job", "-n", namespace.name, **variables
        )
        assert f"{namespace.name}/job" in result.stdout


def test_it_runs_in_the_busybox_image_and_finds_the_cluster_by_name(namespace):
    namespace.kubectl(
        "create",
        "rolebinding",
        "user",
        "--clusterrole=trainingjob-operator-user",
        f"--serviceaccount={namespace.name}:default",
    )
    volume = {"name": "plugin", "hostPath": {"path": str(scripts.ROOT / "build/bin/kubectl-trainingjob")}}
    container = {"volumeMounts": [{"name": "plugin", "mountPath": "/plugin"}]}
    script = "KUBERNETES_SERVICE_HOST=kubernetes.default.svc /plugin list"
    job = namespace.run(template=busybox_template(script, container, volumes=[volume]))
    job.wait_phase("Succeeded")
    assert re.search(r"NAME +PHASE.*\njob +(Pending|Running)", job.pods()[0].logs())


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_it_goes_through_the_proxy_that_kubectl_would(namespace, plugin, admin, tmp_path, scheme):
    namespace.run(suspend=True).wait_phase("Suspended")
    server = urlsplit(admin["cluster"]["server"])
    # Only the proxy knows this name.
    far = {**admin["cluster"], "server": "https://cluster.invalid:6443", "tls-server-name": server.hostname}
    with Proxy((server.hostname, server.port), "me:p@ss") as proxy:
        url = f"{scheme}://me:p%40ss@127.0.0.1:{proxy.port}"
        plain = write_kubeconfig(tmp_path / "plain", far, admin["user"])
        own = write_kubeconfig(tmp_path / "own", {**far, "proxy-url": url}, admin["user"])
        assert "Suspended" in plugin.run("status", "job", KUBECONFIG=plain, HTTPS_PROXY=url, NO_PROXY="other").stdout
        assert "Suspended" in plugin.run("status", "job", KUBECONFIG=own, NO_PROXY="*").stdout
        refusal = plugin.error("status", "job", KUBECONFIG=plain, HTTPS_PROXY=url.replace("ss@", "@"), NO_PROXY="other")
        assert "the proxy" in refusal and "p%40" not in refusal
        assert proxy.asked_for == ["cluster.invalid:6443"] * 2


def test_it_checks_the_servers_certificate(plugin, admin, tmp_path):
    for cluster, words in [
        ({**admin["cluster"], "tls-server-name": "other.invalid"}, "hostname mismatch"),
        ({"server": admin["cluster"]["server"]}, "certificate"),
    ]:
        assert words in plugin.error("list", KUBECONFIG=write_kubeconfig(tmp_path / "config", cluster, admin["user"]))


def test_it_acts_as_another_user_by_flag_or_by_kubeconfig(namespace, plugin, admin, tmp_path):
    namespace.kubectl("create", "rolebinding", "team", "--clusterrole=trainingjob-operator-user", "--group=team")
    assert 'User "someone" cannot list' in plugin.error("list", "--as", "someone")
    wait_until(
        lambda: plugin.run("list", "--as=someone", "--as-group=a", "--as-group=team", check=False).returncode == 0,
        "the role to apply",
    )
    user = {**admin["user"], "as": "another", "as-groups": ["team"], "as-user-extra": {"example.com/why": ["test"]}}
    kubeconfig = write_kubeconfig(tmp_path / "config", admin["cluster"], user)
    plugin.run("list", KUBECONFIG=kubeconfig)
    assert 'User "another" cannot list' in plugin.error("list", "-A", KUBECONFIG=kubeconfig)


def test_it_suggests_and_completes(namespace, plugin, tmp_path):
    namespace.run(suspend=True)
    assert "Did you mean history?" in plugin.error("histroy", "job")
    assert "Did you mean --attempt?" in plugin.error("logs", "job", "--atempt", "1")
    assert "goes after --" in plugin.error("run", "--image", "i", "python", "train.py")
    helper = tmp_path / "kubectl_complete-trainingjob"
    helper.write_text(scripts.execute("kubectl", "trainingjob", "completion", **plugin.variables).stdout)
    helper.chmod(0o755)
    variables = {**plugin.variables, "PATH": f"{tmp_path}:{plugin.variables['PATH']}"}
    for words, offered in [
        (["re"], ["rerun", "resume"]),
        (["logs", "--a"], ["--as", "--as-group", "--as-uid", "--all", "--attempt"]),
        (["exec", "--role", "w"], ["worker"]),
        (["status", "-n", namespace.name, ""], ["job"]),
    ]:
        assert scripts.execute("kubectl", "__complete", "trainingjob", *words, **variables).stdout.split() == [
            *offered,
            ":4",
        ]
