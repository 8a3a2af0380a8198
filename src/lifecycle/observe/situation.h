#pragma once

#include "lifecycle/plan.h"

namespace trainingjob {

// A Situation is all that a query or a policy may read. It shows the status as planned so far, and can change nothing.
struct Situation {
  const Job& job;
  const Observation& seen;
  const Status& status;
  const Spec& spec = job.spec;
  const Records& records = status.records;
  const Attempt& attempt = records.attempt;
  const Time now = seen.now;

  // This sets no timer. A job whose situation can change with time is planned again anyway; see plan.cpp.
  bool reached(Time time) const { return now >= time; }

  // Null when no such pod is known.
  const Pod* findPod(const PodId& id) const {
    const auto found = seen.pods.find(id);
    return found != seen.pods.end() ? &found->second : nullptr;
  }

  // Whether the attempt's pods were made from another spec. It can be edited only while the job is suspended, but
  // the job may have been resumed before the controller saw that.
  bool specEdited() const { return attempt.pods.specFingerprint != spec.fingerprint; }
};

}  // namespace trainingjob
