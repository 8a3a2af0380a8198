#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "api/attention.h"
#include "cli/debug/debug_manifest.h"
#include "cli/differences.h"
#include "cli/list.h"
#include "cli/next_steps.h"
#include "cli/run/manifest.h"
#include "cli/wait.h"

namespace trainingjob::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json jobObject(const std::string& name, const Json& container, Json spec = Json::object()) {
  spec["roles"]["worker"] = Json::object();
  spec["template"]["spec"]["containers"][0] = container;
  return {{"metadata", {{"name", name}, {"uid", "u-1"}}}, {"spec", spec}};
}

TEST(StoredLoss, StaysSmallAndEvenAndReadsBackEqual) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    LossCurve stored, attempt;
    const std::int64_t stride = 1 + static_cast<std::int64_t>(random() % (std::uint64_t{1} << (round % 40)));
    std::int64_t step = 1;
    for (int reading = 0; reading < 1500; ++reading, step += stride) {
      if (reading % 500 == 499) {
        attempt = {};
        step -= stride * static_cast<std::int64_t>(random() % 100);
      }
      attempt.add(step, 1000.0 / static_cast<double>(1 + random() % 100'000));
      if (reading % 7 == 0 || reading % 500 >= 498) stored.add(attempt);
    }
    const auto& points = stored.points();
    ASSERT_LE(points.size(), LossCurve::kMostPoints);
    ASSERT_EQ(points.begin()->first, 1);
    ASSERT_EQ(points.rbegin()->first, step - stride);
    for (auto point = std::next(points.begin()); point != points.end(); ++point)
      ASSERT_LT(point->first - std::prev(point)->first, step / 12);
    LossCurve again = LossCurve::parse(stored.text());
    ASSERT_EQ(again, stored);
    again.add(attempt);
    ASSERT_EQ(again, stored);
  }
}

TEST(StoredLoss, SkipsWhatIsNotFiniteAndForgetsStepsThatARestartTookBack) {
  LossCurve loss;
  for (const auto& [step, value] : {std::pair{10, 2.0}, {20, std::nan("")}, {40, 1.0}, {30, 1.23456}})
    loss.add(step, value);
  EXPECT_EQ(loss.text(), "10:2 30:1.235");
  EXPECT_EQ(LossCurve::parse("x -1:2 3:nan 4:1e-3 5: :").text(), "4:0.001");
}

TEST(Attention, NamesWhyAJobFailedOrWaitsAndItsWarnings) {
  const Condition failed{"Failed", "True", "NoProgress", "Fix it. worker-0 failed: it broke"};
  const struct {
    Phase phase;
    std::vector<Condition> conditions;
    const char* shown;
  } cases[] = {
      {Phase::Running, {{"Running", "True", "ReplicasRunning"}, {"SparesReady", "True"}, {"Stalled", "False"}}, ""},
      {Phase::Pending, {{"Running", "False", "Starting"}}, ""},
      {Phase::Pending, {{"Running", "False", "Unschedulable"}}, "Unschedulable"},
      {Phase::Running, {{"Stalled", "True"}, {"Supervised", "False"}}, "Warning: Stalled, Unsupervised"},
      {Phase::Failed, {failed, {"Diverged", "True"}}, "NoProgress: it broke; Warning: Diverged"},
      {Phase::Failed, {{"Failed", "True", "DeadlineExceeded", "too late"}}, "DeadlineExceeded"},
      {Phase::Succeeded, {{"Running", "False", "Succeeded"}, {"Succeeded", "True"}}, ""}};
  for (const auto& each : cases)
    EXPECT_EQ(attentionTo({.phase = each.phase, .conditions = each.conditions, .failures = {{.message = "it broke"}}}),
              each.shown);
}

