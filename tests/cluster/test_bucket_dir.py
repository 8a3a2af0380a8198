"""A checkpoint.dir that is a URI, to which the script writes by itself."""

from harness import busybox_job, wait_until
from harness.training import training_template


def test_the_newest_whole_save_in_the_bucket_is_resumed_from_and_a_torn_one_passed_over(namespace, bucket):
    folder = f"s3://{bucket.name}/x"
    template = bucket.given_to(training_template(["python", "saves_to_bucket.py"]))
    job = namespace.apply(busybox_job(template=template, checkpoint={"dir": folder}))
    pod = job.wait_pod()
    pod.wait_log("run 1 has loaded [] 0\n")
    status = job.wait_status(lambda status: status["checkpoint"]["path"] == f"{folder}/step-40.pt", "the second save")
    assert status["checkpoint"]["step"] == 40
    whole = bucket.read("x/step-40.pt")

    pod.release("go1")
    pod.wait_log(f"run 2 has loaded [{folder}/step-40.pt] 40\n")
    assert 0 < bucket.list()["x/step-60.pt"] < len(whole)
    job.wait_condition("CheckpointWarning", reason="SavePassedOver", message="step-60.pt")

    pod.release("go2")
    job.wait_status(lambda status: status["checkpoint"]["path"] == f"{folder}/step-80.pt", "a later save")
    pod.delete()
    loaded = f"run 3 has loaded [{folder}/step-80.pt] 80\n"
    wait_until(lambda: any(loaded in each.logs() for each in job.live_pods()), "a new pod to resume")
    assert bucket.read("x/step-40.pt") == whole

    namespace.kubectl("delete", "tj", "job", "--cascade=foreground")
    again = namespace.apply(busybox_job(template=template, checkpoint={"dir": folder}))
    again.wait_phase("Failed")
    assert again.condition("Failed")["reason"] == "ExistingSaves"
