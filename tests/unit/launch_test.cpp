#include <gmock/gmock.h>

#include <random>

#include "base/json.h"
#include "lifecycle/policy/shared_memory.h"
#include "protocol/directive.h"
#include "protocol/entrypoint.h"
#include "render/render.h"
#include "support/jobs.h"

namespace trainingjob {
namespace {

// Kubernetes' rules for $(NAME).
std::string expandAsKubelet(std::string_view text, const std::map<std::string, std::string>& known) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t close = text.substr(i).starts_with("$(") ? text.find(')', i) : std::string_view::npos;
    if (close == std::string_view::npos) {
      result += text[i];
      i += text.substr(i).starts_with("$$") ? 1 : 0;
      continue;
    }
    const auto found = known.find(std::string(text.substr(i + 2, close - i - 2)));
    result += found != known.end() ? std::string_view(found->second) : text.substr(i, close + 1 - i);
    i = close;
  }
  return result;
}

// A pod's command as its supervisor gets it, without the supervisor's own flags.
struct Started {
  Command command;
  std::optional<PodSettings> settings;
};

Started startPod(const Job& job, Replica replica) {
  const RenderSettings settings{.reportUrl = "http://operator", .supervisor = {.name = "supervisor"}};
  const Json container =
      Json::parse(renderPod(job, currentPodOf(job.status, replica), settings))["spec"]["containers"][0];
  Started started;
  auto& [words, environment] = started.command;
  for (const Json& entry : container["env"])
    environment[entry["name"]] = expandAsKubelet(asText(child(entry, "value")), environment);
  for (const char* key : {"command", "args"}) {
    for (const Json& word : asArray(child(container, key))) words.push_back(expandAsKubelet(asText(word), environment));
  }
  if (environment.contains(kLoaderVariable)) started.command = superviseEntrypoint(started.command);
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return started;
  const std::string_view flag = "--directed=";
  if (std::prev(dashes)->starts_with(flag)) started.settings = parsePodSettings(std::prev(dashes)->substr(flag.size()));
  words.erase(words.begin(), std::next(dashes));
  return started;
}

Job jobRunning(const Json& container, const std::string& framework = "PyTorch") {
  Json spec = Json::parse(R"({"roles": {"chief": {}, "worker": {"replicas": 2, "gpus": 2}, "ps": {}},
                              "checkpoint": {"dir": "/c"}})");
  spec["framework"] = framework;
  spec["template"]["spec"]["containers"] = Json::array({container});
  Job job = jobWith(dumpJson(spec));
  job.status.attempt = 1;
  job.status.sharedMemory = sharedMemorySizes(job.spec, {});
  return job;
}

// Whatever attempt a supervisor runs, the kubelet would have given a new pod the same.
void expectSameAsInANewPod(Job job) {
  const Replica replica{Role::Worker, 1};
  const Started supervised = startPod(job, replica);
  ASSERT_TRUE(supervised.settings);
  const auto expectSame = [&](const std::optional<RunValues>& run) {
    Job plain = job;
    plain.spec.supervise = false;
    const Command expected = startPod(plain, replica).command;
    const Command actual = commandFor(*supervised.settings, supervised.command, run);
    const int wrapperWords = runsOnlyInChief(job.spec.framework) ? 2 : 0;
    EXPECT_THAT(std::vector(actual.words.begin() + wrapperWords, actual.words.end()),
                testing::ElementsAreArray(expected.words));
    EXPECT_EQ(actual.environment, expected.environment);
  };
  expectSame(std::nullopt);
  const RunValues later{3, "/c/$(A) $$ %{trainingjob:RANK}", {{replica, {1}}, {{Role::Worker, 0}, {2, 1}}}};
  job.status.attempt = later.attempt;
  job.status.records.attempt.run.resumeFrom = later.resumeFrom;
  job.status.records.attempt.pods.kept = later.keptPods;
  expectSame(later);
}

