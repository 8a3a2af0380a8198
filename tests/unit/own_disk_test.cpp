// What the controller and the watcher make of saves on a pod's own disk.
#include <gmock/gmock.h>

#include "checkpoints/new_files.h"
#include "checkpoints/scan.h"
#include "support/memory_storage.h"
#include "support/save_files.h"
#include "support/trained_world.h"

namespace trainingjob {
namespace {

using testing::HasSubstr;

struct ScannedWorld : World {
  explicit ScannedWorld(const std::string& checkpoint)
      : World(TrainedWorld::patched(R"({"checkpoint": )" + checkpoint + "}")) {
    startAll();
    scan({});
  }

  void scan(std::vector<SeenSave> saves, const std::string& bucketError = "") {
    progress.recordStorage(
        {.vitals = Vitals{},
         .scanResult = ScanResult{.attempt = status().attempt, .saves = std::move(saves), .bucketError = bucketError}},
        now);
    settle();
    obey();
  }
  void hear(int index, const MirrorVitals& mirror) {
    progress.record({Role::Worker, index}, {.vitals = Vitals{.mirror = mirror}}, now);
    settle();
  }
  void saveAndRestart() {
    progress.record({Role::Worker, 0},
                    {.checkpoint = ReportedCheckpoint{save.path, 10, save.stamp}, .vitals = Vitals{}}, now);
    settle();
    failInPlace("worker-1");
    obey();
    obey();
  }

  SeenSave save{"/c/step-10", 10, {now + 1s, 100}, Integrity::Whole, "", 1};
};

const std::string kStore = R"({"dir": "/c", "store": "s3://b"})";

TEST(OwnDisk, APeerThatFailsAfterTheChiefHasSucceededDoesNotUndoThat) {
  for (const bool peerFailsFirst : {false, true}) {
    ScannedWorld world(kStore);
    const Time endedAt = world.now + (peerFailsFirst ? 10s : 0s);
    world.hear(0, {.holdsPod = true, .succeededAt = endedAt});
    world.pass(3s);
    world.failInPlace("worker-1");
    EXPECT_EQ(world.status().failures.size(), peerFailsFirst ? 1 : 0);
  }
}

TEST(OwnDisk, AChiefThatWaitsForALostPeersShareIsNoSuccess) {
  ScannedWorld world(kStore);
  const MirrorVitals waiting{.holdsPod = true, .succeededAt = world.now, .awaitsPeers = true};
  world.hear(0, waiting);
  world.pass(3s);
  world.exit("worker-1", 137);
  for (int beats = 0; beats < 5; ++beats, world.pass(5s)) world.hear(0, waiting);
  EXPECT_EQ(world.status().failures.size(), 1);
}

TEST(OwnDisk, APodThatStillSendsItsWorkIsNotDeletedHoweverLongThatTakes) {
  ScannedWorld world(kStore);
  const MirrorVitals sending{.bytesBehind = 5, .holdsPod = true};
  world.hear(1, sending);
  world.edit(R"({"suspend": true})");
  for (int beats = 0; beats < 120; ++beats, world.pass(5s)) world.hear(1, sending);
  EXPECT_EQ(world.wanted(), "worker-1");
  EXPECT_EQ(world.status().mirror->bytesBehind, 5);
  world.pass(kHeartbeatExpiry);
  EXPECT_EQ(world.wanted(), "");
}

TEST(OwnDisk, ARankThatMissesTheSaveThatTheChiefHasSeenIsWaitedFor) {
  const std::vector<std::tuple<std::string, std::string, Cause>> cases{
      {"worker-1", "FileNotFoundError: [Errno 2] No such file or directory: '/c/step-10/model.pt'", Cause::Transient},
      {"worker-0", "FileNotFoundError: [Errno 2] No such file or directory: '/c/step-10/model.pt'", Cause::Permanent},
      {"worker-1", "FileNotFoundError: [Errno 2] No such file or directory: '/data/train.bin'", Cause::Permanent},
      {"worker-1", "KeyError: /c/step-10 has no 'optimizer'", Cause::Permanent},
  };
  for (const auto& [replica, message, cause] : cases) {
    ScannedWorld world(R"({"dir": "/c", "claimName": "bucket"})");
    world.saveAndRestart();
    world.scan({world.save});
    world.failInPlace(replica, {Cause::Permanent, message});
    ASSERT_EQ(world.status().failures.size(), 2);
    EXPECT_EQ(world.status().failures.back().cause, cause) << replica << message;
  }
}

TEST(OwnDisk, AUriThatTheSupervisorCannotReadHoldsNoJobUp) {
  ScannedWorld world(R"({"dir": "s3://c"})");
  world.save.path = "s3://c/step-10";
  world.saveAndRestart();
  world.scan({}, "s3://c cannot be read: AccessDenied");
  EXPECT_EQ(world.status().phase, Phase::Running);
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "s3://c/step-10");
  EXPECT_THAT(world.condition("CheckpointWarning").message, HasSubstr("AccessDenied"));
}

TEST(OwnDisk, OnlyAJobThatCountsFromTheStartAgainHasStartedOver) {
  for (const auto& [firstStep, lost] : std::map<int, Step>{{1, 500}, {480, std::nullopt}}) {
    World world(TrainedWorld::patched("{}"));
    world.startAll();
    world.obey();
    world.report("worker-0", R"({"step": 500})");
    world.failInPlace("worker-1");
    world.obey();
    world.obey();
    world.report("worker-0", dumpJson({{"step", firstStep}}));
    EXPECT_EQ(world.status().progress.lostSteps, lost);
    EXPECT_EQ(contains(world.status().progressSummary, "(lost 500 steps)"), lost.has_value());

    world.report("worker-0", R"({"step": 2000})");
    for (const char* replica : {"worker-2", "worker-1", "worker-0"}) world.exit(replica, 0);
    world.pass(5s);
    EXPECT_EQ(world.status().phase, Phase::Succeeded);
    EXPECT_EQ(world.status().progress.lostSteps, lost);
  }
}

TEST(NewFiles, HideWhatThePodCameWithAndItsOtherVolumes) {
  MemoryStorage disk;
  disk.put("/work/base/checkpoint-900/optimizer.pt", zip());
  disk.put("/work/out/last.ckpt", zip());
  const Time start = disk.now += 1min;
  disk.put("/work/shared/step-7.pt", zip());
  disk.put("/work/out/step-5.pt", zip());
  checkpoints::NewFiles written(disk, "/work", start, {"/work/shared"});
  EXPECT_THAT(checkpoints::scanSaves(written, {"/work"}).result.saves,
              testing::ElementsAre(testing::Field(&SeenSave::path, "/work/out/step-5.pt")));
}

}  // namespace
}  // namespace trainingjob
