#include <gmock/gmock.h>

#include "api/timing.h"
#include "base/json.h"
#include "lifecycle/policy/directives.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using Order = Directive::Order;

// Two supervised workers with a checkpoint folder.
struct Saving : World {
  explicit Saving(const std::string& specPatch = "{}") : World(patched(specPatch)) { supervise(); }

  static std::string patched(const std::string& specPatch) {
    Json spec = Json::parse(R"({"roles": {"worker": {"replicas": 2}}, "checkpoint": {"dir": "/c"},
                                "recovery": {"restartMode": "NewPods"},
                                "template": {"spec": {"containers": [{"name": "main", "command": ["train"]}]}}})");
    spec.merge_patch(Json::parse(specPatch));
    return dumpJson(spec);
  }

  SeenSave saveOf(int step) { return {"/c/step-" + std::to_string(step), step, {now += 1s, 100}, Integrity::Whole}; }
  void supervise() {
    startAll();
    hear({.vitals = Vitals{}});
  }
  void hear(const Report& heard) {
    progress.recordStorage(heard, now);
    progress.record({Role::Worker, 0}, heard, now);
    settle();
  }
  void scanResult(std::vector<SeenSave> saves) {
    const auto lastWrite = saves.empty() ? std::nullopt : std::optional(saves.front().stamp.modified);
    hear({.vitals = Vitals{}, .scanResult = ScanResult{status().attempt, std::move(saves), lastWrite}});
  }
  void offer(const SeenSave& save) {
    hear({.checkpoint = ReportedCheckpoint{save.path, save.step, save.stamp}, .vitals = Vitals{}});
  }
  void restart(const std::string& log = "it broke") {
    const int attempt = status().attempt;
    exit("worker-1", 1, log);
    pass(2s);
    finishDeletions();
    if (status().attempt == attempt) sleep();
    supervise();
  }
  Order orderOf(const std::string& replica) { return directiveFor(job, pod(replica).id).order; }
  std::string resumeFrom() const { return status().records.attempt.run.resumeFrom; }
};

TEST(Scans, NoRankOfARestartRunsUntilTheChiefHasScanned) {
  Saving world;
  world.scanResult({});
  EXPECT_EQ(world.status().phase, Phase::Running);
  world.offer(world.saveOf(10));
  world.restart();
  EXPECT_EQ(world.orderOf("worker-0"), Order::Scan);
  EXPECT_EQ(world.orderOf("worker-1"), Order::Hold);
  world.scanResult({world.saveOf(20)});
  EXPECT_EQ(world.orderOf("worker-1"), Order::Run);
  EXPECT_EQ(world.resumeFrom(), "/c/step-20");
  EXPECT_EQ(world.condition("CheckpointWarning").status, "");
}

TEST(Scans, ExistingSavesAreIgnoredResumedFromOrFailTheJob) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"Ignore", "", "CheckpointWarning"}, {"Resume", "/c/step-5", "Running"}, {"Fail", "", "Failed"}};
  for (const auto& [existing, resumeFrom, condition] : cases) {
    Saving world(dumpJson({{"checkpoint", {{"existing", existing}}}}));
    EXPECT_EQ(world.orderOf("worker-1"), existing == "Ignore" ? Order::Run : Order::Hold);
    world.scanResult({world.saveOf(5)});
    EXPECT_EQ(world.resumeFrom(), resumeFrom);
    EXPECT_EQ(world.condition(condition).status, "True") << existing;
  }
}

TEST(Scans, ByDefaultExistingSavesFailTheJobBeforeItRunsUnlessItStartsFromOneOfThem) {
  Saving world;
  EXPECT_EQ(world.orderOf("worker-1"), Order::Hold);
  world.scanResult({world.saveOf(5)});
  EXPECT_EQ(world.condition("Failed").reason, "ExistingSaves");
  for (const char* way : {"/c/step-5", "subPath", "Resume", "Ignore"})
    EXPECT_THAT(world.condition("Failed").message, testing::HasSubstr(way));

  Saving consenting(R"({"checkpoint": {"resumeFrom": "/c/step-2"}})");
  consenting.scanResult({consenting.saveOf(5)});
  EXPECT_EQ(consenting.status().phase, Phase::Running);
  EXPECT_EQ(consenting.resumeFrom(), "/c/step-2");
}

TEST(Scans, AScanThatAdvancesIsWaitedForHoweverLongItTakes) {
  Saving world;
  for (int seconds = 0; seconds < 600; seconds += 5) {
    world.hear({.vitals = Vitals{}, .scanAdvances = true});
    world.pass(5s);
  }
  EXPECT_EQ(world.orderOf("worker-0"), Order::Scan);
  EXPECT_EQ(world.status().attempt, 1);
}

TEST(Scans, AJobWhoseSavesAreAllTornFailsAndNamesThem) {
  Saving world;
  world.scanResult({});
  SeenSave save = world.saveOf(10);
  world.offer(save);
  world.restart();
  save.integrity = Integrity::Torn;
  save.flaw = "model.pt is cut short";
  world.scanResult({save});
  EXPECT_EQ(world.condition("Failed").reason, "SavesTorn");
  EXPECT_THAT(world.condition("Failed").message, testing::HasSubstr("/c/step-10: model.pt is cut short"));
}

