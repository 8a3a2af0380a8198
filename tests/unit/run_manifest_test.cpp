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
  EXPECT_THAT([] { manifestToRun({}, {.image = "i"}, "s"); }, ThrowsMessage<std::runtime_error>(HasSubstr("after --")));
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
      {"Failed", R"({"dir": "s3://b"})", false, {}, R"({"dir": "s3://b", "resumeFrom": "s3://b/step-9"})"},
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

TEST(RerunManifest, DoesNotLoseTheSaveThatAJobWasAboutToResumeFrom) {
  Json waiting = oldJob("Pending", R"({"dir": "/c", "claimName": "d", "subPath": "first", "existing": "Resume"})");
  waiting["status"].erase("checkpoint");
  EXPECT_THAT([&] { manifestToRerun(waiting, {}, false, {}, "s"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("has not yet found")));
}

}  // namespace
}  // namespace trainingjob::cli
