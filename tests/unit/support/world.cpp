#include "support/world.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "base/json.h"
#include "lifecycle/policy/directives.h"
#include "progress/command_state.h"
#include "support/jobs.h"

namespace trainingjob {

std::string checkpointAt(int step) {
  return dumpJson({{"step", step}, {"checkpoint", {{"path", "/c/" + std::to_string(step)}}}});
}

World::World(const std::string& specPatch) : job(jobWith(specPatch)), specPatch_(specPatch) { settle(); }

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
                               predecessors,
                               absentPods,
                               {},
                               faultyNodes,
                               mostNodesSilent,
                               noticePods,
                               {},
                               clearedNodes});
  const Status stored = jobFromJson({{"status", statusToJson(next.status)}}).status;
  if (stored != next.status) throw std::logic_error("the status does not survive being stored");
  if (stored.size && stored.size->workers != job.spec.replicasOf(Role::Worker))
    job.spec = jobWith(specPatch_, stored).spec;
  const bool changed = std::exchange(job.status, stored) != stored;
  if (progress.attempt() != stored.attempt) progress = Progress(stored.attempt);
  podGroupDeleted &= next.status.records.attempt.isIn<stage::Stopping>();
  wakeAt = next.wakeAt;
  for (const Event& event : next.events) {
    if (event.reason == "InternalError") throw std::logic_error(event.message);
    eventReasons.push_back(event.reason);
  }
  jobDeleted |= next.deleteJob;
  for (const Deletion& deletion : next.replicas.remove) {
    Pod& deleted = pods.at(deletion.pod);
    markDeleted(deleted);
    deleted.gone = deletion.giveUp || !deleted.holdsCompute() || deleted.node.empty();
  }
  const bool learnt = gather(next.inquiries);
  for (const PodId& id : next.replicas.forget) pods.erase(id);
  for (const Deletion& deletion : next.board.remove) boardPods.erase(deletion.pod);
  for (const Deletion& deletion : next.notifiers.remove) noticePods.erase(deletion.pod);
  for (const PodId& id : next.notifiers.create) noticePods[id] = {.id = id};
  for (const PodId& id : next.board.create) boardPods[id] = {.id = id};
  if (createError) return changed;
  std::vector<PodId> created = next.replicas.create;
  created.insert(created.end(), next.createStandbys.begin(), next.createStandbys.end());
  for (const PodId& id : created) {
    const auto size = stored.sharedMemory.find(id.replica.role);
    const bool supervised = job.spec.supervise && job.spec.roles.at(id.replica.role).hasCommand;
    const bool scans = supervised && job.spec.checkpoint.isFolder();
    pods[id] = {.name = podName(job.name, job.uid, id),
                .id = id,
                .createdAt = now,
                .supervised = supervised,
                .byEntrypoint = triesEntrypoints && !supervised,
                .madeAsStandby = standsBy(stored, id),
                .grace = 30s,
                .saveGrace = scans ? std::optional(job.spec.checkpoint.saveGrace) : std::nullopt,
                .sharedMemory = size != stored.sharedMemory.end() ? size->second : Bytes{},
                .queued = !stored.records.attempt.pods.kueueQueue.empty()};
  }
  return changed || learnt || !created.empty() || !next.replicas.remove.empty() || !next.board.create.empty();
}

bool World::gather(const Inquiries& wanted) {
  const std::size_t absentBefore = absentPods.size();
  for (const PodId& id : wanted.readLog) pods.at(id).exitIn(status().attempt)->log = logs[id.replica.name()];
  for (const PodId& id : wanted.confirmExit) pods.at(id).exit->confirmed = true;
  for (const PodId& id : wanted.checkLog) {
    auto& watch = pods.at(id).logWatch;
    const bool unchanged = watch && frozen.contains(id.replica.name());
    watch = {.checkedAt = now, .unchangedSince = unchanged ? watch->unchangedSince : now};
  }
  for (const PodId& id : wanted.readEvents) {
    (pods.at(id).startWatch = startEvents[id.replica.name()])->checkedAt = now;
    ++eventReads;
  }
  if (wanted.takeStacks) progress.askForStacks(*wanted.takeStacks);
  for (const PodId& id : wanted.lookUp) {
    if (!hiddenPods.contains(id)) absentPods.insert(id);
  }
  return !wanted.readLog.empty() || !wanted.confirmExit.empty() || !wanted.checkLog.empty() ||
         !wanted.readEvents.empty() || absentPods.size() != absentBefore;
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
  const Time start = now;
  const Status before = status();
  const auto podsNow = [&] {
    return std::pair(wanted(), std::ranges::count(pods | std::views::values, false, &Pod::gone));
  };
  const auto podsBefore = podsNow();
  while (wakeAt && now < start + 24h && status() == before && podsNow() == podsBefore) pass(*wakeAt - now);
  return now - start;
}

Duration World::backOff() {
  const Attempt& attempt = status().records.attempt;
  const auto waits = [](const auto& entry) { return entry.second.createAt.has_value(); };
  return attempt.active() && std::ranges::none_of(attempt.pods.replacements, waits) ? 0s : sleep();
}

void World::edit(const std::string& specPatch) {
  specPatch_ = specPatch;
  job.spec = jobWith(specPatch, job.status).spec;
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
    pending.placedAt = pending.startedAt = wholeSeconds(now);
    pending.runningSince = now;
    pending.queued = false;
  }
  settle();
}

void World::finishDeletions() {
  for (auto& [id, stopping] : pods) {
    if (stopping.graceEnd) stopping.gone = stopping.terminal = true;
  }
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

void World::obey() {
  for (auto& [id, each] : pods) {
    if (!each.running || each.deleted() || frozen.contains(id.replica.name())) continue;
    const Directive directive = directiveFor(job, id);
    if (directive.order == Directive::Order::Exit && each.command && each.command->failure) {
      markExited(each, each.command->failure->code, each.command->failure->message);
      continue;
    }
    if (standsBy(status(), id)) {
      recordProcess({id.attempt - 1, ProcessReport::State::Stopped}, now, each);
      continue;
    }
    // A new pod starts by itself, and a supervisor that has nothing to do repeats itself.
    ProcessReport process{.attempt = each.command ? each.command->attempt : status().attempt};
    if (directive.order == Directive::Order::Run) process = {directive.attempt};
    if (directive.order == Directive::Order::Stop) process = {directive.attempt, ProcessReport::State::Stopped};
    recordProcess(process, now, each);
  }
  settle();
}

void World::failInPlace(const std::string& replica, const Diagnosis& diagnosis) {
  const int attempt = status().attempt;
  const ExitReport words{.diagnosis = diagnosis, .run = ExitReport::Run{attempt, now}};
  recordProcess({attempt, ProcessReport::State::Ended, 1, formatTerminationMessage("", words)}, now, pod(replica));
  settle();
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
