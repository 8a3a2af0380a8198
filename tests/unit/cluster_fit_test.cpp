#include <gmock/gmock.h>

#include "api/exit_report.h"
#include "api/kueue.h"
#include "lifecycle/policy/shared_memory.h"
#include "protocol/pod_settings.h"
#include "render/avoidance.h"
#include "render/pod_group.h"
#include "render/requests.h"
#include "support/jobs.h"

namespace trainingjob {
namespace fit {

const RenderSettings kSupervised{.supervisor = {"operator:1", "", {"key"}}};

// The three texts are further members of the job's spec, of its training container, and of its pod's spec.
Job jobOf(const std::string& spec, const std::string& container = "", const std::string& pod = "") {
  Json patch = Json::parse("{" + spec + "}");
  Json& podSpec = patch["template"]["spec"] = Json::parse("{" + pod + "}");
  podSpec["containers"][0] = Json::parse("{" + container + "}");
  podSpec["containers"][0].update({{"name", "main"}, {"command", {"train"}}});
  Job job = jobWith(patch.dump());
  job.status.attempt = 1;
  return job;
}

Json rendered(const Job& job, PodId id = {1, {Role::Worker, 0}}, const MarkedNodes& marked = {}) {
  return Json::parse(renderPod(job, id, kSupervised, marked));
}

std::string variable(const Job& job, const std::string& name) {
  const Json pod = rendered(job);
  for (const Json& entry : pod["spec"]["containers"][0]["env"]) {
    if (entry["name"] == name) return entry["value"];
  }
  return "unset";
}

TEST(Accelerators, GiveTheProcessesAndTheSharedMemory) {
  struct Case {
    std::string spec, resources, processes, sharedMemory, limits;  // the last is empty for the template's own
  };
  const std::string four = R"(, "roles": {"worker": {"gpus": 4}})", claim = R"({"claims": [{"name": "c"}]})";
  const std::vector<Case> cases{
      {"", R"({"limits": {"amd.com/gpu": 8}})", "8", "64Gi"},
      {"", R"({"limits": {"nvidia.com/mig-1g.5gb": 1, "nvidia.com/mig-2g.10gb": "2"}})", "3", "24Gi"},
      {"", R"({"limits": {"google.com/tpu": 4, "nvidia.com/gpu": 0}})", "4", "32Gi"},
      {"", R"({"limits": {"habana.ai/gaudi": 2, "rdma/hca": 9}})", "2", "16Gi"},
      {"", R"({"limits": {"aws.amazon.com/neuroncore": 2}})", "2", "16Gi"},
      {"", R"({"limits": {"example.com/gpu": 100}})", "1", "2Gi"},
      {R"(, "gpuResource": "example.com/gpu")", R"({"limits": {"example.com/gpu": 2}})", "2", "16Gi"},
      {four, R"({"limits": {"amd.com/gpu": 8}})", "4", "32Gi", R"({"amd.com/gpu": "4"})"},
      {four + R"(, "gpuResource": "a.b/c")", R"({"limits": {"amd.com/gpu": 8}})", "4", "32Gi",
       R"({"amd.com/gpu": 8, "a.b/c": "4"})"},
      {"", claim, "auto", "8Gi"},
      {four + R"(, "gpuResource": "trainingjob.dev/claim")", claim, "4", "32Gi"},
      // A claim can also be for a network, beside GPUs of the usual kind.
      {four, claim, "4", "32Gi", R"({"nvidia.com/gpu": "4"})"},
      {R"(, "roles": {"worker": {"gpus": 0}})", claim, "1", "2Gi"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.spec + c.resources);
    const Job job = jobOf(R"("framework": "PyTorch")" + c.spec, R"("resources": )" + c.resources);
    EXPECT_EQ(variable(job, "PET_NPROC_PER_NODE"), c.processes);
    EXPECT_EQ(formatBytes(sharedMemorySizes(job.spec, {}).at(Role::Worker)), c.sharedMemory);
    const Json limits = c.limits.empty() ? Json::parse(c.resources)["limits"] : Json::parse(c.limits);
    EXPECT_EQ(rendered(job)["spec"]["containers"][0]["resources"]["limits"], limits);
    EXPECT_EQ(totalRequests(job.spec).contains("nvidia.com/gpu"), contains(c.limits, "nvidia.com/gpu"));
  }
}

TEST(Accelerators, AClaimIsLeftToTorchrunInLaterAttemptsToo) {
  const Job job = jobOf(R"("framework": "PyTorch")", R"("resources": {"claims": [{"name": "c"}]})");
  const PodSettings settings =
      *parsePodSettings(formatPodSettings({.identity = identityOf(job, {1, {Role::Worker, 0}}, "")}));
  EXPECT_EQ(commandFor(settings, {}, RunValues{2}).environment["PET_NPROC_PER_NODE"], "auto");
}

TEST(Accelerators, JaxStillFindsItsRankOnThoseThatAreInferred) {
  const std::string jax = R"("framework": "JAX")";
  EXPECT_EQ(variable(jobOf(jax, R"("resources": {"limits": {"google.com/tpu": 4}})"), "SLURM_JOB_ID"), "0");
  EXPECT_EQ(variable(jobOf(jax, R"("resources": {"limits": {"nvidia.com/gpu": 4}})"), "SLURM_JOB_ID"), "unset");
}

TEST(PodLimit, SizesSharedMemoryUnlessTheContainerHasItsOwn) {
  const std::string ofPod = R"("resources": {"limits": {"memory": "1Gi"}})";
  Job job = jobOf("", "", ofPod);
  job.status.sharedMemory = sharedMemorySizes(job.spec, {});
  EXPECT_EQ(formatBytes(job.status.sharedMemory.at(Role::Worker)), "512Mi");
  EXPECT_THAT(sharedMemoryAdvice(job.spec, job.status, Role::Worker), testing::StartsWith("Raise the pod's memory"));
  job = jobOf("", R"("resources": {"limits": {"memory": "512Mi"}})", ofPod);
  EXPECT_EQ(formatBytes(sharedMemorySizes(job.spec, {}).at(Role::Worker)), "256Mi");
}

TEST(Installer, AsksForNoWholeCpusInAGuaranteedPod) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"limits": {"cpu": 8, "memory": "1Gi"}})", "7999m"},
      {R"({"limits": {"cpu": "2", "memory": "1Gi"}, "requests": {"cpu": "2000m", "memory": "1024Mi"}})", "1999m"},
      {R"({"limits": {"cpu": "2500m", "memory": "1Gi"}})", ""},
      {R"({"limits": {"cpu": 1, "memory": "1Gi"}})", ""},
      {R"({"limits": {"cpu": 8, "memory": "1Gi"}, "requests": {"cpu": 4}})", ""},
      {R"({"limits": {"cpu": 8}})", ""}};
  for (const auto& [resources, cpu] : cases) {
    Json expected = Json::parse(resources);
    if (!cpu.empty()) expected["requests"]["cpu"] = expected["limits"]["cpu"] = cpu;
    EXPECT_EQ(rendered(jobOf("", R"("resources": )" + resources))["spec"]["initContainers"][0]["resources"], expected);
  }
}

