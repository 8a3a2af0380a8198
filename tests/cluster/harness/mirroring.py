"""A busybox job whose ranks each write a part of a save on their own disk, when a test tells them to."""

import hashlib
import itertools
import re

from .job import Job
from .specs import BUSYBOX, SHELL_PRELUDE, busybox_job, busybox_template, merge, spread
from .waiting import wait_until

PART_BYTES = 64 << 10
LARGE = 16 << 20  # Minutes of a throttled upload, and more than the sockets' buffers hold.
HIDDEN = ".trainingjob-mirror/"
MOST_MARKER_BYTES = 4096

# A save is named after its step, so making one moves the count on to there. Tests save at thousands.
TRAIN = f"""
saves=${{SAVES:-$TRAINING_CHECKPOINT_DIR}}
save() {{
  step=$1
  echo "step $step/100000 loss 0.5"
  mkdir -p $saves/checkpoint-$1
  yes "$1 $TRAINING_ATTEMPT $TRAINING_INDEX" | head -c ${{2:-{PART_BYTES}}} \\
    >$saves/checkpoint-$1/model-rank$TRAINING_INDEX.bin
  [ $TRAINING_INDEX != 0 ] || : >$saves/checkpoint-$1/DONE
}}
found=$([ -z "$TRAINING_RESUME_FROM" ] || {{ cd "$TRAINING_RESUME_FROM" && md5sum * | xargs; }})
echo "run $TRAINING_ATTEMPT as $TRAINING_INDEX from [$TRAINING_RESUME_FROM] with [$found]"
step=${{TRAINING_RESUME_FROM##*-}}
each_step() {{ :; }}
while :; do
  if [ -e /tmp/order ]; then order=$(cat /tmp/order); rm /tmp/order; eval "$order"; fi
  echo "step $((step += 1))/100000 loss 0.5"
  each_step
  sleep 0.5
done
"""
_orders = itertools.count()