TEST(Differences, AreThoseAmongJobsOfOneScript) {
  const auto jobOf = [](const Json& container) { return jobFromJson(jobObject("j", container)); };
  const Json variables = R"([{"name": "SEED", "value": "1"}, {"name": "HF_TOKEN", "value": "hf_abcdefg"}])"_json;
  EXPECT_THAT(differencesAmong(
                  {jobOf({{"command", {"python", "train.py", "--lr", "1e-3", "--bias", "-1", "n=2"}}}),
                   jobOf({{"command", {"python", "train.py"}}, {"args", {"--lr=1e-3", "--amp", "--bias=-1", "n=3"}}}),
                   jobOf({{"command", {"python", "train.py --bias -1 \\\n --lr 1 2 n=2"}}, {"env", variables}}),
                   jobOf({{"command", {"python", "eval.py", "--lr", "5"}}}), Job{.unreadable = "x"}}),
              ElementsAre("--lr=1e-3 n=2", "--lr=1e-3 --amp n=3", "HF_TOKEN=*** SEED=1 --lr=1 2 n=2", "", ""));
}

TEST(List, SortsNumbersAsNumbersAndWhatIsUnknownLast) {
  std::vector<Job> jobs;
  for (const auto& [name, value] : {std::pair{"nan", "NaN"}, {"ten", "10"}, {"none", ""}, {"nine", "9"}}) {
    jobs.push_back(jobFromJson(jobObject(name, {{"command", {"train.py", "--lr", value}}})));
    if (*value != '\0') jobs.back().status.progress.metrics = {{"eval/f1", value}, {"loss", value}};
  }
  const auto order = [&](const std::string& key, bool reverse) {
    std::ostringstream out;
    printJobs(jobs, {.json = true, .sortBy = key, .reverse = reverse}, {}, out);
    std::string names;
    for (const Json& each : parseJson(out.str())) names += asText(each["name"]) + " ";
    return names;
  };
  for (const char* key : {"eval/f1", "EVAL/F1", "LOSS", ".status.progress.metrics.loss"}) {
    EXPECT_EQ(order(key, false), "nine ten nan none ");
    EXPECT_EQ(order(key, true), "ten nine nan none ");
  }
  EXPECT_EQ(order("lr", false), "nine ten nan none ");
  EXPECT_EQ(order("name", false), "nan nine none ten ");
  EXPECT_THROW(order("f2", false), std::runtime_error);
}

TEST(NextSteps, NameTheReplicaThatFailed) {
  Job job = jobFromJson(jobObject("j", Json::object()));
  job.status = {.phase = Phase::Failed,
                .failures = {{.attempt = 3, .replica = {Role::Ps, 2}, .cause = Cause::Stalled}}};
  EXPECT_THAT(nextSteps(job, " -n a"),
              ElementsAre(HasSubstr("logs j -n a --attempt 3 --role ps --index 2  #"),
                          HasSubstr("stacks j -n a --last-stall  #"), HasSubstr("rerun j -n a  #")));
  job.status.phase = Phase::Running;
  EXPECT_THAT(nextSteps(job, ""), ElementsAre());
}

TEST(Timeout, IsReadAsKubectlWritesIt) {
  for (const auto& [text, seconds] : {std::pair{"90", 90}, {"90s", 90}, {"1h30m", 5400}, {"2m5s", 125}})
    EXPECT_EQ(parseTimeout(text), Seconds(seconds));
  for (const char* text : {"", "-1s", "1d", "99999999999"}) EXPECT_THROW(parseTimeout(text), std::runtime_error);
}