TEST(Launch, EveryFrameworkGetsInPlaceWhatANewPodWouldGet) {
  const Json container{{"name", "main"}, {"command", {"train", "--from=$(TRAINING_RESUME_FROM)", "$(TF_CONFIG)"}}};
  for (const char* framework : kNames<Framework>) {
    SCOPED_TRACE(framework);
    expectSameAsInANewPod(jobRunning(container, framework));
  }
}

TEST(Launch, ReferencesAreExpandedAsAKubeletWouldInEachAttempt) {
  const std::vector<std::string> names{"A", "B", "TRAINING_ATTEMPT", "TRAINING_RESUME_FROM", "MASTER_ADDR", "NONE"};
  const std::vector<std::string> noise{"$", "$$", ")", "(", "x", " "};
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto text = [&] {
      std::string made;
      for (auto parts = random() % 5; parts > 0; --parts)
        made += random() % 2 == 0 ? "$(" + names[random() % names.size()] + ")" : noise[random() % noise.size()];
      return made;
    };
    Json container{
        {"name", "main"}, {"command", {"train", text()}}, {"args", {text(), text()}}, {"env", Json::array()}};
    for (auto entries = random() % 5; entries > 0; --entries)
      container["env"].push_back({{"name", names[random() % (names.size() - 1)]}, {"value", text()}});
    expectSameAsInANewPod(jobRunning(container));
    container.erase("command");
    expectSameAsInANewPod(jobRunning(container));
  }
}

TEST(Launch, AKeptPodIsFoundUnderItsOldNameAndOnlyNewNamesAreAwaited) {
  const Job job = jobRunning({{"name", "main"}, {"command", {"train"}}});
  const PodIdentity identity = identityOf(job, {1, {Role::Worker, 0}}, "http://operator");
  const RunValues chiefKept{2, "", {{{Role::Chief, 0}, {1}}}};
  EXPECT_THAT(runVariables(identity, chiefKept),
              testing::Contains(testing::Pair("MASTER_ADDR", "chief-0-a1." + identity.service)));
  EXPECT_THAT(awaitedHosts(identity, chiefKept), testing::IsEmpty());
  EXPECT_THAT(awaitedHosts(identity, {.attempt = 2}), testing::ElementsAre("chief-0-a2." + identity.service));
}

TEST(Launch, SharedMemoryIsClearedOnlyWhereNoOtherContainerHasIt) {
  const Json main{{"name", "main"}, {"command", {"train"}}};
  Job job = jobRunning(main);
  EXPECT_TRUE(startPod(job, {Role::Worker, 0}).settings->clearsSharedMemory);
  const Json sidecar{{"name", "cache"}, {"volumeMounts", Json::array({{{"name", kSharedMemoryVolume}}})}};
  job.spec.roles.at(Role::Worker).podTemplate = dumpJson({{"spec", {{"containers", {main, sidecar}}}}});
  EXPECT_FALSE(startPod(job, {Role::Worker, 0}).settings->clearsSharedMemory);
  job.status.sharedMemory.clear();
  EXPECT_FALSE(startPod(job, {Role::Chief, 0}).settings->clearsSharedMemory);
}

TEST(Launch, ADirectiveCanNameOnlyACheckpointOfTheJob) {
  const PodSettings settings{.checkpointDir = "/c", .firstCheckpoint = "s3://base"};
  for (const char* path : {"", "/c/10", "s3://base"}) EXPECT_TRUE(isPlausible(settings, {2, path})) << path;
  for (const char* path : {"/etc/passwd", "/c/../etc", "/c/1\n0"})
    EXPECT_FALSE(isPlausible(settings, {2, path})) << path;
}

TEST(Launch, ADirectiveSurvivesItsFormatAndAnUnknownOrderIsNone) {
  const Directive run{Directive::Order::Run, 4, RunValues{4, "/c/1", {{{Role::Ps, 2}, {3, 1}}}}};
  EXPECT_EQ(directiveFromJson(directiveToJson(run)), run);
  EXPECT_EQ(directiveFromJson({{"order", "Dance"}, {"attempt", 4}}), std::nullopt);
  EXPECT_EQ(directiveFromJson(Json::object()), std::nullopt);
}

}  // namespace
}  // namespace trainingjob
