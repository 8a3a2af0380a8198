#include "support/world.h"

#include <algorithm>
#include <stdexcept>

#include "base/json.h"
#include "support/jobs.h"

namespace trainingjob {

std::string checkpointAt(int step) {
  return dumpJson({{"step", step}, {"checkpoint", {{"path", "/c/" + std::to_string(step)}}}});
}

World::World(const std::string& specPatch) : job(jobWith(specPatch)) { settle(); }

bool World::step() {
  const Plan next = plan(job, {pods,
                               progress,
                               now,
                               createsInFlight,
                               createError,
                               listeningSince,
                               boardPods,
                               {},
                               podGroupDeleted,
                               mayHaveMissedAPod,
                               predecessors});
  const Status stored = jobFromJson({{"status", statusToJson(next.status)}}).status;
  if (stored != next.status) throw std::logic_error("the status does not survive being stored");
  const bool changed = std::exchange(job.status, stored) != stored;
  if (progress.attempt() != stored.attempt) progress = Progress(stored.attempt);
  podGroupDeleted &= next.status.attemptState.stage == Stage::Stopping;
  wakeAt = next.wakeAt;
  for (const Event& event : next.events) eventReasons.push_back(event.reason);
  jobDeleted |= next.deleteJob;
  for (const Deletion& deletion : next.replicas.remove) {
    Pod& deleted = pods.at(deletion.pod);
    markDeleted(deleted);
    deleted.gone = deletion.giveUp || !deleted.holdsCompute() || deleted.node.empty();
  }
  for (const PodId& id : next.readLog) pods.at(id).exit->log = logs[id.replica.name()];
  for (const PodId& id : next.confirmExit) pods.at(id).exit->confirmed = true;
  for (const PodId& id : next.replicas.forget) pods.erase(id);
  for (const Deletion& deletion : next.board.remove) boardPods.erase(deletion.pod);
  for (const PodId& id : next.board.create) boardPods[id] = {.id = id};
  if (createError) return changed;
  for (const PodId& id : next.replicas.create) {
    const auto size = stored.sharedMemory.find(id.replica.role);
    pods[id] = {.name = podName(job.name, job.uid, id),
                .id = id,
                .createdAt = now,
                .sharedMemory = size != stored.sharedMemory.end() ? size->second : Bytes{},
                .queued = !stored.attemptState.kueueQueue.empty()};
  }
  return changed || !next.replicas.create.empty() || !next.replicas.remove.empty() || !next.readLog.empty() ||
         !next.confirmExit.empty() || !next.board.create.empty();
}

void World::settle() {
  for (int steps = 0; step(); ++steps) {
    if (steps > 20) throw std::logic_error("the plans do not settle");
  }
}

void World::pass(Duration time) {
  now += time;
  settle();
}

Duration World::sleep() {
  const Duration time = wakeAt.value_or(now) - now;
  pass(time);
  return time;
}

void World::edit(const std::string& specPatch) {
  job.spec = jobWith(specPatch).spec;
  ++job.generation;
  settle();
}

Pod& World::pod(const std::string& replica) {
  const auto found =
      std::find_if(pods.rbegin(), pods.rend(), [&](auto& entry) { return entry.first.replica.name() == replica; });
  if (found == pods.rend()) throw std::logic_error(replica + " has no pod");
  return found->second;
}

void World::startAll() {
  for (auto& [id, pending] : pods) {
    if (!pending.node.empty() || pending.deleted()) continue;
    pending.node = "node-" + std::to_string(id.replica.index);
    pending.running = true;
    pending.queued = false;
  }
  settle();
}

void World::finishDeletions() {
  for (auto& [id, stopping] : pods) stopping.gone |= stopping.deleted();
  settle();
}

void World::markExited(Pod& exited, int code, const std::string& log) const {
  exited.exit = {code, code == 0 ? "Completed" : "Error", log, wholeSeconds(now), now, !exited.disturbedAt};
  exited.running = false;
  exited.terminal = !exited.sidecarsRunning;
}

void World::markDeleted(Pod& deleted) const {
  if (deleted.graceEnd) return;
  deleted.disturbedAt = wholeSeconds(now);
  deleted.graceEnd = wholeSeconds(now) + 30s;
}

void World::exit(const std::string& replica, int code, const std::string& log) {
  markExited(pod(replica), code, log);
  settle();
}

void World::report(const std::string& replica, const std::string& body) {
  progress.record(pod(replica).id.replica, parseReport(body), now);
  settle();
}

void World::crash(const std::string& replica, const std::string& log) {
  startAll();
  exit(replica, 1, log);
  finishDeletions();
}

Condition World::condition(const std::string& type) const {
  const Condition* found = status().condition(type);
  return found != nullptr ? *found : Condition{};
}

std::string World::wanted() const {
  std::string names;
  for (const auto& [id, held] : pods) {
    if (held.holdsCompute() && !held.deleted()) names += (names.empty() ? "" : " ") + id.replica.name();
  }
  return names;
}

}  // namespace trainingjob
