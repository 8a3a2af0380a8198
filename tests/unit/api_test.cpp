#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "api/pod.h"
#include "api/status_schema.h"
#include "base/json.h"
#include "base/json_pruning.h"
#include "base/text.h"
#include "support/jobs.h"

namespace trainingjob {
namespace {

using testing::MatchesRegex;

TEST(Quantity, ReadsWhatKubernetesDoes) {
  const std::vector<std::pair<const char*, std::optional<std::int64_t>>> cases{
      {"8Gi", 8 * kGiB}, {"1.5G", 1'500'000'000},
      {"2e3", 2000},     {"500m", 1},
      {"+1Ki", 1024},    {"99Ei", 1LL << 60},
      {"", {}},          {"8GB", {}},
      {"-1", {}},        {"Gi", {}},
      {"nan", {}},       {"8 Gi", {}}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parseQuantity(text), value) << text;
  EXPECT_EQ(formatBytes({1536 * kMiB}), "1536Mi");
}

TEST(IndexSet, AnySetSurvivesBeingStored) {
  EXPECT_EQ(formatIndexes({0, 1, 2, 3, 7}), "0-3,7");
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    IndexSet indexes;
    for (auto count = random() % 40; count > 0; --count) indexes.insert(static_cast<int>(random() % 50));
    EXPECT_EQ(parseIndexes(formatIndexes(indexes)), indexes);
  }
  EXPECT_EQ(parseIndexes("0-2000000000").size(), kMaxReplicas);
}

TEST(Time, ReadsFractionsAndZones) {
  EXPECT_EQ(formatTime(*parseTime("2026-01-02T03:04:05.25+01:00")), "2026-01-02T02:04:05.250000Z");
  EXPECT_EQ(formatTime(*parseTime("2026-01-02T03:04:05Z")), "2026-01-02T03:04:05Z");
  EXPECT_FALSE(parseTime("2026-01-02"));
}

TEST(Text, PrintableIsOneSafeLine) {
  EXPECT_EQ(printable("\x1b[1;31mred\x1b[0m\r\nnext\x1b]0;title\a\xc2\x9b", 99), "red  next");
  EXPECT_EQ(printable("bad \xff byte", 99), "bad \xef\xbf\xbd byte");
  EXPECT_EQ(printable("ééééé", 8), "éé...");
}

TEST(JsonPruning, EmptiesOnlyTheArraysOfThoseKeys) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"a":[1,[2],{"a":[3]}],"b":[4],"c":{"a":["]\"]"]}})", R"({"a":[],"b":[4],"c":{"a":[]}})"},
      {R"({"b":"\"a\":[1]","x\"a":[1],"a":{"b":[1]}})", ""},
      {R"({"b":"\\","a":[1]})", R"({"b":"\\","a":[]})"},
      {R"({"a":[1,"]})", ""},
      {R"({"a)", ""}};
  for (const auto& [text, pruned] : cases) EXPECT_EQ(withEmptyArrays(text, {"a"}), pruned.empty() ? text : pruned);
}

TEST(Names, AreThoseThatRunningJobsWereGiven) {
  const Job job = jobWith();
  EXPECT_EQ(podName(job.name, job.uid, {2, {Role::Worker, 3}}), "job-worker-3-a2-2z47v");
  EXPECT_EQ(podName(job.name, job.uid, {2, {Role::Ps, 0}, 1}), "job-ps-0-a2r1-2z47v");
  EXPECT_EQ(serviceName(job), "job-2z47v");
}

TEST(Names, AreDnsLabelsForAnyJobName) {
  for (const std::string& name : {std::string(63, '7'), std::string("a.b"), std::string(56, 'a') + ".b"}) {
    const Job job{.name = name, .uid = "u"};
    EXPECT_THAT(serviceName(job), MatchesRegex("[a-z][a-z0-9-]{0,61}[a-z0-9]"));
    EXPECT_THAT(podName(name, "u", {99999, {Role::Evaluator, 9999}, 999}), MatchesRegex("[a-z0-9][a-z0-9-]{0,62}"));
    EXPECT_NE(podName(name, "u", {}), podName(name, "v", {}));
  }
}

// Each file has every field that one release could store.
TEST(Job, KeepsAllOfAStatusThatAnEarlierReleaseStored) {
  for (const std::string release : {"e72cc13", "b4bb978"}) {
    const Json file = Json::parse(std::ifstream(TEST_DATA "/statuses/" + release + ".json"));
    Json object = Json::parse(R"({"spec": {"roles": {"worker": {"replicas": 4, "gpus": 2}},
                                           "template": {"spec": {"containers": [{"name": "main"}]}}}})");
    object["status"] = file["stored"];
    const Job job = jobFromJson(object);
    ASSERT_EQ(job.unreadable, "");
    Json now = statusToJson(job.status);
    now["records"] = parseJson(asText(now["records"]));
    now = now.flatten();
    const Json leaves = file["stored"].flatten();
    for (const auto& [path, value] : asObject(leaves)) {
      // The longest entry of "movedTo" that starts the path says where it went, or null that it is said in another way.
      std::optional<std::string> moved = path;
      for (const auto& [from, to] : asObject(file["movedTo"])) {
        if (path.starts_with(from))
          moved = to.is_null() ? std::nullopt : std::optional(asText(to) + path.substr(from.size()));
      }
      if (moved) {
        EXPECT_EQ(child(now, *moved), value) << release << path;
      }
    }
    for (const auto& [path, value] : asObject(file["derived"])) EXPECT_EQ(child(now, path), value) << release << path;
  }
}

