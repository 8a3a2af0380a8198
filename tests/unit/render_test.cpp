#include "render/render.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "lifecycle/policy/shared_memory.h"
#include "support/jobs.h"

namespace trainingjob {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using Environment = std::map<std::string, std::string>;

Json podOf(const std::string& specPatch, Replica replica = {Role::Worker, 0}) {
  Job job = jobWith(specPatch);
  job.status.attempt = 2;
  job.status.sharedMemory = sharedMemorySizes(job.spec, {});
  return Json::parse(renderPod(job, {2, replica}, {.reportUrl = "http://operator"}));
}

Environment environmentOf(const Json& pod) {
  Environment environment;
  for (const Json& entry : pod["spec"]["containers"][0]["env"]) environment[entry["name"]] = entry["value"];
  return environment;
}

Environment variablesOf(const std::string& framework, Replica replica) {
  const std::string roles = R"({"chief": {}, "worker": {"replicas": 2, "gpus": 4}, "ps": {}, "evaluator": {}})";
  return environmentOf(podOf(R"({"framework": ")" + framework + R"(", "roles": )" + roles + "}", replica));
}

std::string containerWith(const std::string& fields) {
  return R"("template": {"spec": {"containers": [{"name": "main", )" + fields + "}]}}";
}

const std::string kService = serviceName(jobWith());
const std::string kChiefHost = "chief-0-a2." + kService;

TEST(Render, EachFrameworkGetsItsVariables) {
  const std::map<std::string, Environment> expected{
      {"Generic",
       {{"TRAINING_ROLE", "worker"},
        {"TRAINING_INDEX", "1"},
        {"TRAINING_ATTEMPT", "2"},
        {"TRAINING_RESUME_FROM", ""},
        {"TRAINING_CHIEF_HOST", kChiefHost},
        {"TRAINING_WORKER_HOSTS", "worker-0-a2." + kService + ",worker-1-a2." + kService},
        {"TRAINING_PS_HOSTS", "ps-0-a2." + kService},
        {"TRAINING_REPORT_URL", "http://operator/v1/namespaces/team/trainingjobs/job/report"}}},
      {"PyTorch",
       {{"MASTER_ADDR", kChiefHost},
        {"MASTER_PORT", "29500"},
        {"WORLD_SIZE", "3"},
        {"RANK", "2"},
        {"NODE_RANK", "2"},
        {"TRAINING_NUM_PROCESSES", "12"},
        {"PET_MASTER_ADDR", kChiefHost},
        {"PET_MASTER_PORT", "29500"},
        {"PET_NNODES", "3"},
        {"PET_NODE_RANK", "2"},
        {"PET_NPROC_PER_NODE", "4"}}},
      {"JAX", {{"JAX_COORDINATOR_ADDRESS", kChiefHost + ":1234"}, {"JAX_NUM_PROCESSES", "3"}, {"JAX_PROCESS_ID", "2"}}},
      {"MXNet",
       {{"DMLC_ROLE", "worker"},
        {"DMLC_PS_ROOT_URI", kChiefHost},
        {"DMLC_PS_ROOT_PORT", "9091"},
        {"DMLC_NUM_SERVER", "1"},
        {"DMLC_NUM_WORKER", "2"}}},
      {"XGBoost",
       {{"DMLC_TRACKER_URI", kChiefHost},
        {"DMLC_TRACKER_PORT", "9091"},
        {"DMLC_TASK_ID", "2"},
        {"DMLC_NUM_WORKER", "3"}}}};
  for (const auto& [framework, variables] : expected) {
    EXPECT_THAT(variablesOf(framework, {Role::Worker, 1}), IsSupersetOf(variables)) << framework;
  }
  EXPECT_EQ(variablesOf("MXNet", {Role::Chief, 0})["DMLC_ROLE"], "scheduler");
  EXPECT_EQ(variablesOf("MXNet", {Role::Ps, 0})["DMLC_ROLE"], "server");
  EXPECT_THAT(variablesOf("PyTorch", {Role::Evaluator, 0}), Not(Contains(Key("RANK"))));
  EXPECT_THAT(variablesOf("PyTorch", {Role::Worker, 0}), Not(Contains(Key("LOCAL_RANK"))));
  EXPECT_EQ(variablesOf("PyTorch", {Role::Chief, 0})["LOCAL_RANK"], "0");
}

TEST(Render, TensorFlowKeepsTheEvaluatorOutOfTheTrainersCluster) {
  const Json config = Json::parse(variablesOf("TensorFlow", {Role::Worker, 1})["TF_CONFIG"]);
  EXPECT_EQ(config["cluster"]["worker"][1], "worker-1-a2." + kService + ":2222");
  EXPECT_FALSE(config["cluster"].contains("evaluator"));
  const Json evaluator = podOf(R"({"framework": "TensorFlow", "roles": {"evaluator": {}}})", {Role::Evaluator, 0});
  EXPECT_TRUE(Json::parse(environmentOf(evaluator)["TF_CONFIG"])["cluster"].contains("evaluator"));
}

TEST(Render, TheLargestTfConfigFitsInAVariable) {
  Job job = jobWith(R"({"framework": "TensorFlow", "port": 65535, "roles": {"worker": {"replicas": 1000}}})");
  job.name = std::string(63, 'n');
  job.status.attempt = 99999;
  EXPECT_LT(environmentOf(Json::parse(renderPod(job, {99999, {Role::Worker, 0}}, {})))["TF_CONFIG"].size(), 128 * 1024);
}

TEST(Render, TheUsersVariablesWinAndComeLast) {
  const Json pod = podOf("{" + containerWith(R"("env": [{"name": "TRAINING_JOB", "value": "mine"}])") + "}");
  const Json& env = pod["spec"]["containers"][0]["env"];
  EXPECT_EQ(env.back()["value"], "mine");
  EXPECT_EQ(env.size(), environmentOf(pod).size());
}

TEST(Render, TheGpuShorthandReplacesTheTemplates) {
  const std::string own =
      containerWith(R"("resources": {"limits": {"amd.com/gpu": 1}, "requests": {"amd.com/gpu": 1}})");
  const Json pod = podOf(R"({"gpuResource": "amd.com/gpu", "roles": {"worker": {"gpus": 8}}, )" + own + "}");
  EXPECT_EQ(pod["spec"]["containers"][0]["resources"].dump(), R"({"limits":{"amd.com/gpu":"8"},"requests":{}})");
}

TEST(Render, SharedMemoryIsSizedByTheLimitOrTheGpus) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "2Gi"},
      {R"("roles": {"worker": {"gpus": 4}})", "32Gi"},
      {containerWith(R"("resources": {"limits": {"nvidia.com/gpu": 2}})"), "16Gi"},
      {containerWith(R"("resources": {"limits": {"memory": "3Gi", "nvidia.com/gpu": 2}})"), "1536Mi"},
      {containerWith(R"("resources": {"limits": {"memory": "100Mi"}})"), "64Mi"},
      {R"("sharedMemory": {"size": "5Gi"})", "5Gi"},
      {containerWith(R"("volumeMounts": [{"name": "own", "mountPath": "/dev/shm/"}])"), ""}};
  for (const auto& [fields, expected] : cases) {
    const Json pod = podOf("{" + fields + "}");
    std::string size;
    for (const Json& volume : pod["spec"]["volumes"]) {
      if (volume["name"] == "trainingjob-shm") size = volume["emptyDir"]["sizeLimit"];
    }
    EXPECT_EQ(size, expected) << fields;
  }
}

