"""The next attempt's imports are done beforehand, and only where that can change nothing."""

import json
import os
import re
import textwrap
from pathlib import Path

import pytest

from harness import holds_for, scripts, wait_until

PYTORCH = scripts.CACHE / "pytorch/bin"
# Says whether `first` and `second` were imported before its attempt began, and takes a step.
REPORT = """
import json, os, sys, time
began = os.stat("began").st_mtime_ns
early = [name for name in ("first", "second") if name in sys.modules and sys.modules[name].AT < began]
print(json.dumps({"attempt": os.environ["TRAINING_ATTEMPT"], "early": early, "argv": sys.argv, "path": sys.path,
                  "variables": dict(os.environ), "score": open("/proc/self/oom_score_adj").read(),
                  "saw": getattr(sys.modules.get("second"), "SAW", None)}), flush=True)
print("step 1", flush=True); time.sleep(0.3); print("step 2", flush=True)
while not os.path.exists("fail"): time.sleep(0.02)
os.unlink("fail")
raise ValueError("told to")
"""
LIBRARY = "import time\nAT = time.time_ns()\n"


class Job:
    def __init__(self, controller, start, program, folder):
        self.controller, self.start_pod, self.program, self.folder = controller, start, program, folder
        self.packages = folder / "site-packages"
        self.packages.mkdir()
        self.attempt = 0
        self.install("first")
        self.install("second")
        self.write("import first\nimport second")

    def install(self, name, code=""):
        (self.packages / f"{name}.py").write_text(LIBRARY + textwrap.dedent(code))

    def write(self, imports):
        (self.folder / "train.py").write_text(f'"""A script."""\n{imports}\nprint("its own code ran")\n{REPORT}')

    def start(self, *command, settings=(), **keywords):
        (self.folder / "began").touch()
        variables = {"PYTHONPATH": str(self.packages), "PATH": f"{PYTORCH}:{os.environ['PATH']}"}
        command = command or ("python", "train.py", "--attempt=%{trainingjob:TRAINING_ATTEMPT}")
        settings = {"startsWarm": True, **dict(settings)}
        variables |= keywords.pop("variables", {})
        self.pod = self.start_pod(*command, settings=settings, variables=variables, program=self.program, **keywords)

    def waiting(self):
        """The ids of the processes that have done their imports."""
        found = []
        for pid in self.pod.processes():
            try:
                is_warm = b"TRAININGJOB_IMPORTS" in Path(f"/proc/{pid}/environ").read_bytes()
                if is_warm and Path(f"/proc/{pid}/wchan").read_text().startswith("unix_stream"):
                    found.append(pid)
            except OSError:
                pass
        return found

    def await_warm(self, count=1):
        wait_until(lambda: len(self.waiting()) == count, "the warm processes")

    def reports(self, count=1):
        def said():
            reports = map(json.loads, re.findall(r'{"attempt.*?"saw": [^}]*}', self.pod.output()))
            own = [report for report in reports if report["attempt"] == str(self.attempt)]
            return len(own) == count and own

        return wait_until(said, f"the report of attempt {self.attempt}", timeout=120)

    def restart(self, count=1, **run):
        (self.folder / "began").touch()
        self.attempt += 1
        self.controller.restart(self.attempt, **run)
        return self.reports(count)


@pytest.fixture
def job(controller, start, hooked_program, tmp_path):
    return Job(controller, start, hooked_program, tmp_path)


