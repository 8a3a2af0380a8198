#include <gmock/gmock.h>

#include "cli/home/reader_manifest.h"

namespace trainingjob::cli {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::optional<Home> homeWith(const char* checkpoint) {
  Json job = R"({"metadata": {"name": "j"}, "spec": {"roles": {"worker": {}}, "template": {
    "metadata": {"labels": {"azure.workload.identity/use": "true", "app": "served"},
                 "annotations": {"gke-gcsfuse/volumes": "true", "other": "x"}},
    "spec": {"serviceAccountName": "trainer", "securityContext": {"fsGroup": 5}, "nodeSelector": {"gpu": "yes"},
      "volumes": [{"name": "keys", "secret": {"secretName": "s", "defaultMode": 256}},
                  {"name": "ca", "configMap": {"name": "c"}}, {"name": "unused", "projected": {}},
                  {"name": "data", "persistentVolumeClaim": {"claimName": "imagenet"}}],
      "containers": [{"name": "train", "securityContext": {"runAsUser": 7, "privileged": true},
        "envFrom": [{"secretRef": {"name": "s3"}}],
        "env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "/a"}, {"name": "PATH", "value": "/opt/conda/bin"},
                {"name": "AWS_CA_BUNDLE", "value": "/ca/ca.crt"}, {"name": "SSL_CERT_FILE", "value": "/opt/ca.crt"},
                {"name": "HOME", "value": "/root"}, {"name": "N", "valueFrom": {"resourceFieldRef": {}}}],
        "volumeMounts": [{"name": "keys", "mountPath": "/root/.aws"}, {"name": "keys", "mountPath": "/u/.aws"},
                         {"name": "ca", "mountPath": "/ca"}, {"name": "ca", "mountPath": "/usr/local/bin"},
                         {"name": "data", "mountPath": "/data"}]}]}}}})"_json;
  job["spec"]["checkpoint"] = parseJson(checkpoint);
  return homeOf(jobFromJson(job));
}

TEST(Home, SaysWhereAJobsFolderIs) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {R"({"dir": "/c", "claimName": "d"})", "/claim/j"},
      {R"({"dir": "/c", "claimName": "d", "subPath": ""})", "/claim"},
      {R"({"dir": "/c", "store": "s3://b/p/", "subPath": "x/y"})", "s3://b/p/x/y"},
      {R"({"dir": "gs://b/saves"})", "gs://b/saves"},
      {R"({"dir": "hdfs://b/saves"})", ""},
      {R"({"dir": "/c"})", ""}};
  for (const auto& [checkpoint, location] : cases) {
    const auto home = homeWith(checkpoint);
    EXPECT_EQ(home ? locationIn(*home, home->folder) : "", location) << checkpoint;
  }
  EXPECT_EQ(flagsToReach(*homeWith(R"({"dir": "/c", "store": "s3://b"})")),
            "--store s3://b --secret s3 --service-account trainer");
  for (const char* name : {"", "/etc", "a/../.."})
    EXPECT_THROW(homeOfDeletedJob(name, {.claim = "d"}), std::runtime_error) << name;
}

TEST(Home, RefusesFlagsThatNameNoOneHome) {
  const std::vector<std::pair<HomeFlags, const char*>> cases{
      {{.claim = "d", .store = "s3://b"}, "only one"}, {{.store = "bucket"}, "such as s3://"},
      {{.store = "s3://"}, "such as s3://"},           {{.store = "https://b/p"}, "such as s3://"},
      {{.store = "s3://b/.."}, "such as s3://"},       {{.secrets = {"KEY=value"}}, "name of a Secret"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { checkHomeFlags(each.first); }, ThrowsMessage<std::runtime_error>(HasSubstr(each.second)));
  for (const char* store : {"s3://b", "gs://a.b/p/", "az://c/p..q"}) EXPECT_NO_THROW(checkHomeFlags({.store = store}));
}

TEST(ReaderManifest, ForAClaimHasTheChiefsIdentityAndNoCredentials) {
  const Json pod = readerManifest(*homeWith(R"({"dir": "/c", "claimName": "d"})"), {})["spec"]["template"];
  EXPECT_EQ(pod["metadata"], R"({"labels": {"azure.workload.identity/use": "true"},
                                 "annotations": {"gke-gcsfuse/volumes": "true"}})"_json);
  EXPECT_EQ(pod["spec"]["serviceAccountName"], "trainer");
  EXPECT_EQ(pod["spec"]["securityContext"], R"({"fsGroup": 5, "runAsUser": 7})"_json);
  EXPECT_EQ(pod["spec"]["volumes"],
            R"([{"name": "reader-claim", "persistentVolumeClaim": {"claimName": "d", "readOnly": true}}])"_json);
  for (const char* absent : {"\"env", "privileged", "nodeSelector"}) EXPECT_THAT(dumpJson(pod), Not(HasSubstr(absent)));
}

TEST(ReaderManifest, ForABucketHasTheCredentialsOfTheTrainingContainer) {
  const Json pod = readerManifest(*homeWith(R"({"dir": "/c", "store": "s3://b"})"),
                                  {.secrets = {"more"}})["spec"]["template"]["spec"];
  const Json& container = pod["containers"][0];
  EXPECT_EQ(container["env"], R"([{"name": "HOME", "value": "/tmp"}, {"name": "AWS_SECRET_ACCESS_KEY", "value": "/a"},
                                  {"name": "AWS_CA_BUNDLE", "value": "/ca/ca.crt"}])"_json);
  EXPECT_EQ(container["envFrom"], R"([{"secretRef": {"name": "s3"}}, {"secretRef": {"name": "more"}}])"_json);
  EXPECT_EQ(container["volumeMounts"], R"([{"name": "reader-tmp", "mountPath": "/tmp"},
      {"name": "keys", "mountPath": "/root/.aws"}, {"name": "keys", "mountPath": "/tmp/.aws"},
      {"name": "keys", "mountPath": "/u/.aws"}, {"name": "ca", "mountPath": "/ca"}])"_json);
  EXPECT_EQ(pod["volumes"], R"([{"name": "reader-tmp", "emptyDir": {}},
      {"name": "keys", "secret": {"secretName": "s"}}, {"name": "ca", "configMap": {"name": "c"}}])"_json);
  EXPECT_EQ(container["resources"]["limits"]["memory"], "512Mi");
}

TEST(ReaderManifest, ForADeletedJobHasWhatTheFlagsGive) {
  const HomeFlags flags{.store = "s3://b", .serviceAccount = "reader", .user = 0};
  const Json pod = readerManifest(homeOfDeletedJob("j", flags), flags)["spec"]["template"]["spec"];
  EXPECT_EQ(pod["serviceAccountName"], "reader");
  EXPECT_EQ(pod["securityContext"]["runAsUser"], 0);
  EXPECT_EQ(pod["containers"][0]["securityContext"]["runAsNonRoot"], false);
}

}  // namespace
}  // namespace trainingjob::cli
