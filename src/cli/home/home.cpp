#include "cli/home/home.h"

#include <re2/re2.h>

#include "api/names.h"
#include "base/text.h"

namespace trainingjob::cli {

void checkHomeFlags(const HomeFlags& flags) {
  if (!flags.claim.empty() && !flags.store.empty())
    throw std::runtime_error("--store takes the place of --claim, so give only one of them");
  const bool isBucket =
      RE2::FullMatch(flags.store, "(s3|gs|az)://[a-z0-9][a-z0-9._-]*(/.*)?") && !contains(flags.store + "/", "/../");
  if (!flags.store.empty() && !isBucket) {
    throw std::runtime_error(
        "--store needs a bucket and any prefix, such as s3://bucket/prefix, gs://bucket/prefix or "
        "az://container/prefix, and got " +
        printable(flags.store, 200));
  }
  // What was given in place of a name may be the secret itself, so it is not repeated.
  for (const std::string& secret : flags.secrets) {
    if (!RE2::FullMatch(secret, "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"))
      throw std::runtime_error("--secret needs the name of a Secret in the job's namespace");
  }
}

std::optional<Home> homeOf(const Job& job) {
  if (!job.unreadable.empty()) return std::nullopt;
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  Json chief = job.templateOf(job.spec.chief().role);
  if (checkpoint.hasHome())
    return Home{checkpoint.claimName, checkpoint.store, checkpointSubPath(job), std::move(chief), job.name};
  if (isInBucket(checkpoint.dir)) return Home{.bucket = checkpoint.dir, .chief = std::move(chief), .job = job.name};
  return std::nullopt;
}

Home homeOfDeletedJob(const std::string& name, const HomeFlags& flags) {
  if (name.empty() || !liesUnder(name, ""))
    throw std::runtime_error("\"" + printable(name, 200) + "\" names no job, and no job's folder");
  return {.claim = flags.claim, .bucket = flags.store, .folder = name};
}

std::string locationIn(const Home& home, const std::string& folder) {
  return plainPath((home.claim.empty() ? home.bucket : kClaimInReader) + "/" + folder);
}

std::string describe(const Home& home) {
  return printable(home.claim.empty() ? home.bucket : "the claim " + home.claim, 600);
}

std::string flagsToReach(const Home& home) {
  std::string flags = home.claim.empty() ? "--store " + home.bucket : "--claim " + home.claim;
  const Json& pod = child(home.chief, "spec");
  if (const auto& containers = asArray(child(pod, "containers")); home.claim.empty() && !containers.empty()) {
    for (const Json& source : asArray(child(containers.front(), "envFrom"))) {
      if (const std::string& name = asText(child(source, "secretRef", "name")); !name.empty())
        flags += " --secret " + name;
    }
  }
  if (const std::string& account = asText(child(pod, "serviceAccountName")); !account.empty())
    flags += " --service-account " + account;
  return printable(flags, 2000);
}

}  // namespace trainingjob::cli
