"""What the Python hook does about the checkpoint folder."""

import pytest

# Says what it was given, saves, and fails.
SAVER = """
    import os, sys, zipfile
    given = os.environ["TRAINING_RESUME_FROM"]
    print("given", [os.path.basename(word) for word in (given, *sys.argv[1:])], flush=True)
    with zipfile.ZipFile(f"checkpoints/step-{len(os.listdir('checkpoints')) + 1}.pt", "w") as save:
        save.writestr("data", "weights")
    sys.exit(1)
"""


def given_in(pod):
    pod.await_output("all done")
    return [line.removeprefix("given ") for line in pod.output().splitlines()[:-1]]


def test_a_process_that_a_shell_loop_starts_again_gets_the_newest_save(python):
    command = '"$@" --resume "$TRAINING_RESUME_FROM" --tag "" ckpt_path=$TRAINING_RESUME_FROM'
    loop = f"for try in 1 2 3; do {command}; done; echo all done"
    assert given_in(python(SAVER, loop, TRAINING_RESUME_FROM="")) == [
        "['', '--resume', '', '--tag', '', 'ckpt_path=']",
        "['step-1.pt', '--resume', 'step-1.pt', '--tag', '', 'step-1.pt']",
        "['step-2.pt', '--resume', 'step-2.pt', '--tag', '', 'step-2.pt']",
    ]


def test_a_model_that_is_overwritten_under_a_plain_name_counts_too(python):
    script = SAVER.replace("step-{len(os.listdir('checkpoints')) + 1}", "model")
    assert given_in(python(script, '"$@"; "$@"; echo all done', TRAINING_RESUME_FROM="")) == ["['']", "['model.pt']"]


@pytest.mark.parametrize(
    "experiments",
    [
        '"$@" a; "$@" b',
        'SEED=1 "$@"; SEED=2 "$@"',
        'export TRAINING_RESUME_FROM=own; "$@"; "$@"',
    ],
)
def test_another_experiment_or_a_save_of_the_users_choice_is_left_alone(python, experiments):
    given = given_in(python(SAVER, f"{experiments}; echo all done", TRAINING_RESUME_FROM=""))
    assert len(given) == 2 and "step" not in "".join(given)


def test_a_script_that_lists_the_folder_sees_only_its_own_files(python, tmp_path):
    (tmp_path / "checkpoints/.trainingjob-saves/copy-1/save").mkdir(parents=True)
    (tmp_path / "checkpoints/.trainingjob-saves/copy-1/save/a.txt").touch()
    (tmp_path / "checkpoints/a.txt").touch()
    pod = python("""
        import glob, os, pathlib, pickle, shutil
        assert os.listdir("checkpoints") == ["a.txt"] and os.listdir(b"checkpoints/") == [b"a.txt"]
        assert [file.name for file in pathlib.Path("checkpoints").rglob("*")] == ["a.txt"]
        assert list(os.walk("checkpoints")) == [("checkpoints", [], ["a.txt"])]
        assert "checkpoints" in os.listdir() and glob.glob("checkpoints/.*") == []
        assert pickle.loads(pickle.dumps(os.listdir)) is os.listdir and shutil.rmtree.avoids_symlink_attacks
        shutil.rmtree("checkpoints")
    """)
    assert pod.exit_code() == 0