TEST(Job, TheChartHasTheSchemaOfTheStatus) {
  EXPECT_EQ(Json::parse(std::ifstream(STATUS_SCHEMA)), statusSchema()) << "run scripts/manifests";
}

TEST(Job, NamesTheFieldThatCannotBeRead) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"{}", ""},
      {R"({"port": "x"})", "spec.port: must be a whole number"},
      {R"({"port": 4294967297})", "spec.port: is out of range"},
      {R"({"sharedMemory": {"size": "8GB"}})", "spec.sharedMemory.size: must be a quantity such as 8Gi"},
      {R"({"template": null})", "spec.roles.worker.template: needs a container, here or in spec.template"},
      {R"({"roles": {"worker": {"replicas": 0}}})", "spec.roles: needs a chief or a worker"}};
  for (const auto& [patch, error] : cases) EXPECT_EQ(jobWith(patch).unreadable, error);
  EXPECT_NE(jobFromJson(Json::array({1})).unreadable, "");
}

TEST(Job, FingerprintIgnoresWhatCanAlwaysBeEdited) {
  EXPECT_EQ(jobWith(R"({"suspend": true, "recovery": {"maxRestarts": 1}})").spec.fingerprint,
            jobWith().spec.fingerprint);
  EXPECT_NE(jobWith(R"({"port": 1})").spec.fingerprint, jobWith().spec.fingerprint);
}

std::optional<OwnedPod> podWith(const std::string& patch) {
  Json object = Json::parse(R"({"metadata": {"namespace": "team",
    "labels": {"trainingjob.dev/role": "worker", "trainingjob.dev/index": "0", "trainingjob.dev/attempt": "1"},
    "annotations": {"trainingjob.dev/container": "main"},
    "ownerReferences": [{"kind": "TrainingJob", "name": "job", "uid": "uid-1", "controller": true}]}})");
  object["metadata"]["name"] = podName("job", "uid-1", {1, {Role::Worker, 0}});
  object.merge_patch(Json::parse(patch));
  return podFromJson(object, {});
}

const std::string kExited = R"("containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 0}}}])";
const std::string kDeleted = R"("metadata": {"deletionTimestamp": "2026-01-01T00:00:30Z"})";

TEST(Pod, FollowsTheTrainingContainerByName) {
  const Pod pod = podWith(R"({"status": {"containerStatuses": [{"name": "istio", "state": {"running": {}}},
    {"name": "main", "state": {"terminated": {"exitCode": 3}}}]}})")
                      ->pod;
  EXPECT_EQ(pod.exit->code, 3);
  EXPECT_TRUE(pod.holdsCompute());
}

TEST(Pod, IsOursOnlyByOwnerAndName) {
  EXPECT_EQ(podWith("{}")->jobKey, "team/job");
  EXPECT_FALSE(podWith(R"({"metadata": {"ownerReferences": null}})"));
  EXPECT_FALSE(podWith(R"({"metadata": {"name": "copy"}})"));
}

TEST(Pod, TakesNoMoreFromItsAnnotationsThanCanBeMeant) {
  const Json annotations{{kContainerAnnotation, std::string(100'000, 'x')}, {kReplacementAnnotation, "-5"}};
  const Pod pod = podWith(dumpJson({{"metadata", {{"annotations", annotations}}}}))->pod;
  EXPECT_EQ(pod.container.size(), 63);
  EXPECT_EQ(pod.id.replacement, 0);
}

TEST(Pod, AnExit0ThatTheKubeletAskedForIsNotThePodsOwn) {
  for (const bool toldToStop : {false, true}) {
    Json status = Json::parse("{" + kExited + "}");
    status["containerStatuses"][0]["state"]["terminated"]["message"] =
        formatTerminationMessage("mine", {.toldToStop = toldToStop});
    const Exit exit = *podWith(dumpJson({{"status", status}}))->pod.exit;
    EXPECT_EQ(exit.unprompted, !toldToStop);
    EXPECT_EQ(exit.message, "mine");
  }
}

TEST(ExitReport, KeepTheDiagnosisButCannotClaimAPreemption) {
  for (const auto& [said, read] : {std::pair(Cause::Transient, Cause::Transient), {Cause::Preempted, Cause::Unknown}}) {
    std::string message = formatTerminationMessage("", {.diagnosis = Diagnosis{said, "the line", true}});
    const Diagnosis diagnosis = *takeExitReport(message)->diagnosis;
    EXPECT_EQ(std::tie(diagnosis.cause, diagnosis.message, diagnosis.lostPeer, message),
              std::tuple(read, "the line", true, ""));
  }
}

TEST(Pod, RemembersWhetherTheExitOrTheDeletionCameFirst) {
  const Pod exited = podWith(R"({"status": {)" + kExited + "}}")->pod;
  Pod both = podWith("{" + kDeleted + R"(, "status": {)" + kExited + "}}")->pod;
  EXPECT_FALSE(both.exit->unprompted);
  carryHistory(exited, both);
  EXPECT_TRUE(both.exit->unprompted);

  Pod evicted = podWith(R"({"status": {"phase": "Failed", "reason": "Evicted", )" + kExited + "}}")->pod;
  carryHistory(exited, evicted);
  EXPECT_FALSE(evicted.exit->unprompted);
}

}  // namespace
}  // namespace trainingjob
