// Where a job's folder and logs outlive its pods: a claim, or a bucket. Pure. Throws std::runtime_error.
#pragma once

#include "api/job.h"
#include "base/json.h"

namespace trainingjob::cli {

// The flags that name the home of a job that was deleted, and that say what else it takes to read a home.
struct HomeFlags {
  std::string claim;
  std::string store;
  std::vector<std::string> secrets;
  std::string serviceAccount;
  std::optional<int> user;

  bool nameAHome() const { return !claim.empty() || !store.empty(); }
};

struct Home {
  // One of these two is set.
  std::string claim;
  std::string bucket;  // a URI, with any prefix
  std::string folder;  // the job's, inside it
  Json chief;          // the pod template of one who can read it
  std::string job;     // whose pods may have the claim mounted; empty if it was deleted
};

inline constexpr const char* kClaimInReader = "/claim";

void checkHomeFlags(const HomeFlags& flags);

// Empty for a job that saves neither on a claim nor in a bucket.
std::optional<Home> homeOf(const Job& job);
// That which the flags name.
Home homeOfDeletedJob(const std::string& name, const HomeFlags& flags);

// The path or URI at which a reader's pod has a folder of the home.
std::string locationIn(const Home& home, const std::string& folder);

// These two are for the user: "the claim data", and "--claim data".
std::string describe(const Home& home);
std::string flagsToReach(const Home& home);

}  // namespace trainingjob::cli
