#include "cli/convert/convert.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>

#include "cli/manifest_file.h"
#include "cli/yaml_writer.h"

namespace trainingjob::cli {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Convert : public testing::Test {
 protected:
  void TearDown() override { std::remove(file_.c_str()); }

  // Returns the first document.
  Json run(const std::string& text) {
    std::ofstream(file_) << text;
    out.str("");
    warnings.str("");
    convert({file_}, out, warnings);
    return parseManifests(out.str(), "out").at(0).object;
  }

  std::ostringstream out;
  std::ostringstream warnings;

 private:
  std::string file_ = testing::TempDir() + "convert-" + std::to_string(getpid()) + ".yaml";
};

std::string role(const std::string& type, const std::string& container, const std::string& fields = "",
                 const std::string& containerFields = "command: [train]") {
  return "    " + type + ": {" + fields + "template: {spec: {containers: [{name: " + container + ", image: i, " +
         containerFields + "}]}}}\n";
}

// The roles start on line 6.
std::string job(const std::string& kind, const std::string& prefix, const std::string& roles) {
  return "apiVersion: kubeflow.org/v1\nkind: " + kind + "\nmetadata: {name: j}\nspec:\n  " + prefix +
         "ReplicaSpecs:\n" + roles;
}

std::string pyTorchWith(const std::string& containerFields) {
  return job("PyTorchJob", "pytorch", role("Master", "pytorch", "", containerFields));
}

const std::string kPyTorch =
    job("PyTorchJob", "pytorch", role("Master", "pytorch") + role("worker", "pytorch", "replicas: 3, "));
const std::string kTensorFlow = job("TFJob", "tf", role("PS", "tensorflow") + role("Worker", "tensorflow"));
const std::string kJax = job("JAXJob", "jax", role("Worker", "jax", "replicas: 2, "));
const std::string kXgBoost = job("XGBoostJob", "xgb", role("Master", "xgboost") + role("Worker", "xgboost"));
const std::string kMxNet = job("MXJob", "mx", role("Scheduler", "mxnet") + role("Worker", "mxnet"));

const std::string kMpi =
    job("MPIJob", "mpi", role("Launcher", "a") + role("Worker", "b", "replicas: 2, ", "command: [sshd]"));

const std::string kTrainJob =
    "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata: {name: t}\nspec:\n  runtimeRef: {name: r}\n"
    "  trainer: {numNodes: 3, numProcPerNode: 2, image: mine, command: [go], env: [{name: A, value: job}]}\n";

std::string replicatedJob(const std::string& name, const std::string& step, const std::string& podFields = "") {
  return "{name: " + name + ", template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: '" + step +
         "'}}, spec: {template: {spec: {" + podFields +
         "containers: [{name: node, image: i, env: [{name: A, value: old}]}]}}}}}";
}

std::string runtime(const std::string& policy, const std::string& podFields = "", const std::string& jobs = "") {
  return "---\napiVersion: trainer.kubeflow.org/v1alpha1\nkind: ClusterTrainingRuntime\nmetadata: {name: r}\nspec:\n  "
         "mlPolicy: " +
         policy + "\n  template: {spec: {replicatedJobs: [" +
         (jobs.empty() ? replicatedJob("node", "trainer", podFields) : jobs) + "]}}\n";
}

TEST_F(Convert, JoinsATrainJobWithItsRuntime) {
  const std::string patched =
      kTrainJob +
      "  initializer: {model: {storageUri: 'hf://m'}}\n"
      "  runtimePatches: [{trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: "
      "{template: "
      "{spec: {serviceAccountName: s, containers: [{name: node, env: [{name: B, value: patch}]}]}}}}}]}}}}]\n";
  const std::string jobs = replicatedJob("load", "model-initializer") + ", " + replicatedJob("node", "trainer");
  EXPECT_EQ(run(patched + runtime("{torch: {}}", "", jobs))["spec"], R"({"framework": "PyTorch", "port": 29500,
      "roles": {"worker": {"replicas": 3}}, "template": {"spec": {"serviceAccountName": "s",
      "initContainers": [{"name": "node", "image": "i", "env": [{"name": "A", "value": "old"}, {"name": "STORAGE_URI", "value": "hf://m"}]}],
      "containers": [{"name": "node", "image": "mine", "command": ["go"], "env": [{"name": "A", "value": "job"},
          {"name": "B", "value": "patch"}, {"name": "PET_NPROC_PER_NODE", "value": "2"}]}]}}})"_json);
  EXPECT_EQ(parseManifests(out.str(), "out").size(), 1);
  EXPECT_THAT([&] { run(kTrainJob); },
              ThrowsMessage<std::runtime_error>(HasSubstr("kubectl get ClusterTrainingRuntime r")));
}