def test_a_warm_attempt_sees_what_a_cold_one_does_and_fails_alike(job, controller):
    job.install("second", "import sys; print('a warning of second', file=sys.stderr)")
    job.start()
    (cold,) = job.reports()
    job.await_warm()
    assert job.pod.output().count("its own code ran") == 1 and job.pod.errors().count("a warning") == 1
    (job.folder / "fail").touch()
    cold_end = controller.await_process(0, "Ended")
    cold_errors = job.pod.errors()

    (warm,) = job.restart()

    assert (cold["early"], warm["early"]) == ([], ["first", "second"])
    assert warm["argv"] == ["train.py", "--attempt=1"]
    assert (warm["path"], warm["score"]) == (cold["path"], cold["score"])
    differing = {name for name, _ in set(cold["variables"].items()) ^ set(warm["variables"].items())}
    assert all(name.startswith(("TRAINING", "KUBEFLOW")) for name in differing), differing
    assert not {"TRAININGJOB_GATE", "TRAININGJOB_IMPORTS"} & set(warm["variables"])
    (job.folder / "fail").touch()
    assert controller.await_process(1, "Ended")["exitCode"] == cold_end["exitCode"] == 1
    assert job.pod.errors() == f"{cold_errors}trainingjob-supervisor: starting attempt 1 in place\n{cold_errors}"


def test_each_attempt_has_the_next_one_warm(job):
    job.start()
    for _ in range(3):
        job.await_warm()
        assert job.restart()[0]["early"] == ["first", "second"]


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            "import fcntl, os, contextlib\nwith contextlib.suppress(OSError): fcntl.ioctl(0, 0x46C8)", id="device"
        ),
        pytest.param("import socket; socket.socket().connect_ex(('127.0.0.1', 9))", id="network"),
        pytest.param("STARTED = time.time()", id="clock"),
        pytest.param("STARTED = time.monotonic()", id="steady-clock"),
        pytest.param("import datetime; STARTED = datetime.datetime.now()", id="date"),
        pytest.param("open('log', 'w').close()", id="write"),
        pytest.param("import glob; SAVES = glob.glob('checkpoints/*')", id="listing"),
        pytest.param("import subprocess; subprocess.run(['true'])", id="program"),
        pytest.param("import helper", id="users-module"),
        pytest.param("import sys; sys.path.insert(0, '/elsewhere')", id="path"),
    ],
)
def test_an_import_that_is_not_safe_waits_for_its_attempt(job, code):
    (job.folder / "helper.py").write_text("print('the helper ran')")
    job.install("second", code)
    job.start()
    job.await_warm()
    assert job.pod.output().count("the helper ran") <= 1
    assert job.restart()[0]["early"] == ["first"]


@pytest.mark.parametrize(
    ("imports", "early"),
    [
        ("import os, first\nos.environ['SETTING'] = 'x'\nimport second", ["first"]),
        ("from first import AT\nimport helper\nimport json", ["first", "second"]),
    ],
)
def test_only_imports_that_precede_all_of_the_users_code_are_done(job, imports, early):
    (job.folder / "helper.py").write_text("import second\nopen('helper-ran', 'a').write('.')")
    job.write(imports)
    job.start()
    job.await_warm()
    assert job.restart()[0]["early"] == early
    assert "helper" not in imports or (job.folder / "helper-ran").read_text() == ".."


