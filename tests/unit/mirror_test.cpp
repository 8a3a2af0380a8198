#include <gmock/gmock.h>

#include "mirror/retrieval.h"
#include "supervisor/bucket/rclone.h"
#include "supervisor/mirroring/results.h"
#include "support/mirrored_job.h"

namespace trainingjob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;

struct Mirror : testing::Test {
  Mirror() { job.start(); }

  bool bucketHolds(const std::string& bytes) const {
    return std::ranges::any_of(bucket.files, [&](const auto& entry) { return entry.second->bytes == bytes; });
  }

  MemoryStorage bucket;
  MirroredJob job{bucket, 2};
};

TEST_F(Mirror, ASaveCountsOnlyOnceEveryPodsPartHasArrived) {
  job.save("/ckpt/step_10", 10);
  job.round("/ckpt/step_10");
  job.save("/ckpt/step_20", 20);
  job.send(0, job.offer("/ckpt/step_20"));
  EXPECT_FALSE(job.chief().mirror->settle({}, {}));

  job.losePod(1);
  EXPECT_EQ(job.start(), "/ckpt/step_10");
  EXPECT_EQ(job.load(0, "/ckpt/step_10"), 10);
  EXPECT_EQ(job.load(1, "/ckpt/step_10"), 10);
  EXPECT_FALSE(job.chief().disk.statusOf("/ckpt/step_20")) << "a script that looks for itself would find it";
}

TEST_F(Mirror, TheNextChiefJoinsWhatThePodsSentAsTheyEnded) {
  job.save("/ckpt/step_10", 10);
  job.endAll();
  job.losePod(0);
  EXPECT_EQ(job.start(), "/ckpt/step_10");
  EXPECT_FALSE(job.choice.isDoubtful);
  EXPECT_EQ(job.choice.newest->attempt, 1);
  EXPECT_EQ(job.load(0, "/ckpt/step_10"), 10);
}

TEST_F(Mirror, AnOnlySaveThatLacksAPartIsTriedAsDoubtful) {
  job.save("/ckpt/step_10", 10);
  job.send(0, job.offer("/ckpt/step_10"));
  EXPECT_EQ(job.start(), "/ckpt/step_10");
  EXPECT_TRUE(job.choice.isDoubtful);
}

TEST_F(Mirror, ASaveThatTheScriptDeletesOrTearsStaysUntilANewerOneHasArrived) {
  job.save("/ckpt/latest", 10);
  job.round("/ckpt/latest");
  job.write(0, "/ckpt/latest/.metadata", "pick");
  job.write(1, MirroredJob::shardOf("/ckpt/latest", 1), "step 20");
  job.endAll();
  EXPECT_EQ(job.start(), "/ckpt/latest");
  EXPECT_EQ(job.load(1, "/ckpt/latest"), 10);

  job.chief().disk.remove("/ckpt/latest");
  job.endAll();
  EXPECT_EQ(job.start(), "/ckpt/latest");
  EXPECT_EQ(job.load(0, "/ckpt/latest"), 10);
}

TEST_F(Mirror, TheChiefsRotationReachesTheBucketAndItsPeers) {
  for (int step = 10; step <= 50; step += 10) {
    job.save("/ckpt/step_" + std::to_string(step), step);
    job.chief().disk.remove("/ckpt/step_" + std::to_string(step - 10));
    EXPECT_EQ(job.round("/ckpt/step_" + std::to_string(step))->path, "/ckpt/step_" + std::to_string(step));
  }
  EXPECT_TRUE(bucketHolds("step 40"));
  EXPECT_FALSE(bucketHolds("step 30"));
  EXPECT_FALSE(job.pods[1]->disk.statusOf("/ckpt/step_30"));
  EXPECT_TRUE(job.pods[1]->disk.statusOf("/ckpt/step_50"));
}

TEST_F(Mirror, TheLastGoodSaveOutlastsThoseOfARunThatDiverges) {
  job.save("/ckpt/latest", 10);
  const Time lastFiniteAt = bucket.now + 10s;
  job.round("/ckpt/latest", lastFiniteAt);
  for (int step = 20; step <= 50; step += 10) {
    job.save("/ckpt/latest", step);
    job.round("/ckpt/latest", lastFiniteAt);
  }
  Divergence divergence;
  divergence.attempt = 1;
  divergence.lastFiniteTime = lastFiniteAt;
  job.start({.divergences = {divergence}});
  EXPECT_EQ(job.load(1, "/ckpt/latest"), 10);
}

TEST_F(Mirror, SharesOfTwoWritingsAreNeverTakenForOneSave) {
  job.save("/ckpt/latest", 10);
  job.round("/ckpt/latest");
  job.save("/ckpt/latest", 20);
  job.send(0, job.offer("/ckpt/latest"));
  job.save("/ckpt/latest", 30);
  job.send(1, {.save = "/ckpt/latest"});
  EXPECT_FALSE(job.chief().mirror->settle({}, {}));
  job.start();
  EXPECT_EQ(job.load(0, "/ckpt/latest"), 10);
}

