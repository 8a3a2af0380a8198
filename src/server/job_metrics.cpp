#include "server/job_metrics.h"

#include <algorithm>

#include "base/text.h"
#include "lifecycle/policy/advance.h"
#include "progress/goodput.h"
#include "progress/history.h"

namespace trainingjob {
namespace {

double timestamp(Time time) { return toSeconds(time.time_since_epoch()); }

}  // namespace

template <class Number>
void JobMetrics::set(const Definition& metric, const Job& job, Number value, Labels labels) {
  labels.insert(labels.begin(), {{"namespace", job.ns}, {"trainingjob", job.name}});
  set(metric, static_cast<double>(value), std::move(labels));
}

void JobMetrics::set(const Definition& metric, double value, Labels labels) {
  prometheus::MetricFamily& family = families_[metric.name];
  if (family.name.empty()) {
    const bool counter = std::string_view(metric.name).ends_with("_total");
    family = {metric.name, metric.help, counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge};
  }
  prometheus::ClientMetric& series = family.metric.emplace_back();
  series.label = std::move(labels);
  series.gauge.value = series.counter.value = value;
}

void JobMetrics::addFaultyNode(const std::string& ns, const std::string& node) {
  set({"trainingjob_faulty_node", "1 while the namespace's jobs keep off a node whose hardware failed one of them."}, 1,
      {{"namespace", ns}, {"node", node}});
}

void JobMetrics::add(const Job& job, const Pods& pods, const Progress& progress) {
  const Status& status = job.status;
  for (const std::string phase : kNames<Phase>) {
    set({"trainingjob_phase", "1 for the job's phase, 0 for the others."}, job, phase == nameOf(status.phase),
        {{"phase", phase}});
  }
  // Zeros too, or a rate would miss a job's first restart.
  for (const std::string cause : kNames<Cause>) {
    const auto count = status.records.recovery.restartsByCause.find(*fromName<Cause>(cause));
    set({"trainingjob_restarts_total", "Restarts of the whole job."}, job,
        count != status.records.recovery.restartsByCause.end() ? count->second : 0, {{"cause", cause}});
  }
  for (const auto& [part, time] : timeLostBy(status, now_)) {
    set({"trainingjob_lost_seconds", "The time that the job has lost to its restarts, by what it went to."}, job,
        time.count(), {{"part", nameOf(part)}});
  }
  set({"trainingjob_stalled", "1 while the job's Stalled condition is True."}, job, status.holds("Stalled"));
  set({"trainingjob_diverged", "1 while the job's Diverged condition is True."}, job, status.holds("Diverged"));
  const bool recovered = advanceOf(status, now_) != Advance::None;
  set({"trainingjob_restarts_without_progress", "Restarts since the job last made progress."}, job,
      recovered ? 0 : status.records.recovery.streak.withoutProgress + status.records.recovery.streak.passing);
  if (const auto& checkpoint = status.checkpoint) {
    if (checkpoint->step) {
      set({"trainingjob_checkpoint_step", "The step of the checkpoint that a restart would resume from."}, job,
          *checkpoint->step);
    }
    set({"trainingjob_last_checkpoint_timestamp_seconds", "When that checkpoint was reported."}, job,
        timestamp(checkpoint->time));
  }
  if (const auto& slow = job.status.slowRank) {
    set({"trainingjob_slow_rank_ratio", "How much longer than the others' the named replica's own work takes."}, job,
        static_cast<double>(slow->busyPercent) / std::max(1, slow->usualBusyPercent),
        {{"replica", slow->replica.name()}, {"node", slow->node}});
  }
  addReplicas(job, pods);
  addProgress(job, progress);
  addSharedMemory(job, progress);
}

void JobMetrics::addSharedMemory(const Job& job, const Progress& progress) {
  std::map<Role, double> fullest;
  for (const auto& [replica, heartbeat] : progress.heartbeats()) {
    if (now_ - heartbeat.time > kHeartbeatExpiry) continue;
    fullest[replica.role] = std::max(fullest[replica.role], heartbeat.vitals.sharedMemory.ratio());
  }
  for (const auto& [role, ratio] : fullest) {
    set({"trainingjob_shared_memory_used_ratio", "How full /dev/shm is in the role's fullest replica."}, job, ratio,
        {{"role", nameOf(role)}});
  }
}

void JobMetrics::addReplicas(const Job& job, const Pods& pods) {
  for (const auto& [role, counts] : job.status.roles) {
    for (const auto& [state, count] : {std::pair{"desired", counts.desired},
                                       {"running", counts.running},
                                       {"succeeded", counts.succeeded},
                                       {"failed", counts.failed}}) {
      set({"trainingjob_replicas", "Replicas of the current attempt."}, job, count,
          {{"role", nameOf(role)}, {"state", state}});
    }
  }
  if (const auto& size = job.status.size) {
    set({"trainingjob_workers_lacking", "How many fewer workers the job runs with than its spec asks for."}, job,
        std::max(0, size->asked - size->workers));
    set({"trainingjob_resizes_total", "Changes of the number of workers."}, job, size->resizes.value_or(0));
  }
  if (const SpareCounts& spares = job.status.spares; spares.desired > 0) {
    for (const auto& [state, count] : {std::pair{"desired", spares.desired}, {"ready", spares.ready}})
      set({"trainingjob_spares", "Idle pods that are kept to take a worker's rank."}, job, count, {{"state", state}});
  }
  std::int64_t gpus = 0;
  for (const auto& [id, pod] : pods) {
    const auto role = job.spec.roles.find(id.replica.role);
    if (!pod.holdsCompute() || pod.node.empty() || role == job.spec.roles.end() || role->second.gpus == 0) continue;
    gpus += role->second.gpus;
    set({"trainingjob_pod_gpus", "GPUs that a pod holds. It joins other exporters' series to the job."}, job,
        role->second.gpus,
        {{"holder", pod.name}, {"replica", standsBy(job.status, id) ? "spare" : replicaOf(job.status, id).name()}});
  }
  set({"trainingjob_gpus", "GPUs that the job's pods hold on nodes."}, job, gpus);
}

// Reports are fresher than the status, which in turn outlasts a restart of the controller.
void JobMetrics::addProgress(const Job& job, const Progress& progress) {
  const ProgressStatus& stored = job.status.progress;
  if (const auto step = progress.step() ? progress.step() : stored.step) {
    set({"trainingjob_step", "The last step reported."}, job, *step);
    const bool training = job.status.phase == Phase::Running;
    set({"trainingjob_steps_per_second", "The rate of training over the last few minutes."}, job,
        training ? progress.stepsPerSecond(now_).value_or(0) : 0);
  }
  if (const auto total = progress.totalSteps() || progress.stepInferred() ? progress.totalSteps() : stored.totalSteps) {
    set({"trainingjob_steps_planned", "The steps that the job means to take."}, job, *total);
  }
  const auto moved = progress.lastMove() ? progress.lastMove() : stored.lastProgressTime;
  if (const auto goodput = goodputRatio(job.status, moved, now_); goodput && moved) {
    set({"trainingjob_goodput_ratio", "The share of the time holding nodes that went into steps which were kept."}, job,
        *goodput);
  }
  if (moved) {
    set({"trainingjob_last_progress_timestamp_seconds", "When a step last advanced or a checkpoint was written."}, job,
        timestamp(*moved));
  }
  std::map<std::string, double> values;
  for (const auto& [name, reading] : progress.metrics()) values[name] = reading.value;
  for (const auto& [name, text] : stored.metrics) {
    const auto value = parseNumber<double>(text.starts_with('+') ? text.substr(1) : text);
    if (value && values.size() < kMaxMetrics) values.emplace(name, *value);
  }
  for (const auto& [name, value] : values) {
    set({"trainingjob_metric", "The last value of a metric that the job reported."}, job, value, {{"name", name}});
  }
}

std::vector<prometheus::MetricFamily> JobMetrics::take() {
  std::vector<prometheus::MetricFamily> families;
  families.reserve(families_.size());
  for (auto& [name, family] : families_) families.push_back(std::move(family));
  families_.clear();
  return families;
}

}  // namespace trainingjob