TEST(Installer, MakesTheCheckpointFolderOnlyForANamedUserOtherThanRoot) {
  const std::string claim = R"("tensorboard": {}, "checkpoint": {"dir": "/c", "claimName": "c")";
  const auto user = [](int id) { return R"("securityContext": {"runAsUser": )" + std::to_string(id) + "}"; };
  const std::vector<std::pair<Job, int>> cases{{jobOf(claim + "}", user(7), user(0)), 7},
                                               {jobOf(claim + "}", "", user(8)), 8},
                                               {jobOf(claim + "}", user(0), user(8)), 0},
                                               {jobOf(claim + "}"), 0},
                                               {jobOf(claim + R"(, "subPath": "")" + "}", user(7)), 0}};
  for (const auto& [job, expected] : cases) {
    for (const PodId id : {PodId{1, {Role::Worker, 0}}, tensorBoardPod(1)}) {
      Json maker = rendered(job, id)["spec"]["initContainers"][0];
      EXPECT_EQ(contains(maker.dump(), "/claim/job"), expected != 0) << maker;
      EXPECT_EQ(asInteger(maker["securityContext"]["runAsUser"]).value_or(0), expected);
    }
  }
}

TEST(OpenShift, NoPodNamesAUserUnderARestrictedProfile) {
  const std::string spec = R"("tensorboard": {}, "checkpoint": {"dir": "/c", "claimName": "c"},
    "template": {"metadata": {"annotations": {"openshift.io/required-scc": "restricted-v2"}}})";
  Job job = jobOf(spec, "", R"("securityContext": {"runAsNonRoot": true})");
  job.status.records.recovery.avoidedNodes["n7"] = {};
  for (const Json& pod :
       {rendered(job), rendered(job, tensorBoardPod(1)), markerOf(job, "n7", {}, kSupervised.supervisor)})
    EXPECT_FALSE(contains(pod.dump(), "runAsUser") || contains(pod.dump(), "fsGroup")) << pod;
}