TEST_F(Mirror, APeerThatFinishesItsShareAfterTheChiefIsSound) {
  job.save("/ckpt/latest", 10);
  job.send(0, job.offer("/ckpt/latest"));
  job.write(1, MirroredJob::shardOf("/ckpt/latest", 1), "step 10");
  job.send(1, {.save = "/ckpt/latest"});
  job.save("/ckpt/latest", 20);
  EXPECT_TRUE(job.chief().mirror->settle({}, {}));
}

TEST_F(Mirror, AScriptThatWritesOverAFileInMidUploadGetsCopiesFromThenOn) {
  for (const bool arrives : {false, true}) {
    job.save("/ckpt/latest", 10);
    job.chief().mirror->prepare(job.offer("/ckpt/latest"));
    job.send(1, {.save = "/ckpt/latest"});
    job.save("/ckpt/latest", 20);
    job.chief().mirror->send();
    EXPECT_EQ(job.chief().mirror->settle({}, {}).has_value(), arrives);
  }
}

TEST_F(Mirror, ACutOffChiefCanNeitherReplaceNorRemoveWhatTheNextAttemptHas) {
  job.save("/ckpt/step_10", 10);
  job.round("/ckpt/step_10");
  MirroredJob old = job;
  job.losePod(0);
  job.losePod(1);
  job.start();
  old.save("/ckpt/step_20", 999);
  old.chief().disk.remove("/ckpt/step_10");
  EXPECT_THROW(old.round("/ckpt/step_20"), mirror::Fenced);
  EXPECT_THROW(old.chief().mirror->collect(), mirror::Fenced);
  EXPECT_THROW(old.chief().mirror->close(true, {}), mirror::Fenced);
  job.losePod(0);
  EXPECT_EQ(job.start(), "/ckpt/step_10");
  EXPECT_EQ(job.load(0, "/ckpt/step_10"), 10);
}

TEST_F(Mirror, OlderSavesComeBackToTheChiefAfterItsCommandHasStarted) {
  for (const int step : {10, 20}) {
    job.save("/ckpt/step_" + std::to_string(step), step);
    job.write(0, "/ckpt/log.csv", "loss");
    job.round("/ckpt/step_" + std::to_string(step));
  }
  job.losePod(0);
  job.start();
  EXPECT_EQ(job.chief().disk.bytesOf("/ckpt/log.csv"), "loss");
  EXPECT_FALSE(job.load(0, "/ckpt/step_10"));
  job.chief().mirror->bringOlderSave();
  EXPECT_EQ(job.load(0, "/ckpt/step_10"), 10);
  EXPECT_FALSE(job.chief().mirror->hasOlderSaves() || job.chief().mirror->hasChanges());
}

TEST_F(Mirror, AnEndedJobLeavesPlainFilesThatAnotherCanGoOnFrom) {
  job.save("/work/output/step_10", 10);
  job.write(0, "/work/data/train.bin", "a data set");
  job.round("/work/output/step_10");
  job.send(0, {.isLast = true});
  job.send(1, {});
  job.chief().mirror->close(true, {});
  job.write(1, "/ckpt/late.txt", "from a peer that ends later");
  job.send(1, {.isLast = true});
  EXPECT_THAT(job.objects(false),
              ElementsAre("late.txt", "working-folder/output/step_10/.metadata",
                          "working-folder/output/step_10/__0_0.distcp", "working-folder/output/step_10/__1_0.distcp"));
  EXPECT_THAT(job.objects(true), ElementsAre(HasSubstr("closed-")));

  MirroredJob next(bucket, 2, "other");
  EXPECT_EQ(next.start(), "/work/output/step_10");
  EXPECT_EQ(next.load(1, "/work/output/step_10"), 10);
}

TEST_F(Mirror, WhatCameWithAPodStaysThoughItIsNamedLikeASave) {
  job.save("/work/step_10", 10);
  job.round("/work/step_10");
  job.losePod(0);
  job.chief().disk.put("/work/step_900/model.pt", "to fine-tune from");
  EXPECT_EQ(job.start(), "/work/step_10");
  EXPECT_EQ(job.chief().disk.bytesOf("/work/step_900/model.pt"), "to fine-tune from");
}

TEST_F(Mirror, LogsAndModelsAboveASaveGoWithItAndDataAndSecretsDoNot) {
  for (const char* name : {"metrics.csv", "run/hparams.yaml", "run/final/model.dat", "run/saves/plots/1.png",
                           " odd .txt", ".netrc", "run/saves/.cache/token", "data/train.csv"})
    job.write(0, std::string("/work/") + name, "x");
  job.save("/work/run/saves/step_10", 10);
  job.round("/work/run/saves/step_10");
  job.losePod(0);
  job.start();
  std::erase_if(job.chief().disk.files, [](const auto& entry) { return contains(entry.first, "step_10"); });
  EXPECT_THAT(job.chief().disk.files,
              ElementsAre(Key("/work/ odd .txt"), Key("/work/metrics.csv"), Key("/work/run/final/model.dat"),
                          Key("/work/run/hparams.yaml"), Key("/work/run/saves/plots/1.png")));
}