TEST(Scans, ADoubtfulFirstSaveThatWillNotLoadCostsTriesButNotTheJob) {
  Saving world;
  world.scanResult({});
  SeenSave save = world.saveOf(10);
  save.integrity = Integrity::Unknown;
  world.restart();
  std::string given;
  for (int tries = 0; tries < 3; ++tries) {
    world.scanResult({save});
    given += "[" + world.resumeFrom() + "]";
    if (!world.resumeFrom().empty()) world.restart("KeyError: 'optimizer'");
  }
  EXPECT_EQ(given, "[/c/step-10][/c/step-10][]");
  EXPECT_EQ(world.status().phase, Phase::Running);
}

TEST(Saves, ALaterAttemptsSaveIsTheCheckpointThoughItsClockIsBehind) {
  Saving world;
  world.scanResult({});
  const SeenSave first = world.saveOf(10);
  world.offer(first);
  world.restart();
  world.scanResult({first});
  SeenSave later = world.saveOf(50);
  later.stamp.modified -= 10min;
  world.offer(later);
  EXPECT_EQ(world.status().checkpoint->path, "/c/step-50");
}

TEST(Scans, AJobThatNeedsOneAndHasNoSupervisorFailsBeforeItRuns) {
  const World world(R"({"supervise": false, "checkpoint": {"dir": "/c", "existing": "Resume"}})");
  EXPECT_EQ(world.condition("Failed").reason, "NoSupervisor");
  EXPECT_EQ(world.wanted(), "");
}

TEST(Scans, PodsWithNoSupervisorAreMadeAnewForWhatTheChiefFound) {
  Saving world(R"({"checkpoint": {"existing": "Resume"},
                   "roles": {"ps": {"template": {"spec": {"containers": [{"name": "main"}]}}}}})");
  world.pod("ps-0").byEntrypoint = true;
  world.scanResult({world.saveOf(5)});
  world.pass(kTimeToAnswerUnderLoad);
  world.pass(2s);
  world.finishDeletions();
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.status().restarts, 0);
  EXPECT_EQ(world.resumeFrom(), "/c/step-5");
  world.supervise();
  world.scanResult({world.saveOf(5)});
  world.pass(1min);
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.orderOf("worker-1"), Order::Run);
}

TEST(Scans, StorageThatHangsIsNamedAndThenWaitedForWithoutPods) {
  Saving world(R"({"checkpoint": {"existing": "Resume"}})");
  world.hear({.vitals = Vitals{}, .storageTrouble = "/c does not answer"});
  EXPECT_EQ(world.condition("StorageUnresponsive").status, "True");
  world.pass(60s);
  world.pass(2s);
  EXPECT_EQ(world.wanted(), "");
  EXPECT_EQ(world.status().failures.at(0).cause, Cause::Transient);
  world.finishDeletions();
  world.supervise();
  world.scanResult({world.saveOf(5)});
  EXPECT_EQ(world.resumeFrom(), "/c/step-5");
  EXPECT_EQ(world.condition("StorageUnresponsive").status, "False");
}

TEST(Saves, AScriptThatCountsFromZeroMakesProgressButNotForEver) {
  Saving world;
  world.scanResult({});
  SeenSave last;
  while (!world.status().finished() && world.status().attempt < 100) {
    for (const int step : {1, 2}) world.hear({.step = step, .vitals = Vitals{}});
    EXPECT_EQ(world.condition("CheckpointWarning").reason == "CountsFromStart", world.status().attempt > 1);
    world.offer(world.saveOf(10));
    world.offer(last = world.saveOf(50));
    world.restart();
    world.scanResult({last});
  }
  EXPECT_EQ(world.status().attempt, 25);
}

TEST(Saves, ASaveThatIsLostEachTimeIsNoProgress) {
  Saving world(R"({"checkpoint": {"existing": "Resume"}})");
  const SeenSave sound = world.saveOf(10);
  while (!world.status().finished() && world.status().attempt < 100) {
    world.scanResult({sound});
    world.offer(world.saveOf(20));
    world.restart("KeyError: 'label'");
  }
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Scans, ExistingCanStillBeSetOnAJobWhosePodsNeverStarted) {
  World world(Saving::patched("{}"));
  world.edit(Saving::patched(R"({"suspend": true})"));
  world.edit(Saving::patched(R"({"checkpoint": {"existing": "Resume"}})"));
  EXPECT_TRUE(world.status().records.attempt.run.awaitsScan());
}

TEST(Saves, APodThatIsSavingIsNotDeletedUntilItIsDoneOrItsTimeIsUp) {
  for (const bool finishes : {true, false}) {
    Saving world;
    world.scanResult({});
    world.exit("worker-1", 1);
    for (int seconds = 0; seconds < 120; seconds += 5) {
      ASSERT_EQ(world.wanted(), "worker-0");
      world.hear({.vitals = Vitals{.saving = true}});
      world.pass(5s);
    }
    if (finishes) world.hear({.vitals = Vitals{.saving = false}});
    world.pass(finishes ? 0s : 2s);
    EXPECT_EQ(world.wanted(), "");
  }
}

TEST(Saves, ASaveThatCouldNotBeReportedComesWithTheChiefsExit) {
  Saving world;
  world.scanResult({});
  const SeenSave save = world.saveOf(50);
  const UnreportedSaves unreported{.checkpoint = Checkpoint{save.path, save.step, 1, Time(), save.stamp}};
  std::string message = formatTerminationMessage("", {.unreported = std::make_shared<UnreportedSaves>(unreported)});
  world.markExited(world.pod("worker-0"), 0);
  world.pod("worker-0").exit->exitReport = takeExitReport(message);
  world.pass(2s);
  world.obey();
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
  EXPECT_EQ(world.status().checkpoint->path, "/c/step-50");
}

}  // namespace
}  // namespace trainingjob