TEST(RunManifest, LeavesEachRoleItsOwnCommandAndImage) {
  const auto own = [](const char* image, const char* command) {
    Json container{{"image", image}};
    if (*command != '\0') container["command"] = {command};
    return Json{{"template", {{"spec", {{"containers", {container}}}}}}};
  };
  const auto result = [](Json spec) {
    const Json manifest = manifestToRun({{"spec", std::move(spec)}}, {.image = "I", .command = {"C"}}, "s");
    const Job job = jobFromJson(manifest);
    std::string text;
    for (const auto& [role, ignored] : job.spec.roles) {
      const Json container = job.templateOf(role)["spec"]["containers"][0];
      text += nameOf(role) + ":" + asText(container["image"]) + asText(container["command"][0]) + " ";
    }
    return text;
  };
  Json spec = own("i", "c");
  spec["roles"] = {{"worker", Json::object()}, {"evaluator", own("e", "eval")}, {"chief", own("i", "lead")}};
  EXPECT_EQ(result(spec), "chief:Ilead worker:IC evaluator:eeval ");
  EXPECT_EQ(result({{"roles", {{"chief", own("i", "lead")}, {"worker", own("i", "")}}}}), "chief:Ilead worker:IC ");
  EXPECT_EQ(result({{"roles", {{"chief", own("i", "lead")}, {"worker", own("i", "c")}}}}), "chief:Ilead worker:IC ");
  EXPECT_EQ(result({{"framework", "MPI"}, {"roles", {{"chief", own("i", "mpirun")}, {"worker", own("i", "")}}}}),
            "chief:IC worker:IC ");
  EXPECT_EQ(result({{"roles", {{"chief", own("i", "c")}, {"worker", own("i", "c")}, {"evaluator", own("i", "eval")}}}}),
            "chief:IC worker:IC evaluator:Ieval ");
}

TEST(DebugShell, CanWriteNothingThatOutlivesItAndHoldsNoMachine) {
  const Json container = R"({"command": ["python"], "args": ["a b", "$(TRAINING_RESUME_FROM)/x"], "livenessProbe": {},
    "resources": {"limits": {"memory": "900Gi", "nvidia.com/gpu": 8, "rdma/hca": 1}},
    "volumeMounts": [{"name": "nfs", "mountPath": "/data/", "subPath": "me"}, {"name": "tmp", "mountPath": "/tmp"}]})"_json;
  Json object = jobObject("j", container, R"({"checkpoint": {"dir": "/data/run"}, "notify": {"secretName": "chat"},
    "template": {"metadata": {"labels": {"app": "served"}}, "spec": {"containers": [{}, {"name": "uploader"}],
      "initContainers": [{"name": "fetch", "volumeMounts": [{"name": "nfs", "mountPath": "/d"}, {"name": "tmp"}]},
        {"name": "chown", "volumeMounts": [{"name": "nfs"}]}, {"restartPolicy": "Always", "volumeMounts": [{"name": "tmp"}]}],
      "volumes": [{"name": "nfs", "nfs": {}}, {"name": "tmp", "emptyDir": {}}]}}})"_json);
  object["status"] = statusToJson({.checkpoint = Checkpoint{.path = "/data/run/step-4"}});

  const DebugPlan plan = planDebugShell(object, {Role::Worker, 0}, 0);

  EXPECT_EQ(plan.command, R"(python 'a b' "$TRAINING_RESUME_FROM"/x)");
  EXPECT_EQ(plan.save, "/earlier-checkpoints/step-4");
  const Json &spec = plan.manifest["spec"], &pod = spec["template"]["spec"];
  EXPECT_EQ(spec["activeDeadlineSeconds"], 3600);
  EXPECT_EQ(spec["ttlSecondsAfterFinished"], 0);
  EXPECT_FALSE(spec.contains("notify") || spec["template"]["metadata"].contains("labels"));
  ASSERT_EQ(pod["containers"].size() + pod["initContainers"].size(), 2);
  EXPECT_EQ(pod["initContainers"][0]["volumeMounts"][0]["readOnly"], true);
  EXPECT_EQ(pod["containers"][0]["resources"],
            R"({"limits": {"memory": "900Gi"}, "requests": {"cpu": "1m", "memory": "1Mi"}})"_json);
  EXPECT_EQ(pod["containers"][0]["volumeMounts"], R"([
    {"name": "nfs", "mountPath": "/data/", "subPath": "me", "readOnly": true}, {"name": "tmp", "mountPath": "/tmp"},
    {"name": "nfs", "mountPath": "/earlier-checkpoints", "subPath": "me/run", "readOnly": true},
    {"name": "debug-checkpoints", "mountPath": "/data/run"}])"_json);

  object["status"] = statusToJson({.checkpoint = Checkpoint{.path = "/tmp/step-4"}});
  EXPECT_THAT(planDebugShell(object, {Role::Worker, 0}, 0).whyNoSave, HasSubstr("own disk"));
}

}  // namespace
}  // namespace trainingjob::cli