def files_of_save(step, attempt, sizes):
    """What ranks write whose parts have those sizes, by path in the folder of saves."""
    files = {f"checkpoint-{step}/DONE": b""}
    for rank, size in enumerate(sizes):
        line = f"{step} {attempt} {rank}\n".encode()
        files[f"checkpoint-{step}/model-rank{rank}.bin"] = (line * (size // len(line) + 1))[:size]
    return files


def digests(files):
    """For comparing, since pytest would show a difference between megabytes in full."""
    return {name: hashlib.md5(content).hexdigest() for name, content in sorted(files.items())}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_job(bucket, workers=2, name="job", template=None, **spec):
    """The manifest of a job with a store, and its pods on different nodes. Keywords are merged into its spec."""
    template = spread(bucket.given_to(template or busybox_template(TRAIN)))
    roles = {"worker": {"replicas": workers}}
    manifest = busybox_job(
        name=name, framework="PyTorch", template=template, roles=roles, checkpoint={"store": bucket.store}
    )
    return merge(manifest, {"spec": spec})


def run_arguments(user, *flags, first=""):
    """Writes the script into the user's folder, to save in ./output. Returns what `run`s it as the job "job"."""
    (user.folder / "train.sh").write_text(f"{SHELL_PRELUDE}SAVES=./output\n{first}\n{TRAIN}")
    return ["run", "--image", BUSYBOX, "--name", "job", *flags, "--", "sh", "train.sh"]


def published(bucket, scratch, name="job"):
    """The plain files of a job that has ended, of whose hidden folder only a marker may be left."""
    hidden = bucket.list(f"runs/{name}/{HIDDEN}")
    assert len(hidden) <= 1 and sum(hidden.values()) <= MOST_MARKER_BYTES, hidden
    folder = scratch / f"published-{next(_orders)}"
    bucket.copy_to(folder, f"runs/{name}")
    return {path: content for path, content in files_in(folder).items() if not path.startswith(HIDDEN)}


class MirroredJob(Job):
    """A job that runs TRAIN. It remembers what each save must hold."""

    def __init__(self, namespace, name="job", workers=2, folder="/checkpoints"):
        super().__init__(namespace, name)
        self.workers, self.folder = workers, folder
        self.saves = {}
        self.attempt, self.ranks = 0, []

    @classmethod
    def start(cls, namespace, manifest):
        """Returns the job once all its ranks run, from nothing."""
        job = cls(namespace, namespace.apply(manifest).name, manifest["spec"]["roles"]["worker"]["replicas"])
        job.assert_resumed(1, None)
        return job

    def wait_attempt(self, attempt, timeout=120):
        """Returns, for each rank of that attempt, the path that it was given and the digests of what it found there."""

        def probe():
            status = self.status()
            assert status.get("phase") != "Failed" and status.get("attempt", 0) <= attempt, status
            started = {}
            for pod in self.pods():
                if pod.phase == "Running" and not pod.deleting:
                    line = re.search(rf"^run {attempt} as (\d+) from \[(.*)\] with \[(.*)\]$", pod.logs(), re.M)
                    if line:
                        words = line[3].split()
                        started[int(line[1])] = pod, line[2], dict(zip(words[1::2], words[::2], strict=True))
            return len(started) == self.workers and [started[rank] for rank in range(self.workers)]

        # Until then a pod may be on a lost node, whose kubelet gives no log.
        self.wait_status(lambda s: s["attempt"] >= attempt or s["phase"] == "Failed", f"attempt {attempt}", timeout)
        started = wait_until(probe, f"every rank of attempt {attempt} to start", timeout)
        self.attempt, self.ranks = attempt, [pod for pod, _, _ in started]
        return [(path, found) for _, path, found in started]

    def assert_resumed(self, attempt, step, timeout=120, folder=None):
        """Every rank was given that save, or none, and had all its parts when its command started."""
        expected = "", {}
        if step:
            parts = {name.partition("/")[2]: content for name, content in self.saves[step].items()}
            expected = f"{folder or self.folder}/checkpoint-{step}", digests(parts)
        assert self.wait_attempt(attempt, timeout) == [expected] * self.workers

    def have(self, rank, shell_code):
        """Returns once the rank's script has run that code."""
        receipt = f"carried out order <{next(_orders)}>"
        self.ranks[rank].release("order", f"{shell_code}; echo '{receipt}'")
        self.ranks[rank].wait_log(receipt)

    def save(self, step, sizes=None):
        """The chief writes last, as it would after a barrier."""
        sizes = sizes or [PART_BYTES] * self.workers
        for rank in reversed(range(self.workers)):
            self.have(rank, f"save {step} {sizes[rank]}")
        self.saves[step] = files_of_save(step, self.attempt, sizes)

    def wait_arrived(self, step):
        path = f"{self.folder}/checkpoint-{step}"
        return self.wait_status(lambda s: s["checkpoint"]["path"] == path and "mirror" not in s, f"{path} to arrive")

    def wait_written(self, step):
        """Returns the status, once that names the save as one that is still on its way."""
        path = f"{self.folder}/checkpoint-{step}"
        return self.wait_status(lambda s: s["mirror"]["written"]["path"] == path, f"{path} to be on its way")

    def wait_steps(self, count=4):
        """Returns the step that the status shows after that many more."""
        seen = self.wait_status(lambda s: s["progress"]["step"], "a step")["progress"]["step"]
        return self.wait_status(lambda s: s["progress"]["step"] >= seen + count, "more steps")["progress"]["step"]

    def crash(self, rank):
        self.ranks[rank].release("order", "exit 9")

    def finish(self):
        for pod in reversed(self.ranks):
            pod.release("order", "exit 0")

    def holds(self, kind):
        """Whether the condition is True."""
        return (self.condition(kind) or {}).get("status") == "True"

    def files(self, *steps, under=""):
        return {under + name: content for step in steps for name, content in self.saves[step].items()}
