"""How a directed supervisor starts attempts, and when it gives its pod up."""

import os
import socket
import subprocess
import time

import pytest
from container import PROGRAM, exit_report

from harness import holds_for, wait_until


@pytest.mark.parametrize("settings", ["", "[", "{}", '{"jobUrl": 7}'])
def test_settings_that_cannot_be_read_are_refused(settings):
    result = subprocess.run([PROGRAM, "run", f"--directed={settings}", "--", "echo", "ran"], capture_output=True)
    assert (result.returncode, result.stdout) == (2, b"")


def test_the_first_attempt_needs_no_controller_and_its_success_ends_the_supervisor(controller, start):
    controller.refuse_all(503)
    pod = start(settings={"firstAttempt": 3}, variables={"TRAINING_ATTEMPT": "3"})
    pod.send("exit 0")
    assert (pod.exit_code(), pod.output(), pod.errors()) == (0, "started 3\n", "")
    words = exit_report(pod.termination_log())
    assert (words["toldToStop"], words["run"]["attempt"]) == (False, 3)


def test_a_failed_command_is_reported_stopped_and_run_again(controller, start):
    pod = start()
    controller.await_process(0, "Running")
    pod.send("printf 'ValueError: bad label' >&2; exit 3")
    ended = controller.await_process(0, "Ended")
    assert ended["exitCode"] == 3 and "ValueError: bad label" in ended["terminationMessage"]
    assert pod.termination_log() == ended["terminationMessage"]

    controller.direct("Stop", 0)
    assert controller.await_process(0, "Stopped") == ended | {"state": "Stopped"}
    assert pod.termination_log() == ""

    controller.direct("Run", 1)
    assert "exitCode" not in controller.await_process(1, "Running")
    pod.send("exit 0")
    assert pod.exit_code() == 0
    assert controller.processes() == [(0, "Running"), (0, "Ended"), (0, "Stopped"), (1, "Running")]
    assert controller.tokens == {"Bearer secret"}
    assert pod.errors() == "ValueError: bad label\ntrainingjob-supervisor: starting attempt 1 in place\n"
    assert "ValueError" not in pod.termination_log() and exit_report(pod.termination_log())["run"]["attempt"] == 1


def test_each_attempt_gets_its_own_values_in_arguments_and_variables(controller, start, tmp_path):
    script = 'echo "$1|$OUT|$TRAINING_RESUME_FROM|$MASTER_ADDR|$PET_MASTER_ADDR|$TRAINING_REPORT_URL"; exit 1'
    variables = {
        "TRAINING_RESUME_FROM": "",
        "MASTER_ADDR": "own",
        "OUT": "run-0",
        "TRAININGJOB_TEMPLATE_OUT": "run-%{trainingjob:TRAINING_ATTEMPT}",
    }
    settings = {"framework": "PyTorch", "port": 29500, "ownValues": ["MASTER_ADDR"]}
    argument = "--resume=%{trainingjob:TRAINING_RESUME_FROM}"
    pod = start("sh", "-c", script, "sh", argument, variables=variables, settings=settings)
    controller.await_process(0, "Ended")
    save = f"{tmp_path}/checkpoints/step-5.pt"
    controller.direct("Run", 2, resumeFrom=save, keptPods=[{"role": "worker", "indexes": "0", "attempt": 0}])
    controller.await_process(2, "Ended")
    assert pod.output().splitlines() == [
        "--resume=|run-0||own||",
        f"--resume={save}|run-2|{save}|own|worker-0-a0.job|{controller.url}/attempts/2/report",
    ]


def test_a_later_attempt_waits_for_the_name_of_a_replaced_chief(controller, start):
    no_such_name, no_error = 3, 0
    with socket.socket(type=socket.SOCK_DGRAM) as dns:
        dns.bind(("127.0.0.1", 53))
        dns.settimeout(30)
        pod = start(settings={"replica": "worker-1", "replicas": {"worker": 2}})
        controller.restart(1)
        for code in (no_such_name, no_such_name, no_error):
            query, asker = dns.recvfrom(512)
            assert b"worker-0-a1" in query and "started 1" not in pod.output()
            dns.sendto(query[:2] + bytes([0x85, 0x80 | code]) + query[4:], asker)
        pod.await_output("started 1")