TEST_F(Convert, GivesMpiItsSlots) {
  const std::string mpiJobs = replicatedJob("launcher", "trainer") + ", " + replicatedJob("node", "");
  const std::vector<std::tuple<std::string, int, int, int>> cases{
      {kMpi, 0, 1, 2},
      {kMpi + "  slotsPerWorker: 8\n  runLauncherAsWorker: true", 8, 8, 2},
      {kTrainJob + runtime("{mpi: {}}", "", mpiJobs), 0, 2, 3},
      {kTrainJob + runtime("{mpi: {runLauncherAsNode: true}}", "", mpiJobs), 2, 2, 2}};
  for (const auto& [text, chiefSlots, workerSlots, workers] : cases) {
    const Json roles = run(text)["spec"]["roles"];
    EXPECT_EQ(roles["chief"]["slots"], chiefSlots) << text;
    EXPECT_EQ(roles["worker"]["slots"], workerSlots) << text;
    EXPECT_EQ(roles["worker"]["replicas"], workers) << text;
    EXPECT_FALSE(roles["worker"]["template"]["spec"]["containers"][0].contains("command")) << text;
  }
}

TEST_F(Convert, TakesAnMpiRuntimeWithNoLabelsAndDropsItsKeys) {
  const std::string part =
      "template: {spec: {template: {spec: {containers: [{name: node, image: i, volumeMounts: "
      "[{name: mpi-ssh-auth, mountPath: /root/.ssh}]}]}}}}}";
  const Json converted =
      run(kTrainJob + runtime("{mpi: {}}", "", "{name: launcher, " + part + ", {name: node, " + part));
  EXPECT_EQ(converted["spec"]["roles"]["worker"]["replicas"], 3);
  EXPECT_FALSE(contains(out.str(), "mpi-ssh-auth"));
  EXPECT_THAT(warnings.str(), HasSubstr("the mount of mpi-ssh-auth is left out"));
  std::string noCommand = kTrainJob + runtime("{mpi: {}}", "", "{name: node, " + part);
  noCommand.replace(noCommand.find("command"), std::string("command").size(), "args");
  EXPECT_THAT([&] { run(noCommand); }, ThrowsMessage<std::runtime_error>(HasSubstr("has no launcher")));
}

TEST_F(Convert, TakesAJobOutOfItsAppWrapper) {
  const Json wrapper{
      {"apiVersion", "workload.codeflare.dev/v1beta2"},
      {"kind", "AppWrapper"},
      {"metadata", {{"name", "w"}, {"namespace", "team"}, {"labels", {{"kueue.x-k8s.io/queue-name", "q"}}}}},
      {"spec",
       {{"components",
         {{{"template", parseManifests(kPyTorch + "  runPolicy: {suspend: true}", "in").at(0).object}}}}}}};
  const Json converted = run(wrapper.dump());
  EXPECT_EQ(converted["metadata"],
            R"({"name": "j", "namespace": "team", "labels": {"kueue.x-k8s.io/queue-name": "q"}})"_json);
  EXPECT_EQ(converted["spec"], run(kPyTorch)["spec"]);
}

