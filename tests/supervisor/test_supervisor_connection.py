"""Reports and directives over a network that refuses, redirects and garbles."""

import json
import ssl
import threading
import time

import pytest
from fake_controller import FakeController, http_answer, process_of

from harness import certificates, holds_for, wait_until

STOP = json.dumps({"directive": {"order": "Stop", "attempt": 0}})
NOTICE = "cannot reach the controller"


def test_the_poll_stays_open_and_names_the_last_directive_without_its_values(controller, start):
    controller.overrides["report"] = lambda _: 503
    pod = start()
    wait_until(lambda: len(controller.polls) == 2, "the second poll")
    controller.deliver("Run", 1)
    pod.await_output("started 1")
    holds_for(2, lambda: len(controller.polls) <= 4, "one open poll")
    named = [body for _, body in controller.polls]
    assert named[:2] == [{}, {"order": "Hold", "attempt": 0}] and named[-1] == {"order": "Run", "attempt": 1}


def test_a_controller_that_answers_polls_at_once_is_not_flooded(controller, start):
    controller.holds_polls = False
    start()
    wait_until(lambda: len(controller.polls) >= 5, "five polls")
    times = [at for at, _ in controller.polls]
    assert all(times[i + 1] - times[i] >= 1 for i in (1, 2, 3))


def test_answers_to_reports_carry_directives_too(controller, start):
    controller.overrides["directive"] = lambda _: 503
    pod = start()
    controller.restart(1)
    pod.await_output("started 1")


@pytest.mark.parametrize("answer", [409, http_answer(200, "{}")], ids=["409", "no directive"])
def test_an_answer_that_means_exit(controller, start, answer):
    controller.refuse_all(answer)
    pod = start()
    wait_until(lambda: len(controller.polls) >= 2, "the answer to be read")
    pod.send("exit 3")
    assert pod.exit_code() == 3


@pytest.mark.parametrize("refusal", [503, 429, 400, b""])
def test_each_change_of_state_is_repeated_until_it_is_taken(controller, start, refusal):
    tries = []

    def refuse_each_state_twice(report):
        tries.append(process_of(report))
        return refusal if tries.count(tries[-1]) <= 2 else None

    controller.overrides["report"] = refuse_each_state_twice
    pod = start()
    controller.await_process(0, "Running")
    pod.send("exit 1")
    controller.await_process(0, "Ended")
    controller.restart(1)


def test_a_report_that_is_never_answered_does_not_delay_news_of_a_failure(controller, start):
    held, released = threading.Event(), threading.Event()

    def hold_the_first(_):
        if not held.is_set():
            held.set()
            released.wait(60)

    controller.overrides["report"] = hold_the_first
    pod = start()
    assert held.wait(30)
    failed_at = time.monotonic()
    pod.send("exit 1")
    controller.await_process(0, "Ended")
    released.set()
    assert time.monotonic() - failed_at < 10


@pytest.mark.parametrize(
    ("answer", "obeyed"),
    [
        (f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{len(STOP):x}\r\n{STOP}\r\n0\r\n\r\n", True),
        (f"HTTP/1.0 200 OK\r\n\r\n{STOP}", True),
        (f"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{STOP}", False),
        (f"HTTP/1.0 200 OK\r\n\r\n{STOP}{' ' * 2_000_000}", False),
        (f"SSH-2.0\r\n\r\n{STOP}", False),
        (http_answer(200, STOP.replace("Stop", "OrderOfALaterRelease")).decode(), False),
    ],
    ids=["chunked", "until closed", "cut short", "too long", "not HTTP", "unknown order"],
)
def test_only_a_whole_answer_is_obeyed(controller, start, answer, obeyed):
    pod = start()
    observer = pod.observer()
    controller.overrides["directive"] = lambda _: answer.encode()
    earlier = len(controller.polls)
    controller.direct("Hold", 1)
    if obeyed:
        controller.await_process(0, "Stopped")
    else:
        wait_until(lambda: len(controller.polls) > earlier + 2, "the answer to be read")
        pod.do(":")
    assert pod.observer() == observer


@pytest.mark.parametrize(("leaders_name", "followed"), [("IP:127.0.0.1", True), ("IP:127.0.0.2", False)])
def test_a_redirect_is_followed_only_to_the_certificate_of_the_original_host(start, tmp_path, leaders_name, followed):
    def tls(name):
        folder = certificates.issue(tmp_path / "tls", name)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return context

    with FakeController(tls=tls("IP:127.0.0.1")) as follower, FakeController("127.0.0.2", tls(leaders_name)) as leader:
        follower.refuse_all(http_answer(307, headers=f"Location: {leader.url}/directive\r\n"))
        pod = start(settings={"jobUrl": follower.url}, variables={"TRAINING_REPORT_CA_FILE": "tls/ca.crt"})
        if followed:
            leader.restart(1)
            pod.await_output("started 1")
        else:
            wait_until(lambda: len(follower.polls) >= 3, "three tries")
            assert not leader.tokens


@pytest.mark.parametrize(
    "work", ["echo step=$step loss=1", "head -c 1000000 /dev/zero >/dev/null"], ids=["printing", "silent but busy"]
)
def test_a_working_command_that_is_cut_off_says_so_now_and_then(controller, start, work):
    controller.refuse_all(b"")
    started_at = time.monotonic()
    pod = start("sh", "-c", f"for step in $(seq 10000); do {work}; sleep 0.2; done")
    for count, earliest in [(1, 15), (2, 25)]:
        wait_until(lambda count=count: pod.errors().count(NOTICE) >= count, "a notice")
        assert time.monotonic() - started_at >= earliest
    assert len(set(pod.errors().splitlines())) == 2


def test_an_idle_command_that_is_cut_off_says_nothing(controller, start):
    controller.refuse_all(b"")
    pod = start()
    holds_for(18, lambda: NOTICE not in pod.errors(), "the silence")


def test_a_command_that_spins_after_its_last_step_is_not_said_to_go_on_again(controller, start):
    controller.refuse_all(b"")
    spin = "while :; do head -c 1000000 /dev/zero >/dev/null; sleep 0.2; done"
    pod = start("sh", "-c", f"echo step=1 loss=1; echo step=2 loss=1; {spin}")
    holds_for(28, lambda: pod.errors().count(NOTICE) <= 1, "at most the notice of those steps")