CHANGES = {
    "variable": ("import os; SAW = os.environ['TRAINING_ATTEMPT']", lambda job: None, "1"),
    "kept-variables": ("import os; ALL = dict(os.environ); SAW = 0", lambda job: None, 0),
    "arguments": ("import sys; SAW = sys.argv[1]", lambda job: None, "--attempt=1"),
    "file": ("SAW = open('setting').read()", lambda job: (job.folder / "setting").write_text("newer"), "newer"),
    "package": ("SAW = 'old'", lambda job: job.install("second", "SAW = 'upgraded'"), "upgraded"),
    "shadow": ("", lambda job: (job.folder / "second.py").write_text(LIBRARY + "SAW = 'own'"), "own"),
    "script": ("", lambda job: job.write("import first"), None),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_the_imports_are_thrown_away_if_what_they_read_has_changed(job, kind):
    code, change, seen = CHANGES[kind]
    (job.folder / "setting").write_text("old")
    job.install("second", code)
    job.start()
    job.await_warm()
    change(job)
    (report,) = job.restart()
    assert (report["early"], report["saw"], report["argv"][1]) == ([], seen, "--attempt=1")


def test_a_package_that_was_installed_from_source_is_the_users_own(job):
    record = job.packages / "second-1.0.dist-info"
    record.mkdir()
    (record / "direct_url.json").write_text(json.dumps({"url": job.folder.as_uri(), "dir_info": {}}))
    (record / "RECORD").write_text("second.py,,\n")
    job.start()
    job.await_warm()
    assert job.restart()[0]["early"] == ["first"]


def test_what_a_library_has_kept_of_python_still_works(job):
    job.install("first", "import io\nfrom sys import argv\nclass Files: open = io.open")
    job.write("import first\nimport second\nsecond.SAW = [first.argv[1], first.Files().open('began').read()]")
    job.start()
    job.await_warm()
    (report,) = job.restart()
    assert (report["early"], report["saw"]) == (["first", "second"], ["--attempt=1", ""])


def test_a_library_that_only_goes_through_the_variables_stays_warm(job):
    job.install("second", "import os; SAW = [name for name, _ in os.environ.items() if name.startswith('SECOND_')]")
    job.start()
    job.await_warm()
    assert job.restart()[0]["early"] == ["first", "second"]


@pytest.mark.parametrize("command", [("python", "-I", "train.py"), ("sh", "-c", "python train.py")])
def test_a_command_that_the_hook_cannot_hold_is_never_started_early(job, command):
    job.write("")
    job.start(*command)
    job.pod.await_output("step 2")
    holds_for(3, lambda: job.pod.programs().count("python") == 1, "one Python")


@pytest.mark.parametrize("framework", ["Generic", "PyTorch", "TensorFlow", "JAX", "MXNet", "XGBoost"])
def test_a_spare_is_warm_though_it_learns_its_rank_only_with_its_first_attempt(job, controller, framework):
    settings = {"standsBy": True, "firstAttempt": 1, "framework": framework, "port": 29500}
    job.start(settings=settings, variables={"LOCAL_RANK": "0"})
    job.await_warm()
    assert job.pod.output() == ""
    (job.folder / "began").touch()
    job.attempt = 1
    controller.direct("Run", 1)
    assert job.reports()[0]["early"] == ["first", "second"]


def test_it_gives_way_when_memory_gets_short_and_the_attempt_goes_on(job):
    meminfo = job.folder / "meminfo"
    meminfo.write_text("MemTotal: 64000000 kB\nMemAvailable: 60000000 kB\n")
    job.start(setup=f"mount --bind {meminfo} /proc/meminfo")
    job.await_warm()
    with meminfo.open("r+") as file:
        file.write("MemTotal: 64000000 kB\nMemAvailable: 15000000 kB\n")
    wait_until(lambda: job.pod.programs().count("python") == 1, "only the command")
    assert job.controller.processes() == [(0, "Running")]
    assert job.restart()[0]["early"] == []


@pytest.mark.heavy
@pytest.mark.parametrize(
    "launcher", [["torchrun"], ["python", "-m", "torch.distributed.run"]], ids=["script", "module"]
)
def test_torchrun_and_its_ranks_are_warm_and_train_to_the_same_bits(job, launcher):
    training = """
import torch.distributed
torch.distributed.init_process_group("gloo")
torch.manual_seed(int(os.environ["RANK"]))
torch.distributed.all_reduce(total := torch.nn.Linear(64, 64)(torch.randn(64)).detach().sum())
second.SAW = [os.environ["RANK"], total.item().hex(), torch.get_num_threads()]
"""
    job.write("import os, first, torch, second" + training)
    job.start(
        *launcher, "--nproc-per-node=2", "train.py", "%{trainingjob:TRAINING_ATTEMPT}", variables={"LOCAL_RANK": "0"}
    )
    cold = job.reports(2)
    job.await_warm(3)
    warm = job.restart(2)
    assert [(report["early"], report["argv"][1]) for report in warm] == [(["first", "second"], "1")] * 2
    assert sorted(report["saw"] for report in warm) == sorted(report["saw"] for report in cold)
    assert "Warning" not in job.pod.errors().partition("attempt 1")[2]
