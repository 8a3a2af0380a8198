#include <gmock/gmock.h>

#include "cli/run/manifest.h"

namespace trainingjob::cli {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Json& trainerIn(const Json& manifest) { return manifest.at("/spec/template/spec/containers/0"_json_pointer); }

TEST(RunManifest, NeedsOnlyAnImageAndACommand) {
  const Json manifest =
      manifestToRun({}, {.image = "i", .command = {"torchrun", "--x=a.py", "src/My_Train.py", "$$", "$(RANK)"}}, "s");
  EXPECT_EQ(manifest,
            R"json({"apiVersion": "trainingjob.dev/v1", "kind": "TrainingJob", "metadata": {"name": "my-train-s"},
    "spec": {"framework": "PyTorch", "roles": {"worker": {"replicas": 1}},
             "template": {"spec": {"containers": [{"name": "train", "image": "i",
                 "command": ["torchrun", "--x=a.py", "src/My_Train.py", "$$$$", "$(RANK)"]}]}}}})json"_json);
  EXPECT_THAT([] { manifestToRun({}, {.command = {"x"}}, "s"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("--image")));
}

TEST(RunManifest, WithNoProgramTheEntrypointRuns) {
  const Json manifest = manifestToRun({}, {.image = "i", .command = {"--epochs", "3"}}, "s");
  EXPECT_EQ(trainerIn(manifest), R"({"name": "train", "image": "i", "args": ["--epochs", "3"]})"_json);
  EXPECT_TRUE(runsOnlyEntrypoints(manifest) && runsOnlyEntrypoints(manifestToRun({}, {.image = "i"}, "s")));
  const Json withCommand = manifestToRun({}, {.image = "i", .command = {"train"}}, "s");
  EXPECT_FALSE(runsOnlyEntrypoints(withCommand));
  EXPECT_THAT([&] { manifestToRun(withCommand, {.command = {"--epochs"}}, "s"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("the whole command")));
}

TEST(RunManifest, LaysTheFlagsOverTheBase) {
  const Json base = R"({"metadata": {"name": "b"}, "spec": {"framework": "JAX", "recovery": {"restartMode": "NewPods"},
    "roles": {"chief": null}, "template": {"spec": {"containers": [{"image": "i", "command": ["old"], "args": ["old"],
    "env": [{"name": "A", "valueFrom": {}}, {"name": "B", "value": "b"}]}]}}}})"_json;
  const Json manifest = manifestToRun(base, {.nodes = 4, .gpus = 2, .env = {"A=x=y"}, .command = {"new"}}, "s");
  EXPECT_EQ(manifest["spec"]["roles"], R"({"chief": {"gpus": 2}, "worker": {"replicas": 3, "gpus": 2}})"_json);
  EXPECT_EQ(manifest["spec"]["framework"], "JAX");
  EXPECT_EQ(manifest["spec"]["recovery"]["restartMode"], "NewPods");
  EXPECT_EQ(trainerIn(manifest), R"({"name": "train", "image": "i", "command": ["new"],
    "env": [{"name": "A", "value": "x=y"}, {"name": "B", "value": "b"}]})"_json);
}

