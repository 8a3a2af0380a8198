#pragma once

#include <set>

#include "controller/api_paths.h"
#include "controller/faulty_nodes.h"
#include "controller/pod_cache.h"
#include "controller/pod_reader.h"
#include "kube/client.h"
#include "kube/events.h"
#include "kube/work_queue.h"
#include "lifecycle/plan.h"
#include "render/render.h"

namespace trainingjob {

inline constexpr int kLargestSmallJob = 100;

// What the jobs of a Scope share.
struct Context {
  kube::Loop& loop;
  kube::Client& client;
  kube::WorkQueue& queue;
  kube::EventRecorder& events;
  PodCache& pods;
  PodReader& reader;
  const RenderSettings& render;
  const NodeCache& nodes;
  FaultyNodes faultyNodes{nodes};
  // Since when a report could have arrived without a break.
  Time listeningSince;
  // An uptime. Until then a new small job is starting, and big ones leave it room at the API server.
  Duration newcomerUntil{};
  // An uptime. The earliest that no job has yet taken for a write of its progress alone.
  Duration nextProgressTurn{};
  // The job's key, for each create of a pod that is in flight. One can outlast its job.
  std::multiset<std::string> creating;

  void record(const Job& job, const Event& event) const {
    events.record({kApiVersion, kKind, job.ns, job.name, job.uid}, event.warning, event.reason, event.message);
  }
};

}  // namespace trainingjob