TEST(Render, AnAvoidedNodeIsRuledOutOfEveryAffinityTerm) {
  Job job = jobWith(R"({"template": {"spec": {"terminationGracePeriodSeconds": 0, "affinity": {"nodeAffinity":
    {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": []}, {}]}}}}}})");
  job.status.records.recovery.avoidedNodes["n7"] = {};
  const Json spec = Json::parse(renderPod(job, {1, {Role::Worker, 0}}, {}))["spec"];
  const Json& terms =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  ASSERT_EQ(terms.size(), 2);
  for (const Json& term : terms)
    EXPECT_EQ(term["matchFields"].dump(), R"([{"key":"metadata.name","operator":"NotIn","values":["n7"]}])");
  EXPECT_EQ(spec["terminationGracePeriodSeconds"], 1);
}

TEST(Render, TheSupervisorWrapsACommandAndOnlyTheChiefWatches) {
  const auto specOf = [](const std::string& fields, int index = 0) {
    Job job =
        jobWith(R"({"framework": "PyTorch", "checkpoint": {"dir": "/c"}, "roles": {"worker": {"replicas": 2}}, )" +
                fields + "}");
    job.status.attempt = 1;
    return Json::parse(renderPod(job, {1, {Role::Worker, index}}, {.supervisor = {"operator:1", "", {"key"}}}))["spec"];
  };
  const std::string command =
      containerWith(R"-("command": ["python", "$(A)"], "resources": {"limits": {"cpu": 1, "nvidia.com/gpu": 1}})-");
  const Json spec = specOf(command + R"-(, "progress": {"pattern": "$(?P<step>.)"})-");
  EXPECT_THAT(spec["containers"][0]["command"].get<std::vector<std::string>>(),
              testing::ElementsAre("/.trainingjob/supervisor", "run", "--termination-log=/dev/termination-log",
                                   "--termination-bytes=2457", "--pattern=$$(?P<step>.)", "--watch=/c", "--records=/c",
                                   "--meeting-port=29500", "--wait-for=worker-0-a1." + kService,
                                   testing::StartsWith("--directed="), "--", "python", "$(A)"));
  EXPECT_EQ(spec["initContainers"][0]["resources"].dump(), R"({"limits":{"cpu":1}})");
  EXPECT_EQ(spec["imagePullSecrets"].dump(), R"([{"name":"key"}])");
  EXPECT_THAT(specOf(command, 1).dump(), Not(testing::HasSubstr("--watch")));
  EXPECT_FALSE(specOf(command + R"(, "supervise": false)").contains("initContainers"));
  EXPECT_FALSE(specOf(containerWith(R"("args": ["train"])"))["containers"][0].contains("command"));
}

TEST(Render, ATemplateOfTheWrongShapeIsAnErrorAndNoCrash) {
  EXPECT_THROW(podOf(R"({"template": {"spec": {"volumes": "none"}}})"), InvalidTemplate);
  EXPECT_THROW(podOf(R"({"template": {"metadata": {"labels": [1]}}})"), InvalidTemplate);
}

}  // namespace
}  // namespace trainingjob