TEST(RunManifest, AStoreTakesThePlaceOfTheBasesClaim) {
  const Json manifest =
      manifestToRun(R"({"spec": {"checkpoint": {"claimName": "d"}}})"_json,
                    {.image = "i", .store = "s3://b", .secrets = {"a", "b", "a"}, .command = {"x"}}, "s");
  EXPECT_EQ(manifest["spec"]["checkpoint"], R"({"store": "s3://b"})"_json);
  EXPECT_EQ(trainerIn(manifest)["envFrom"], R"([{"secretRef": {"name": "b"}}, {"secretRef": {"name": "a"}}])"_json);
}

TEST(RunManifest, OnlyAFollowedJobWithNowhereToSaveAwaitsAPickUp) {
  const struct {
    JobChanges changes;
    bool awaits;
    int sentences;
  } cases[] = {{{.isFollowed = true}, true, 2},
               {{.nodes = 2, .isFollowed = true}, true, 1},
               {{}, false, 2},
               {{.claim = "d", .isFollowed = true}, false, 0},
               {{.store = "s3://b", .isFollowed = true}, false, 0},
               {{.checkpointDir = "/c", .isFollowed = true}, false, 0}};
  const Json first =
      manifestToRun({}, {.image = "i", .command = {"x"}, .code = CodeSpec{"digest"}, .isFollowed = true}, "s");
  for (const auto& each : cases) {
    for (const Json& manifest :
         {manifestToRun(first, each.changes, "s"), manifestToRerun(first, each.changes, false, {}, "s").manifest}) {
      EXPECT_EQ(manifest["spec"]["code"].value("awaitPickUp", false), each.awaits) << manifest;
      EXPECT_EQ(std::ranges::count(whatALostPodCosts(manifest), '.'), each.sentences) << manifest;
    }
  }
}

Json oldJob(const char* phase, const std::string& checkpoint, const std::string& name = "old") {
  Json job = manifestToRun({{"spec", {{"checkpoint", parseJson(checkpoint)}}}},
                           {.name = name, .image = "i", .command = {"x"}}, "");
  job["status"] = {{"phase", phase}, {"checkpoint", {{"path", asText(job["spec"]["checkpoint"]["dir"]) + "/step-9"}}}};
  return job;
}

TEST(RerunManifest, NeverLetsTwoJobsSaveInOneFolder) {
  const std::string onClaim = R"({"dir": "/c", "claimName": "d"})", onHost = R"({"dir": "/c"})";
  const std::string branch = R"({"dir": "/c", "claimName": "d", "resumeFrom": "/earlier-checkpoints/step-9"})";
  const Job reviver = jobFromJson(oldJob("Running", R"({"dir": "/c", "claimName": "d", "subPath": "old"})", "other"));
  const std::string inBucket = R"({"dir": "/c", "store": "s3://b/p"})";
  const std::string bucketBranch = R"({"dir": "/c", "store": "s3://b/p", "resumeFrom": "s3://b/p/old/step-9"})";
  const Job sharer = jobFromJson(oldJob("Running", R"({"dir": "/c", "store": "s3://b", "subPath": "p/old"})", "other"));
  Job successor = reviver;
  successor.status.phase = Phase::Succeeded;
  const struct {
    const char* phase;
    std::string before;
    bool fresh;
    std::vector<Job> others;
    std::string after;  // empty for a refusal
  } cases[] = {
      {"Failed", onClaim, false, {}, R"({"dir": "/c", "claimName": "d", "subPath": "old", "existing": "Resume"})"},
      {"Failed", onClaim, false, {reviver}, branch},
      {"Failed", onClaim, false, {successor}, branch},
      {"Running", onClaim, false, {}, branch},
      {"Succeeded", onClaim, false, {}, branch},
      {"Failed", R"({"dir": "/c", "claimName": "d", "subPath": "x", "existing": "Resume"})", true, {}, onClaim},
      {"Failed", onHost, false, {}, R"({"dir": "/c", "existing": "Resume"})"},
      {"Failed", R"({"dir": "s3://b"})", false, {}, R"({"dir": "s3://b", "existing": "Resume"})"},
      {"Failed", R"({"dir": "hdfs://b"})", false, {}, R"({"dir": "hdfs://b", "resumeFrom": "hdfs://b/step-9"})"},
      {"Failed",
       inBucket,
       false,
       {reviver},
       R"({"dir": "/c", "store": "s3://b/p", "subPath": "old", "existing": "Resume"})"},
      {"Failed", inBucket, false, {sharer}, bucketBranch},
      {"Running", inBucket, false, {}, bucketBranch},
      {"Succeeded", inBucket, true, {}, inBucket},
      {"Running", onHost, false, {}, ""},
      {"Failed", onHost, true, {}, ""},
  };
  for (const auto& each : cases) {
    const auto rerun = [&] {
      return manifestToRerun(oldJob(each.phase, each.before), {}, each.fresh, each.others, "s").manifest;
    };
    if (each.after.empty()) {
      EXPECT_THAT(rerun, ThrowsMessage<std::runtime_error>(HasSubstr("--checkpoint-dir")));
      continue;
    }
    EXPECT_EQ(rerun()["spec"]["checkpoint"], parseJson(each.after)) << each.phase << each.before;
    EXPECT_EQ(trainerIn(rerun()).contains("volumeMounts"), each.after == branch);
    EXPECT_EQ(rerun()["metadata"]["name"], "old-s");
  }
}

TEST(RerunManifest, FindsASaveOfTheWorkingFolderInTheOldJobsFolder) {
  const std::string onClaim = R"({"dir": "/c", "claimName": "d"})", inBucket = R"({"dir": "/c", "store": "s3://b"})";
  const struct {
    const char* phase;
    std::string checkpoint;
    bool hasCode;
    std::string workingDir;
    std::string outcome;  // part of the new resumeFrom, of what the user is told, or of the refusal
  } cases[] = {{"Running", inBucket, true, "", R"("s3://b/old/working-folder/out/step-9")"},
               {"Succeeded", inBucket, true, "/workdir/out/", R"("s3://b/old/working-folder/step-9")"},
               {"Succeeded", onClaim, false, "/workdir", R"("/earlier-checkpoints/working-folder/out/step-9")"},
               {"Running", onClaim, true, "", "only once that one has finished"},
               {"Succeeded", inBucket, false, "", "has no workingDir"},
               {"Failed", inBucket, false, "", "null It goes on in the folder"},
               {"Failed", R"({"dir": "/c"})", true, "", "null old saved in its working folder"}};
  for (const auto& each : cases) {
    Json old = oldJob(each.phase, each.checkpoint);
    old["status"]["checkpoint"]["path"] = "/workdir/out/step-9";
    if (each.hasCode) old["spec"]["code"]["digest"] = "digest";
    if (!each.workingDir.empty()) old["spec"]["template"]["spec"]["containers"][0]["workingDir"] = each.workingDir;
    std::string outcome;
    try {
      const Rerun rerun = manifestToRerun(old, {}, false, {}, "s");
      outcome = dumpJson(child(rerun.manifest, "spec", "checkpoint", "resumeFrom")) + " " + rerun.start;
    } catch (const std::runtime_error& error) {
      outcome = error.what();
    }
    EXPECT_THAT(outcome, HasSubstr(each.outcome));
  }
}

TEST(RerunManifest, MovesToAnotherHomeOnlyAfresh) {
  for (const char* before :
       {R"({"dir": "/c", "claimName": "d"})", R"({"dir": "/c", "store": "s3://a"})", R"({"dir": "s3://a"})"}) {
    const auto rerun = [&](bool fresh) {
      return manifestToRerun(oldJob("Failed", before), {.store = "s3://b"}, fresh, {}, "s");
    };
    EXPECT_THAT([&] { rerun(false); }, ThrowsMessage<std::runtime_error>(HasSubstr("not in that store")));
    Json after = rerun(true).manifest["spec"]["checkpoint"];
    after.emplace("dir", "/c");
    EXPECT_EQ(after, R"({"dir": "/c", "store": "s3://b"})"_json);
  }
}

TEST(RerunManifest, AFreshStartKeepsPretrainedWeightsButNoEarlierSave) {
  const Json first = oldJob("Succeeded", R"({"dir": "/c", "store": "s3://b", "resumeFrom": "s3://b/pretrained"})");
  const auto rerun = [](const Json& old, bool fresh) { return manifestToRerun(old, {}, fresh, {}, "s").manifest; };
  EXPECT_EQ(rerun(rerun(first, true), true)["spec"]["checkpoint"]["resumeFrom"], "s3://b/pretrained");
  const Json copyOfBranch = rerun(rerun(first, false), false);
  EXPECT_EQ(copyOfBranch["spec"]["checkpoint"]["resumeFrom"], "s3://b/old/step-9");
  EXPECT_FALSE(rerun(copyOfBranch, true)["spec"]["checkpoint"].contains("resumeFrom"));
}

TEST(RerunManifest, DoesNotLoseTheSaveThatAJobWasAboutToResumeFrom) {
  Json waiting = oldJob("Pending", R"({"dir": "/c", "claimName": "d", "subPath": "first", "existing": "Resume"})");
  waiting["status"].erase("checkpoint");
  EXPECT_THAT([&] { manifestToRerun(waiting, {}, false, {}, "s"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("has not yet found")));
}

}  // namespace
}  // namespace trainingjob::cli