TEST_F(Mirror, AFailedJobLeavesItsLastWholeSaveAndItsLastLog) {
  job.save("/ckpt/latest", 10);
  job.round("/ckpt/latest");
  job.write(0, "/ckpt/latest/.metadata", "pick");
  job.write(0, "/ckpt/error.txt", "why");
  job.endAll();
  job.chief().mirror->close(false, {});
  EXPECT_EQ(bucket.bytesOf("s3://bucket/job/latest/.metadata"), "pickle b.");
  EXPECT_EQ(bucket.bytesOf("s3://bucket/job/error.txt"), "why");
}

TEST_F(Mirror, ARunningJobsFolderCanBeDownloadedAndStartedFrom) {
  for (const int step : {10, 20}) {
    job.save("/ckpt/step_" + std::to_string(step), step);
    job.round("/ckpt/step_" + std::to_string(step));
  }
  EXPECT_EQ(mirror::filesOfJob(bucket, MirroredJob::kHome, false).size(), 6);
  EXPECT_THAT(mirror::filesOfJob(bucket, MirroredJob::kHome, true),
              ElementsAre(Key("step_20/.metadata"), Key("step_20/__0_0.distcp"), Key("step_20/__1_0.distcp")));
  job.losePod(0);
  mirror::fetchEarlierSave(job.chief().home, "s3://bucket/job/step_10", job.chief().disk, "/earlier");
  EXPECT_EQ(job.load(0, "/earlier/step_10"), 10);
  EXPECT_THROW(mirror::fetchEarlierSave(job.chief().home, "s3://bucket/job/step_30", job.chief().disk, "/earlier"),
               mirror::Trouble);
}

TEST(MirrorRecords, NoPathInOneLeadsOutOfTheFolder) {
  for (const char* name : {"../x", "a/../../x", "/etc/passwd", "", "a//b", "a/./b", "a\nb"}) {
    EXPECT_FALSE(mirror::parseImage(format(mirror::Image{.files = {{name, {.object = "x"}}}}))) << name;
    EXPECT_FALSE(mirror::parsePart(format(mirror::Part{.files = {{"x", {.object = name}}}}))) << name;
  }
  const std::string text = format(mirror::Image{.files = {{"a b/é..pt", {.object = "x"}}}});
  EXPECT_TRUE(mirror::parseImage(text));
  EXPECT_FALSE(mirror::parseImage(text.substr(0, text.size() - 1)));
}

TEST(Results, TheNewestAreKeptUpToTheBoundAndTheRestAreListed) {
  MemoryStorage disk;
  disk.put("/work/train.py", "shipped");
  const Time start = disk.now += 1s;
  for (const char* name : {"data/big.bin", ".cache/x", "__pycache__/y.pyc", "model.pt", "scores.csv"}) {
    disk.now += 1s;
    disk.put(std::string("/work/") + name, "12345");
  }
  EXPECT_THAT(gatherResults(disk, {.workingFolder = "/work"}, start, {.bytes = 12}),
              ElementsAre(Key("/work/model.pt"), Key("/work/scores.csv"), Key("/work/trainingjob-left-out.txt")));
  EXPECT_THAT(disk.bytesOf("/work/trainingjob-left-out.txt"), testing::EndsWith("\n5 data/big.bin\n"));
}

TEST(Rclone, GetsTheCloudsUsualVariablesAndTheUsersOwnSettingsWin) {
  const auto variables = rclone::variablesFrom({{"AWS_ENDPOINT_URL", "http://minio"},
                                                {"AWS_DEFAULT_REGION", "eu"},
                                                {"AWS_CA_BUNDLE", "/ca.pem"},
                                                {"AZURE_STORAGE_KEY", "key"},
                                                {"RCLONE_S3_PROVIDER", "Ceph"},
                                                {"RCLONE_RC_NO_AUTH", "true"}});
  EXPECT_THAT(variables,
              testing::IsSupersetOf({Pair("RCLONE_S3_ENDPOINT", "http://minio"), Pair("RCLONE_S3_REGION", "eu"),
                                     Pair("RCLONE_CA_CERT", "/ca.pem"), Pair("RCLONE_S3_PROVIDER", "Ceph"),
                                     Pair("RCLONE_AZUREBLOB_ENV_AUTH", "false")}));
  EXPECT_THAT(variables, Not(Contains(Key("RCLONE_RC_NO_AUTH"))));
  EXPECT_THAT(rclone::variablesFrom({}), Contains(Pair("RCLONE_S3_PROVIDER", "AWS")));
}

}  // namespace
}  // namespace trainingjob
