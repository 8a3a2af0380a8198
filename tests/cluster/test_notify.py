"""spec.notify, against a webhook that runs in the test's namespace."""

import json

import pytest

from harness import NEW_PODS, busybox_template, wait_until

# Answers with the status in its query until a file says otherwise, and logs each post.
HOOK = r"""
mkdir -p /tmp/cgi-bin
cat >/tmp/cgi-bin/hook <<'END'
#!/bin/sh
status=$QUERY_STRING; [ -e /tmp/mended ] && status=200
echo "$status $(head -c $CONTENT_LENGTH)" >/proc/1/fd/1
printf 'Status: %s X\r\n\r\n' $status
END
chmod +x /tmp/cgi-bin/hook
httpd -p 8080 -h /tmp; echo listening; idle
"""


@pytest.fixture
def hook(namespace):
    namespace.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "hook"}, **busybox_template(HOOK)})
    wait_until(lambda: "listening" in namespace.pods()[0].logs(), "the webhook")
    return wait_until(lambda: next((pod for pod in namespace.pods() if pod.ip), None), "its address")


def aim(namespace, hook, status, secret="chat"):
    namespace.kubectl(
        "create", "secret", "generic", secret, f"--from-literal=url=http://{hook.ip}:8080/cgi-bin/hook?{status}\n"
    )


def posts(hook, status):
    return [json.loads(line[4:])["text"] for line in hook.logs().splitlines() if line.startswith(str(status))]


def test_each_occasion_is_posted_once_through_an_outage_and_as_text(namespace, hook):
    aim(namespace, hook, 503)
    script = """
        [ $TRAINING_ATTEMPT = 1 ] && { echo step 1/9; sleep 1; echo step 2/9; idle; }
        await go; echo 'NameError: <!channel> "$(NO_SUCH)" `x`'; exit 1
    """
    job = namespace.run(
        script,
        notify={"secretName": "chat"},
        recovery={"stallTimeoutSeconds": 5, **NEW_PODS},
        ttlSecondsAfterFinished=0,
    )
    wait_until(lambda: len(posts(hook, 503)) >= 2, "a second try", timeout=120)
    hook.release("mended")
    job.wait_pod(attempt=2).release("go")
    job.wait_gone(timeout=120)

    stalled, restarted, failed = posts(hook, 200)
    assert stalled.startswith(f"TrainingJob {namespace.name}/job has stalled.")
    assert "restarts (restart 1). worker-0 failed (Stalled" in restarted
    assert "failed after" in failed and failed.endswith('NameError: &lt;!channel&gt; "$(NO_SUCH)" `x`')


def test_a_broken_hook_is_reported_without_its_address_and_leaves_the_job_alone(namespace, hook):
    aim(namespace, hook, 404)
    for secret, words in [("chat", "answered 404"), ("absent", "the Secret is missing")]:
        job = namespace.run("true", name=secret, notify={"secretName": secret, "events": ["Succeeded"]})
        message = job.wait_event("NotifyFailed")["message"]
        assert words in message and "cgi-bin" not in message
        assert job.phase() == "Succeeded"
        wait_until(lambda job=job: not job.pods(role="notifier"), "the notifier to go")
    (said,) = posts(hook, 404)
    assert "/chat succeeded after" in said
