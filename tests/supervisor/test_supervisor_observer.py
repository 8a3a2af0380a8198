"""The observer: its last scan, its replacement, and what it counts as idle."""

import contextlib
import os
import signal
import socket
import sys
import threading
import zipfile

import pytest
from fake_controller import http_answer, process_of

from harness import wait_until


def save(pod, step):
    with zipfile.ZipFile(pod.checkpoints / f"step-{step}.pt", "w") as archive:
        archive.writestr("data.pkl", "weights")


def train(pod, first_step):
    pod.do(f"for step in $(seq {first_step} {first_step + 3}); do sleep 0.15; echo step=$step loss=1; done")


def saved_steps(controller):
    return [checkpoint["step"] for checkpoint in controller.checkpoints()]


@pytest.mark.parametrize("state", ["Ended", "Stopped"])
def test_the_last_checkpoint_comes_no_later_than_the_end(controller, start, state):
    pod = start()
    save(pod, 10)
    train(pod, 11)
    if state == "Ended":
        pod.send("exit 1")
    else:
        controller.direct("Stop", 0)
    controller.await_process(0, state)
    end = next(index for index, report in enumerate(controller.reports) if process_of(report)["state"] == state)
    assert any("checkpoint" in report for report in controller.reports[: end + 1])


@pytest.mark.parametrize("refusal", [503, 401, 403, http_answer(307)], ids=["503", "401", "403", "307"])
def test_a_refused_checkpoint_is_taken_as_its_own_attempts_before_a_later_stop_is_reported(controller, start, refusal):
    refused = []

    def refuse_two_checkpoints(report):
        if "checkpoint" in report and len(refused) < 2:
            refused.append(report)
            return refusal
        return None

    controller.overrides["report"] = refuse_two_checkpoints
    pod = start()
    save(pod, 10)
    train(pod, 11)
    controller.direct("Stop", 2)
    controller.await_process(2, "Stopped")
    assert [process_of(report).get("attempt", 0) for report in controller.reports if "checkpoint" in report] == [0]


def test_a_save_of_the_attempt_before_is_not_offered_again(controller, start):
    pod = start()
    save(pod, 50)
    controller.restart(1)
    pod.await_output("started 1")
    save(pod, 20)
    train(pod, 21)
    wait_until(lambda: 20 in saved_steps(controller))
    assert [process_of(report).get("attempt", 0) for report in controller.reports if "checkpoint" in report] == [0, 1]


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_new_observer_finds_what_was_saved_meanwhile_and_nothing_older(controller, start, tmp_path, fate):
    (tmp_path / "checkpoints").mkdir()
    with zipfile.ZipFile(tmp_path / "checkpoints/step-999.pt", "w") as archive:
        archive.writestr("data.pkl", "another job's weights")
    pod = start()
    first = pod.observer()
    os.kill(first, signal.SIGSTOP)
    save(pod, 170)
    train(pod, 171)
    os.kill(first, fate)
    assert wait_until(lambda: saved_steps(controller)) == [170]
    assert pod.observer() != first and any(report.get("step") == 174 for report in controller.reports)
    controller.restart(1)


@pytest.mark.parametrize("directed", [True, False])
def test_a_crash_while_the_observer_hangs_loses_neither_the_save_nor_the_error(controller, start, directed):
    pod = start(settings={} if directed else None, variables={"TRAINING_REPORT_URL": f"{controller.url}/report"})
    os.kill(pod.observer(), signal.SIGSTOP)
    save(pod, 170)
    train(pod, 171)
    pod.send("echo 'ValueError: bad label' >&2; exit 1")
    if directed:
        controller.await_process(0, "Ended")
    else:
        assert pod.exit_code() == 1
    assert saved_steps(controller) == [170] and "ValueError: bad label" in pod.termination_log()


def test_the_observer_is_replaced_again_and_again_and_never_takes_a_state_back(controller, start):
    pod = start()
    pod.send("exit 1")
    ended = controller.await_process(0, "Ended")
    for _ in range(7):
        observer = wait_until(pod.observer, "an observer", poll=0.01)
        reported = len(controller.reports)
        os.kill(observer, signal.SIGKILL)
        wait_until(lambda known=reported: len(controller.reports) > known, "its successor's report", poll=0.01)
        assert process_of(controller.reports[-1]) == ended
    controller.restart(1)


@pytest.fixture
def traffic(private_network):
    """The port of a server that sends each client about 1 MB a second."""
    over = threading.Event()

    def serve():
        with server.accept()[0] as client, contextlib.suppress(OSError):
            while not over.wait(0.05):
                client.sendall(bytes(50_000))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]
        over.set()


def idle_spans(controller):
    return [report["supervisor"]["idleMs"] for report in controller.reports]


def test_the_traffic_of_others_in_its_network_is_no_sign_of_life(controller, start, traffic):
    def download():
        with socket.create_connection(("127.0.0.1", traffic)) as connection:
            while connection.recv(1 << 20):
                pass

    threading.Thread(target=download, daemon=True).start()
    start(sys.executable, "-c", "import socket; idle = socket.create_server(('127.0.0.1', 0)); input()")
    wait_until(lambda: any(idle_spans(controller)), "an idle heartbeat")


def test_its_own_download_is_a_sign_of_life(controller, start, traffic):
    script = (
        f"import socket\nsource = socket.create_connection(('127.0.0.1', {traffic}))\nwhile source.recv(1 << 20): 0"
    )
    start(sys.executable, "-c", script)
    wait_until(lambda: len(controller.reports) >= 4, "three heartbeats")
    assert not any(idle_spans(controller))
