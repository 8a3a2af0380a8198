#pragma once

#include <memory>

#include "controller/code_holder.h"
#include "controller/pod_set.h"
#include "controller/stray_finder.h"

namespace trainingjob {

// Carries out one job's plans, and tells the next plan how far that has come.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  Executor(Context& context, const Job& job);

  Observation observe(const Job& job, const Progress& progress, Time listeningSince) const;
  // Each plan replaces what was left of the one before, so an empty one stops everything.
  void act(const std::shared_ptr<const Job>& job, const Plan& plan);
  bool deletingJob() const { return deletingJob_; }

 private:
  void gather(const std::shared_ptr<const Job>& job, const Inquiries& wanted);
  void releasePodGroup(const Job& job);
  void deleteJob(const Job& job);

  Context& context_;
  PodSet replicas_;
  std::shared_ptr<PodCreator> standbys_;  // apart, so that a spare that is refused never slows a replica
  PodSet board_;
  PodSet notifiers_;
  std::shared_ptr<CodeHolder> code_;
  std::shared_ptr<StrayFinder> strays_;
  int inheritedAttempt_;  // which an earlier leader may have begun
  bool deletingJob_ = false;
  bool deletingPodGroup_ = false;
  int podGroupDeletedIn_ = 0;  // an attempt
};

}  // namespace trainingjob