TEST_F(Convert, DoesNotWarnOfProcessesThatAreCounted) {
  for (const std::string& text : {pyTorchWith("command: [torchrun, --nproc_per_node=2]"),
                                  kTrainJob + runtime("{torch: {numProcPerNode: auto}}")}) {
    run(text);
    EXPECT_FALSE(contains(warnings.str(), "one process") || contains(warnings.str(), "numProcPerNode"))
        << warnings.str();
  }
}

TEST_F(Convert, HidesGpusOnlyFromALauncherThatRunsNoRank) {
  EXPECT_TRUE(contains(run(kMpi).dump(), "NVIDIA_VISIBLE_DEVICES"));
  EXPECT_FALSE(contains(run(job("MPIJob", "mpi", role("Launcher", "a"))).dump(), "NVIDIA_VISIBLE_DEVICES"));
}

TEST_F(Convert, LeavesAJobInKueuesQueueUnsuspended) {
  std::string text = kPyTorch + "  runPolicy: {suspend: true}";
  text.replace(text.find("{name: j}"), 1, "{labels: {kueue.x-k8s.io/queue-name: q}, ");
  const Json converted = run(text);
  EXPECT_EQ(converted["metadata"]["labels"]["kueue.x-k8s.io/queue-name"], "q");
  EXPECT_FALSE(converted["spec"].contains("suspend"));
  EXPECT_THAT(warnings.str(), testing::Not(HasSubstr("does not queue")));
}

TEST_F(Convert, AQueueBecomesVolcanos) {
  const Json converted = run(kPyTorch + "  runPolicy: {schedulingPolicy: {queue: ml}}");
  EXPECT_EQ(converted["spec"]["scheduling"], Json({{"gang", "Volcano"}, {"queue", "ml"}}));
  EXPECT_FALSE(run(kPyTorch)["spec"].contains("scheduling"));
}

TEST_F(Convert, WritesEqualTemplatesOnce) {
  run(kPyTorch);
  EXPECT_EQ(out.str(), R"(apiVersion: trainingjob.dev/v1
kind: TrainingJob
metadata:
  name: j
spec:
  framework: PyTorch
  port: 23456
  roles:
    chief:
      replicas: 1
    worker:
      replicas: 3
  template:
    spec:
      containers:
        - name: pytorch
          image: i
          command:
            - train
)");
}

TEST_F(Convert, CarriesSettingsOver) {
  const std::string env = "/template/spec/containers/0/env";
  const std::vector<std::tuple<std::string, std::string, Json>> cases{
      {kTensorFlow, "/framework", "TensorFlow"},
      {kTensorFlow, "/roles/ps/replicas", 1},
      {kTensorFlow + "  successPolicy: AllWorkers", "/completion/workerGraceSeconds", 86400},
      {job("TFJob", "tf", role("Worker", "tensorflow")), "/framework", "Generic"},
      {job("MXJob", "mx", role("Worker", "mxnet")), "/framework", "Generic"},
      {kMxNet, "/roles/worker" + env + "/1/name", "DMLC_WORKER_ID"},
      {kJax, env + "/3/value", "$(JAX_PROCESS_ID)"},
      {kXgBoost, env + "/3/value", "$(DMLC_TASK_ID)"},
      {kPyTorch + "  nprocPerNode: '4'", env + "/0/value", "4"},
      {kPyTorch + "  elasticPolicy: {}", env + "/0/name", "PET_RDZV_ENDPOINT"},
      {kPyTorch + "  elasticPolicy: {minReplicas: 3, maxReplicas: 5}", "/roles/worker/sizes", Json::array({2, 3, 4})},
      {kPyTorch + "  elasticPolicy: {maxRestarts: 9}", "/recovery/maxRestarts", 9},
      {kPyTorch + "  runPolicy: {backoffLimit: 0}", "/recovery/maxRestarts", 0},
      {kPyTorch + "  runPolicy: {suspend: true}", "/suspend", true},
      {kPyTorch + "  runPolicy: {activeDeadlineSeconds: 7}", "/activeDeadlineSeconds", 7},
      {kPyTorch + "  runPolicy: {ttlSecondsAfterFinished: 0}", "/ttlSecondsAfterFinished", 0},
      {pyTorchWith("ports: [{name: pytorchjob-port, containerPort: 99}]"), "/port", 99},
      {pyTorchWith("resources: {limits: {amd.com/gpu: 2}}"), "/gpuResource", "amd.com/gpu"},
      {pyTorchWith("args: ['010', 'no']"), "/template/spec/containers/0/args", Json::array({"010", "no"})},
      {job("JAXJob", "jax", role("Worker", "proxy", "", "}, {name: jax, image: i")), "/template/spec/containers/0/name",
       "jax"},
  };
  for (const auto& [text, pointer, expected] : cases)
    EXPECT_EQ(run(text)["spec"][Json::json_pointer(pointer)], expected) << text;
}

