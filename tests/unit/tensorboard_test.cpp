#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/json.h"
#include "render/render.h"
#include "support/jobs.h"
#include "support/world.h"

namespace trainingjob {
namespace {

const std::string kClaim = R"("checkpoint": {"dir": "/c", "claimName": "saves"})";
const std::string kOnClaim = "{" + kClaim + R"(, "tensorboard": {"keepSeconds": 100}})";

Json boardSpecOf(const std::string& spec) {
  return Json::parse(renderPod(jobWith(spec), tensorBoardPod(1), {.tensorBoardImage = "board"}))["spec"];
}

TEST(TensorBoard, FindsTheVolumeThatHoldsTheLogs) {
  const std::string volumes = R"("template": {"spec": {
    "volumes": [{"name": "n", "nfs": {}}, {"name": "e", "emptyDir": {}}],
    "containers": [{"volumeMounts": [{"name": "n", "mountPath": "/nfs"}, {"name": "e", "mountPath": "/c/scratch"}]}]}})";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/c/logs", "/c"}, {"/nfs/run", "/nfs"}, {"gs://bucket/run", "/tmp"}, {"/c/scratch/logs", ""}, {"/nfs2", ""}};
  for (const auto& [logDir, mounted] : cases) {
    const std::string spec = fmt::format(R"({{{}, {}, "tensorboard": {{"logDir": "{}"}}}})", kClaim, volumes, logDir);
    World world(spec);
    world.startAll();
    EXPECT_EQ(world.condition("TensorBoardReady").reason, mounted.empty() ? "NoSharedVolume" : "Starting") << logDir;
    if (mounted.empty()) continue;
    const Json mount = boardSpecOf(spec)["containers"][0]["volumeMounts"].back();
    EXPECT_EQ(mount["mountPath"], mounted);
    EXPECT_EQ(mount.value("readOnly", false), mounted != "/tmp");
  }
}

TEST(TensorBoard, ItsTemplateOverridesButBringsNoGpu) {
  const Json spec = boardSpecOf("{" + kClaim + R"(, "tensorboard": {"template": {"spec": {"containers": [
    {"image": "mine", "env": [{"name": "KEY"}], "resources": {"limits": {"memory": "1Gi", "nvidia.com/gpu": 1}}}]}}},
    "template": {"spec": {"containers": [{"securityContext": {"runAsUser": 7, "privileged": true}}]}}})");
  const Json& container = spec["containers"][0];
  EXPECT_EQ(container["image"], "mine");
  EXPECT_EQ(container["env"].size(), 3);
  EXPECT_EQ(container["resources"].dump(), R"({"limits":{"memory":"1Gi"}})");
  EXPECT_EQ(spec["securityContext"].dump(), R"({"runAsUser":7})");
  EXPECT_EQ(spec["automountServiceAccountToken"], false);
}

TEST(TensorBoard, GetsWhatTheChiefNeedsToReachABucket) {
  const auto podWith = [](const std::string& board) {
    const Job job = jobWith("{" + kClaim + R"(, "tensorboard": )" + board + R"(, "template": {
      "metadata": {"annotations": {"gke-gcsfuse/volumes": "true", "k8s.v1.cni.cncf.io/networks": "rdma"},
                   "labels": {"azure.workload.identity/use": "true", "app": "trainer"}},
      "spec": {"serviceAccountName": "trainer", "containers": [{}]}}})");
    return Json::parse(renderPod(job, tensorBoardPod(1), {}));
  };
  const Json pod = podWith("{}");
  EXPECT_EQ(child(pod, "spec", "serviceAccountName"), "trainer");
  EXPECT_EQ(child(pod, "metadata", "annotations", "gke-gcsfuse/volumes"), "true");
  EXPECT_EQ(child(pod, "metadata", "labels", "azure.workload.identity/use"), "true");
  EXPECT_TRUE(child(pod, "metadata", "annotations", "k8s.v1.cni.cncf.io/networks").is_null());
  EXPECT_TRUE(child(pod, "metadata", "labels", "app").is_null());
  const Json own = podWith(R"({"template": {"spec": {"serviceAccountName": "reader"}}})");
  EXPECT_EQ(child(own, "spec", "serviceAccountName"), "reader");
}

TEST(TensorBoard, CannotReachTheFolderOfAJobWithAStore) {
  const std::string store = R"({"checkpoint": {"dir": "/c", "store": "s3://bucket"}, "tensorboard": )";
  EXPECT_THAT(jobWith(store + "{}}").spec.tensorboard->problem,
              testing::StartsWith("/c/logs is on each pod's own disk"));
  EXPECT_EQ(jobWith(store + R"({"logDir": "s3://bucket/logs"}})").spec.tensorboard->problem, "");
}

TEST(TensorBoard, HasAUrlOnlyWhileItAnswersAndOutlivesTheJob) {
  World world(kOnClaim);
  EXPECT_TRUE(world.boardPods.empty());
  world.startAll();
  Pod& board = world.boardPods.at(tensorBoardPod(1));
  board.readySince = world.now;
  world.crash();
  EXPECT_EQ(world.status().tensorboard.url, "");
  world.sleep();
  EXPECT_EQ(world.status().tensorboard.url, "http://job-tensorboard.team.svc:6006");

  world.boardPods.clear();
  world.settle();
  EXPECT_EQ(world.status().tensorboard.url, "");
  world.sleep();
  EXPECT_TRUE(world.boardPods.contains(tensorBoardPod(2)));
  EXPECT_EQ(world.status().attempt, 2);

  world.startAll();
  world.exit("worker-0", 0);
  EXPECT_EQ(world.sleep(), 100s);
  EXPECT_TRUE(world.boardPods.empty());
  EXPECT_EQ(world.condition("TensorBoardReady").reason, "Expired");
}

TEST(TensorBoard, BacksOffWhenItsPodsKeepBeingLost) {
  World world(R"({"tensorboard": {"logDir": "gs://bucket"}})");
  for (const Duration delay : {10s, 20s, 40s}) {
    world.boardPods.clear();
    world.settle();
    EXPECT_EQ(world.sleep(), delay);
  }
}

TEST(TensorBoard, StandsAsideWhileTrainingCannotStart) {
  World world(kOnClaim);
  world.pod("worker-0").node = "gpu";
  world.settle();
  world.pass(119s);
  EXPECT_FALSE(world.boardPods.empty());
  world.pass(1s);
  EXPECT_TRUE(world.boardPods.empty());
  world.pod("worker-0").running = true;
  world.settle();
  EXPECT_EQ(world.boardPods.size(), 1);
}

}  // namespace
}  // namespace trainingjob