TEST(Accelerators, TpusOnSeveralHostsAreToldOfEachOther) {
  const std::string tpus = R"("resources": {"limits": {"google.com/tpu": 4}})";
  const Job job = jobOf(R"("roles": {"chief": {}, "worker": {}})", tpus);
  EXPECT_EQ(variable(job, "TPU_WORKER_ID"), "1");
  EXPECT_EQ(variable(job, "TPU_WORKER_HOSTNAMES"),
            "chief-0-a1." + serviceName(job) + ",worker-0-a1." + serviceName(job));
  EXPECT_EQ(variable(jobOf("", tpus), "TPU_WORKER_ID"), "unset");
  EXPECT_EQ(variable(jobOf(R"("roles": {"worker": {"replicas": 2, "gpus": 4}})"), "TPU_WORKER_ID"), "unset");
}

TEST(Autoscalers, MayEvictFromSpotNodesOfGke) {
  const Json pod = rendered(jobOf("", "", R"("nodeSelector": {"cloud.google.com/gke-spot": "true"})"));
  EXPECT_FALSE(pod["metadata"]["annotations"].contains("cluster-autoscaler.kubernetes.io/safe-to-evict"));
}

// The fields are those of PodGroupSpec and PodSchedulingGroup in k8s.io/api.
TEST(Gangs, KubernetesOwnTakesEveryTrainer) {
  Job job = jobOf(R"("roles": {"worker": {"replicas": 3}})", "", R"("priorityClassName": "high")");
  job.status.records.attempt.pods.podGroup = Gang::Kubernetes;
  const Json group = parseJson(renderPodGroup(job, Gang::Kubernetes));
  EXPECT_EQ(group["apiVersion"], "scheduling.k8s.io/v1beta1");
  EXPECT_EQ(group["spec"]["schedulingPolicy"], R"({"gang": {"minCount": 3}})"_json);
  EXPECT_EQ(group["spec"].size(), 2);
  EXPECT_EQ(group["spec"]["priorityClassName"], "high");
  EXPECT_EQ(rendered(job)["spec"]["schedulingGroup"], (Json{{"podGroupName", group["metadata"]["name"]}}));
}