TEST_F(Convert, WarnsOfWhatDiffers) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {kPyTorch + "  typo: 1", ":8: spec.typo: has no equal"},
      {kPyTorch + "  \"\\e[2Jtypo\": 1", ":8: spec.typo: has no equal"},
      {kPyTorch + "  runPolicy:\n    managedBy: x", ":9: spec.runPolicy.managedBy: has no equal"},
      {kPyTorch + "  runPolicy: {schedulingPolicy: {minAvailable: 2}}", "set scheduling.gang"},
      {kPyTorch + "  runPolicy: {cleanPodPolicy: All}", "stay for their logs"},
      {kPyTorch + "  elasticPolicy: {minReplicas: 4}", "fixed size"},
      {kPyTorch + "  elasticPolicy: {minReplicas: 1}\n  runPolicy: {schedulingPolicy: {queue: q}}",
       "all its pods or none"},
      {pyTorchWith("args: ['--rank=${HOSTNAME##*-}']"), "use TRAINING_INDEX"},
      {pyTorchWith("env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "use TRAINING_INDEX"},
      {kPyTorch + "---\n" + kTrainJob + "  runtimePatches: []\n" + runtime("{}", "hostNetwork: true, "),
       "reserves the job's port"},
      {kMpi, "needs no sshd"},
      {kPyTorch + "  nprocPerNode: '2'", "WORLD_SIZE counts pods"},
      {kPyTorch, "unlike under OnFailure"},
      {kTensorFlow + "  enableDynamicWorker: true", "enableDynamicWorker: has no equal"},
      {kTensorFlow + role("Master", "tensorflow"), "is called chief"},
      {kJax, "worker 0 alone decides"},
      {kXgBoost, "WORKER_ADDRS"},
      {kMxNet, "MX_CONFIG"},
      {pyTorchWith("command: [torchrun]"), "torchrun starts one process"},
      {pyTorchWith("args: [--host=j-master-0]"), "no pod is named j-master-0"},
      {pyTorchWith("env: [{name: RANK, value: '0'}]"), "this RANK wins"},
      {pyTorchWith("}, {name: proxy, image: i"), "proxy is a sidecar"},
      {kJax + "---\n{apiVersion: kubeflow.org/v1, kind: PaddleJob}", ":8: kind: PaddleJob cannot be converted"},
  };
  for (const auto& [text, warning] : cases) {
    run(text);
    EXPECT_THAT(warnings.str(), HasSubstr(warning)) << text;
  }
}

