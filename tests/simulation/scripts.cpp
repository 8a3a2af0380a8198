#include "scripts.h"

#include <algorithm>

namespace trainingjob::simulation {
namespace {

// Long enough for the faults to end, and for the controller to notice a hang after that.
constexpr Duration kCollectiveTimeout = 4min;

const Diagnosis kLostPeer{Cause::Transient, "RuntimeError: Connection closed by peer [192.0.2.1]:4000", true};
const Diagnosis kBadSave{Cause::Permanent, "RuntimeError: Error(s) in loading state_dict for Net"};
const Diagnosis kBadGpu{Cause::Hardware, "RuntimeError: CUDA error: uncorrectable ECC error encountered"};

}  // namespace

Report checkpointReport(const Script& script, const Disk& disk) {
  return {.step = script.step,
          .metrics = {{kOriginMetric, script.attempt * kOriginsPerAttempt + script.step}},
          .checkpoint = ReportedCheckpoint{disk.pathOf(script.step)}};
}

Script& Scripts::start(Container& container, Replica replica, int attempt, int resumeStep,
                       std::function<void(const Ending&)> onEnd) {
  const auto given = resumeStep != 0 ? disk_.find(resumeStep) : std::nullopt;
  if (resumeStep == kStepInFile) resumeStep = referee_.stepInFile(*container.pod, attempt, given ? given->step : 1);
  Script& script = scripts_.emplace_back(Script{container, replica, attempt, resumeStep, std::move(onEnd)});
  script.startedAt = container.pod->loggedAt = universe_.loop.now();
  universe_.tell("{} starts attempt {} from step {}", script.pod().name, attempt, resumeStep);
  referee_.scriptStarted(script, prints(script));
  for (const Script* peer : groupOf(script)) {
    if (peer->hungAt && inCollective(script.role())) script.hungAt = script.startedAt;
  }
  if (script.role() == Role::Chief && resumeStep > 0 && (!given || !given->finished || given->poisoned)) {
    later(universe_, container, 100ms, 400ms, [this, &script] { crash(script, {1, kBadSave}); });
  } else if (script.role() == Role::Chief) {
    train(script);
  }
  if (brokenNodes_.contains(script.pod().node)) failOnBrokenNode(script);
  return script;
}

// A group that is not whole waits in its rendezvous, and a synchronous one in each step too.
bool Scripts::groupIsWhole(const Script& chief) {
  if (habits_.elastic && chief.pod().workers > referee_.workersStartedBeside(chief)) return false;
  const auto takesPart = [](const Script* peer) { return peer->role() == Role::Worker && !peer->container.nodeLost; };
  return !referee_.optionsOf(chief.pod()).isSynchronous ||
         std::ranges::count_if(groupOf(chief), takesPart) == chief.pod().workers;
}

void Scripts::train(Script& chief, Duration waited) {
  const auto then = [this, &chief, since = universe_.loop.now() - waited] {
    if (!chief.running || chief.toldToStop || chief.hungAt) return;
    if (!groupIsWhole(chief)) {
      const Duration waitedNow = universe_.loop.now() - since;
      return waitedNow < kCollectiveTimeout ? train(chief, waitedNow) : crash(chief, {1, kLostPeer});
    }
    if (chief.step < habits_.lastStep) return save(chief, 1s, [this, &chief] { train(chief); });
    referee_.chiefFinished(chief);
    end(chief, {0});
    for (Script* peer : groupOf(chief)) {
      if (universe_.chance(70)) later(universe_, peer->container, 0s, 3s, [this, peer] { end(*peer, {0}); });
    }
  };
  later(universe_, chief.container, 500ms, habits_.slowSteps ? kStallTimeout - 4s : 5s, then);
}

void Scripts::save(Script& chief, Duration longest, std::function<void()> then) {
  chief.writing = true;
  disk_.beginWrite(chief);
  later(universe_, chief.container, 1ms, longest, [this, &chief, then = std::move(then)] {
    if (habits_.diesInSaves && universe_.fault(30)) crash(chief, {1, kBlip});
    if (!chief.running) return referee_.count("torn saves");
    chief.writing = false;
    // Only the save before can show that a shard is missing.
    const bool mayLoseShard =
        habits_.saveForm == SaveForm::Shards && chief.step > 0 && !(habits_.destroysItsSave() && habits_.diskIsFull);
    const bool losesShard = mayLoseShard && universe_.fault(5);
    disk_.finishWrite(chief, losesShard);
    if (losesShard) {
      universe_.tell("{} loses a shard of step {}", chief.pod().name, chief.step + 1);
      referee_.count("lost shards");
      chief.onSave(/*isReportedByScript=*/false);
      return crash(chief, {1, kBlip});
    }
    ++chief.step;
    universe_.tell("{} has saved step {}", chief.pod().name, chief.step);
    referee_.saved(chief);
    for (Script* script : groupOf(chief)) {
      if (prints(*script)) script->movedAt = script->container.pod->loggedAt = universe_.loop.now();
    }
    if (habits_.reportsItself || !chief.pod().supervised) reportCheckpoint(chief, 3);
    chief.onSave(habits_.reportsItself);
    then();
  });
}

void Scripts::reportCheckpoint(Script& chief, int tries) {
  const int step = chief.step;
  const bool podsFirst = chief.attempt == chief.pod().firstAttempt;
  network_.send(chief.container,
                {.route = podsFirst ? reportRoute() : reportRoute(chief.attempt),
                 .body = formatReport(checkpointReport(chief, disk_)),
                 .onTaken = [this, &chief, step](Time) { referee_.checkpointAcknowledged(chief, step); },
                 .onAnswer =
                     [&chief, step](const HttpResponse& response) {
                       if (response.status == 200) chief.acknowledgedStep = step;
                     }});
  later(universe_, chief.container, 1s, 1s, [this, &chief, step, tries] {
    if (chief.running && chief.step == step && chief.acknowledgedStep < step && tries > 1)
      reportCheckpoint(chief, tries - 1);
  });
}

// On SIGTERM a script may save once more, may exit 0 as if it had finished, or may not exit at all.
void Scripts::terminate(Script& script) {
  if (!script.running || std::exchange(script.toldToStop, true)) return;
  const bool maySave =
      script.role() == Role::Chief && !script.hungAt && !script.writing && script.step < habits_.lastStep;
  if (maySave && universe_.chance(30)) save(script, 100ms, [] {});
  if (universe_.chance(3)) return;
  later(universe_, script.container, 50ms, universe_.chance(20) ? kShortGrace : 1s, [this, &script] {
    if (!script.running) return;
    end(script, {universe_.chance(50) ? 0 : 143});
    disturbPeersOf(script);
  });
}

void Scripts::kill(Script& script) {
  if (!script.running) return;
  end(script, {137});
  disturbPeersOf(script);
}

void Scripts::crash(Script& script, const Ending& ending) {
  if (!script.running) return;
  referee_.scriptHarmed(script, ending.error ? ending.error->cause : Cause::OutOfMemory);
  end(script, ending);
  disturbPeersOf(script);
}

void Scripts::hang(Script& culprit) {
  if (culprit.filledSharedMemory) referee_.scriptHarmed(culprit, Cause::SharedMemory);
  for (Script* script : groupOf(culprit)) {
    if (inCollective(script->role()) && !script->hungAt) script->hungAt = universe_.loop.now();
  }
  universe_.loop.after(kCollectiveTimeout, [this, &culprit] { timeOutCollective(culprit); });
}

// It ends a hang that no supervisor could tell the controller of.
void Scripts::timeOutCollective(const Script& culprit) {
  const auto group = groupOf(culprit);
  const auto witness = [&](const Script* script) {
    const bool seesIt = referee_.optionsOf(culprit.pod()).limitsStalls
                            ? script->role() != Role::Evaluator
                            : script == &culprit && culprit.filledSharedMemory;
    return seesIt && network_.reaches(script->container);
  };
  if (std::ranges::any_of(group, witness)) referee_.hangOutlastedItsLimit(culprit);
  for (Script* script : group) {
    if (script->hungAt && !script->container.nodeLost) crash(*script, {1, kBlip});
  }
}

void Scripts::breakNode(const std::string& node) {
  brokenNodes_.insert(node);
  for (Script& script : scripts_) {
    if (script.running && script.pod().node == node) failOnBrokenNode(script);
  }
}

void Scripts::failOnBrokenNode(Script& script) {
  later(universe_, script.container, 0s, 1s, [this, &script] { crash(script, {1, kBadGpu}); });
}

void Scripts::disturbPeersOf(const Script& ended) {
  if (!inCollective(ended.role())) return;
  for (Script* peer : groupOf(ended)) {
    if (peer == &ended || !inCollective(peer->role()) || universe_.chance(30)) continue;
    const bool swallows = universe_.chance(40);
    later(universe_, peer->container, 1s, universe_.chance(20) ? 30s : 2s, [this, peer, swallows] {
      if (!peer->running) return;
      referee_.scriptHarmed(*peer, Cause::Transient);
      end(*peer, swallows ? Ending{0} : Ending{1, kLostPeer});
    });
  }
}

void Scripts::end(Script& script, const Ending& ending) {
  if (!std::exchange(script.running, false)) return;
  universe_.tell("{} ends attempt {} with code {} {}", script.pod().name, script.attempt, ending.code,
                 ending.error ? ending.error->message : "");
  referee_.scriptEnded(script, ending.code);
  script.onEnd(ending);
}

bool Scripts::prints(const Script& script) const {
  return script.role() == Role::Chief || (habits_.everyRankPrints && inCollective(script.role()));
}

Script* Scripts::runningIn(const Container& container) {
  for (Script& script : scripts_) {
    if (script.running && &script.container == &container) return &script;
  }
  return nullptr;
}

std::vector<Script*> Scripts::groupOf(const Script& script) {
  std::vector<Script*> group;
  for (Script& other : scripts_) {
    if (other.running && other.attempt == script.attempt && other.pod().jobUid == script.pod().jobUid)
      group.push_back(&other);
  }
  return group;
}

}  // namespace trainingjob::simulation