TEST(Autoscalers, AreHeldOffReplicasUnlessTheTemplateSaysOtherwise) {
  const Job job = jobOf(
      R"("tensorboard": {"logDir": "s3://logs"}, "template": {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "false"}}})");
  const char* const evict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  EXPECT_EQ(rendered(jobOf(""))["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"], "true");
  EXPECT_EQ(rendered(job)["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"], "false");
  EXPECT_EQ(rendered(job)["metadata"]["annotations"][evict], "false");
  EXPECT_EQ(rendered(job, tensorBoardPod(1))["metadata"]["annotations"],
            (Json{{evict, "true"},
                  {kContainerAnnotation, "tensorboard"},
                  {"kubectl.kubernetes.io/default-container", "tensorboard"}}));
}

TEST(Markers, StandInForTheNamesOfTheirNodesAlone) {
  Job job = jobOf("", "", R"("priorityClassName": "high")");
  job.status.records.recovery.avoidedNodes = {{"n7", Time(90s)}, {"n8", Time(90s)}};
  const Json marker = markerOf(job, "n7", Time(30s), kSupervised.supervisor);
  EXPECT_EQ(marker["spec"]["containers"][0]["command"].back(), "60");
  EXPECT_EQ(marker["spec"]["priorityClassName"], "high");
  EXPECT_FALSE(marker["metadata"]["labels"].contains(kJobLabel));

  const auto affinity = [&](const MarkedNodes& marked) {
    return rendered(job, {1, {Role::Worker, 0}}, marked)["spec"]["affinity"];
  };
  EXPECT_FALSE(affinity({"n7", "n8"}).contains("nodeAffinity"));
  EXPECT_FALSE(affinity({}).contains("podAntiAffinity"));
  EXPECT_THAT(affinity({"n7"}).dump(), testing::AllOf(testing::HasSubstr("podAntiAffinity"), testing::HasSubstr("n8"),
                                                      testing::Not(testing::HasSubstr("n7"))));
}

TEST(Markers, AreNoUseWhereOneRoleCouldPreemptThem) {
  EXPECT_TRUE(canMarkNodes(jobOf(""), kSupervised.supervisor));
  EXPECT_FALSE(canMarkNodes(jobOf(""), {}));
  const Job job =
      jobOf(R"("roles": {"ps": {"template": {"spec": {"priorityClassName": "high", "containers": [{}]}}}})");
  EXPECT_FALSE(canMarkNodes(job, kSupervised.supervisor));
}

TEST(HostNetwork, OnlyAReplicaThatListensReservesThePort) {
  const std::string two = R"("roles": {"worker": {"replicas": 2}})", onHost = R"("hostNetwork": true)";
  const std::vector<std::tuple<Job, int, int>> cases{
      {jobOf(two + R"(, "framework": "JAX")", "", onHost), 1234, 0},
      {jobOf(two + R"(, "framework": "TensorFlow")", "", onHost), 2222, 2222},
      {jobOf(two + R"(, "port": 7000)", "", onHost), 7000, 0},
      {jobOf(two, "", onHost), 29500, 0},
      {jobOf("", "", onHost), 0, 0},
      {jobOf(two + R"(, "framework": "JAX")"), 0, 0},
      {jobOf(two + R"(, "framework": "JAX")", R"("ports": [{"containerPort": 1234}])", onHost), 0, 0}};
  for (const auto& [job, ofChief, ofWorker] : cases) {
    for (const auto& [index, expected] : {std::pair(0, ofChief), {1, ofWorker}}) {
      Json ports = rendered(job, {1, {Role::Worker, index}})["spec"]["containers"][0]["ports"];
      EXPECT_LE(ports.size(), 1);
      EXPECT_EQ(asInteger(ports[0]["hostPort"]).value_or(0), expected);
    }
  }
}

TEST(Kueue, APodsIndexCountsWithinItsRole) {
  Job job = jobOf(R"("roles": {"chief": {}, "worker": {"replicas": 2}, "evaluator": {}})");
  job.status.records.attempt.pods.kueueQueue = "ml";
  const auto index = [&](Replica replica) {
    return rendered(job, {1, replica})["metadata"]["labels"][kueue::kIndexLabel];
  };
  EXPECT_EQ(index({Role::Chief, 0}), "0");
  EXPECT_EQ(index({Role::Worker, 1}), "1");
  EXPECT_EQ(index({Role::Evaluator, 0}), nullptr);
}

TEST(ExitReport, FitAnyRoomAndKeepTheirVerdict) {
  const SeenSave save{.path = "/c/" + std::string(100, 's'), .stamp = {}};
  const ExitReport words{.toldToStop = true,
                         .sharedMemory = {64 * kGiB, 64 * kGiB},
                         .diagnosis = Diagnosis{Cause::SharedMemory, std::string(kMaxMessageBytes, 'e'), true},
                         .interruptedBy = "SIGQUIT",
                         .run = ExitReport::Run{1234, Time(1'800'000'000'123ms), true},
                         .unreported = std::make_shared<UnreportedSaves>(UnreportedSaves{ScanResult{1, {8, save}}})};
  for (std::size_t room = 200; room <= kMaxTerminationBytes; room += 7) {
    SCOPED_TRACE(room);
    std::string message = formatTerminationMessage(std::string(2000, 'o'), words, room);
    ASSERT_LE(message.size(), room);
    const ExitReport read = takeExitReport(message).value();
    ASSERT_TRUE(read.toldToStop && read.run->oomKilled && read.diagnosis->cause == Cause::SharedMemory);
    ASSERT_FALSE(contains(read.diagnosis->message, "o"));
    ASSERT_TRUE(room < 450 || (read.sharedMemory.full() && read.diagnosis->message.size() > 100));
    ASSERT_TRUE(room < 1000 || read.unreported);
    ASSERT_TRUE(room < 3700 || message.size() >= 1024);
  }
}

}  // namespace fit
}  // namespace trainingjob