TEST_F(Convert, RefusesWithTheLineAndWritesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ":1: found no TFJob"},
      {"{\"kind\": \"TFJob\"},\n{}", ":1: a stray comma"},
      {kJax + "---\nname: x", ":8: apiVersion: is missing"},
      {kJax + role("Master", "jax"), ":7: spec.jaxReplicaSpecs.Master: is no replica type of JAXJob, which has Worker"},
      {kJax + "  runPolicy: 3", ":7: spec.runPolicy: must be a mapping"},
      {kJax + "  runPolicy:\n    backoffLimit: '3'", ":8: spec.runPolicy.backoffLimit: must be a whole number"},
      {job("JAXJob", "tf", role("Worker", "jax")), ":4: spec.jaxReplicaSpecs: is missing"},
      {job("JAXJob", "jax", role("Worker", "jax", "restartPolicy: never, ")), "must be Always, OnFailure"},
      {job("TFJob", "tf", role("PS", "tensorflow")), "needs a replica that trains"},
      {job("TFJob", "tf", role("Chief", "tensorflow", "replicas: 2, ")), "must be from 0 to 1"},
      {kTensorFlow + role("Chief", "tensorflow") + role("Master", "tensorflow"), "together with Chief"},
      {pyTorchWith("args: [--epochs,\n      10]"),
       ":7: spec.pytorchReplicaSpecs.Master.template.spec.containers[0].args[1]: must be text"},
      {pyTorchWith("args: [caf\xe9]"), "is not UTF-8"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { run(test.first); }, ThrowsMessage<std::runtime_error>(HasSubstr(test.second))) << test.first;
    EXPECT_EQ(out.str() + warnings.str(), "");
  }
}

TEST_F(Convert, PassesOtherDocumentsThrough) {
  const std::string other =
      "apiVersion: x/v1\nkind: AllowList\nlimit: 9223372036854775807\nscript: |\n  a\n\n    b\n---\n";
  run(other + kJax);
  EXPECT_THAT(out.str(), testing::StartsWith(other + "apiVersion: trainingjob.dev/v1\n"));
}

TEST(ManifestFile, AKeyOfJsonMayRecurOnlyInAnotherObject) {
  EXPECT_EQ(parseManifests(R"({"a": [{"a": "\ud83d\ude00"}, {"a": 2}]})", "f").size(), 1);
  EXPECT_THAT([] { parseManifests(R"({"a": {"b": 1}, "a": 2})", "f"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("given twice")));
}

TEST(ManifestFile, ReadsEscapesAsUtf8) {
  EXPECT_EQ(parseManifests(R"(a: "\u00a0à")", "f").at(0).object["a"], "\u00a0à");
  EXPECT_THAT([] { parseManifests(R"(a: "\_")", "f"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("UTF-8")));
  EXPECT_EQ(parseManifests(R"({"a": "\ud83d\ude00 \\ud83d"})", "f").at(0).object["a"], "\U0001f600 \\ud83d");
}

std::string randomText(std::mt19937& random) {
  static const std::vector<std::string> pieces{
      "a",  "word", "no",   "Null", "~",    "010",    "1e3",    "8Gi",    ".",  "-",         "---", " ",
      "\n", "\n",   "\r",   "\t",   ":",    "#",      "\"",     "'",      "\\", "<<",        "*",   "{",
      ",",  "|",    "$(A)", "\x1b", "\x7f", "\u0085", "\u2028", "\ufeff", "é",  "\U0001f600"};
  std::string text;
  for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

Json randomValue(std::mt19937& random, int depth) {
  static const Json others = Json::array({nullptr, true, false, 0, -17, 1.5});
  const auto choice = random() % (depth < 3 ? 6 : 4);
  if (choice == 0) return others[random() % others.size()];
  if (choice < 4) return randomText(random);
  Json value = choice == 4 ? Json::array() : Json::object();
  for (auto count = random() % 4; count > 0; --count)
    (value.is_array() ? value[value.size()] : value[randomText(random)]) = randomValue(random, depth + 1);
  return value;
}

TEST(YamlWriter, IsReadBackToTheSameValues) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Json object{{"value", randomValue(random, 0)}};
    const std::string yaml = toYaml(object);
    ASSERT_EQ(parseManifests(yaml, "out").at(0).object, object) << yaml;
    ASSERT_EQ(yaml.find_first_of("\x1b\x7f\r"), std::string::npos) << yaml;
  }
}

}  // namespace
}  // namespace trainingjob::cli