def test_nothing_read_of_one_attempt_is_reported_as_the_next_ones(controller, start):
    pod = start()
    pod.send("echo step=900 loss=1; echo 'ValueError: old' >&2; exit 1")
    controller.await_process(0, "Ended")
    controller.restart(1)
    pod.send("echo step=5 accuracy=1")
    wait_until(lambda: any(report.get("step") == 5 for report in controller.reports), "the new step")
    later = [report for report in controller.reports if report["supervisor"]["process"].get("attempt") == 1]
    assert not any(word in str(later) for word in ("'step': 900", "loss", "ValueError"))


def test_late_and_repeated_directives_change_nothing(controller, start):
    pod = start()
    controller.restart(2)
    pod.await_output("started 2")
    for order, attempt in [("Stop", 1), ("Run", 1), ("Run", 2), ("Stop", 0)]:
        controller.deliver(order, attempt)
    pod.do(":")
    controller.direct("Stop", 4)
    controller.await_process(4, "Stopped")
    for order, attempt in [("Run", 3), ("Run", 4), ("Stop", 3)]:
        controller.deliver(order, attempt)
    controller.direct("Run", 5)
    pod.await_output("started 5")
    assert pod.output() == "started 0\nstarted 2\ndone\nstarted 5\n"


def test_a_run_whose_stop_was_lost_ends_the_old_command_first(controller, start):
    pod = start()
    pod.do("trap 'echo leaving; exit 1' TERM")
    controller.direct("Run", 1)
    pod.await_output("leaving\nstarted 1\n")


def test_a_checkpoint_outside_the_jobs_directory_is_never_started_from(controller, start, tmp_path):
    pod = start()
    controller.direct("Stop", 0)
    controller.await_process(0, "Stopped")
    controller.direct("Run", 1, resumeFrom=f"{tmp_path}/checkpoints/../another/step-1.pt")
    assert pod.exit_code() == 143
    assert "started 1" not in pod.output() and "not this job's" in pod.errors()


def test_exit_spares_a_running_command_and_is_not_remembered(controller, start):
    pod = start()
    controller.deliver("Exit")
    pod.do(":")
    controller.deliver("Hold")
    pod.send("exit 3")
    controller.await_process(0, "Ended")
    controller.restart(1)
    controller.deliver("Exit")
    pod.send("exit 4")
    assert pod.exit_code() == 4
    assert exit_report(pod.termination_log())["run"]["attempt"] == 1


@pytest.mark.parametrize(("ending", "code"), [("exit 3", 3), ("trap 'exit 0' INT; kill -INT 1", 143)])
def test_the_kubelets_sigterm_ends_an_idle_supervisor_and_never_with_0(controller, start, ending, code):
    pod = start()
    pod.send(ending)
    ended = controller.await_process(0, "Ended")
    pod.signal_from_outside()
    assert pod.exit_code() == code
    assert pod.termination_log() == ended["terminationMessage"]


def test_a_supervisor_that_was_never_directed_soon_gives_up(controller, start):
    controller.refuse_all(503)
    pod = start()
    failed_at = time.monotonic()
    pod.send("exit 3")
    assert pod.exit_code() == 3 and time.monotonic() - failed_at >= 5
    assert "has not answered for 5s" in pod.errors() and "run" in exit_report(pod.termination_log())


def test_a_stopped_supervisor_gives_up_after_a_minute_with_no_directive(controller, start):
    pod = start()
    pod.do("trap 'exit 0' TERM")
    controller.deliver("Stop", 0)
    controller.await_process(0, "Stopped")
    controller.refuse_all(503)
    controller.direct("Hold")
    holds_for(50, pod.is_running, "the supervisor's wait")
    assert pod.exit_code(60) == 143
    assert exit_report(pod.termination_log())["run"]["attempt"] == 0


@pytest.mark.parametrize("counters", ["memory/memory.oom_control", "memory.events"], ids=["cgroup v1", "cgroup v2"])
def test_an_oom_kill_counts_only_in_its_own_attempt(controller, start, counters):
    def count(kills):
        return rf"printf 'oom_kill_disable 0\noom 9\noom_kill {kills}\n' > /sys/fs/cgroup/{counters}"

    def was_oom_killed(attempt):
        return exit_report(controller.await_process(attempt, "Ended")["terminationMessage"])["run"]["oomKilled"]

    folder = os.path.dirname(f"/sys/fs/cgroup/{counters}")
    pod = start(setup=f"mount -t tmpfs fake /sys/fs/cgroup; mkdir -p {folder}; touch {folder}/memory.stat; {count(1)}")
    pod.send(f"{count(2)}; exit 1")
    assert was_oom_killed(0)
    controller.restart(1)
    pod.send("exit 1")
    assert not was_oom_killed(1)
