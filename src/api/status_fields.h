#pragma once

#include "api/codec.h"
#include "api/look.h"
#include "api/status.h"

// The stored names of the status. Every later release must read them.
namespace trainingjob::codec {

template <>
struct Fields<Condition> {
  static void list(auto& value, auto&& field) {
    field("type", value.type);
    field("status", value.status);
    field("reason", value.reason);
    field("message", value.message);
    field("lastTransitionTime", value.lastTransitionTime);
  }
};

template <>
struct Fields<RoleCounts> {
  static void list(auto& value, auto&& field) {
    field("desired", value.desired);
    field("running", value.running);
    field("succeeded", value.succeeded);
    field("failed", value.failed);
  }
};

template <>
struct Fields<ProgressStatus> {
  static void list(auto& value, auto&& field) {
    field("step", value.step);
    field("totalSteps", value.totalSteps);
    field("percent", value.percent);
    field("remainingSeconds", value.remaining);
    field("metrics", value.metrics);
    field("lastProgressTime", value.lastProgressTime);
    field("highestStep", value.highestStep);
    field("longestPauseSeconds", value.longestPause);
    field("longestWaitSeconds", value.longestWait);
  }
};

template <>
struct Fields<SaveStamp> {
  static void list(auto& value, auto&& field) {
    field("modified", value.modified);
    field("bytes", value.bytes);
  }
};

template <>
struct Fields<Checkpoint> {
  static void list(auto& value, auto&& field) {
    field("path", value.path);
    field("step", value.step);
    field("attempt", value.attempt);
    field("time", value.time);
    field("onDisk", value.stamp);
  }
};

template <>
struct Fields<SaveMemory> {
  static void list(auto& value, auto&& field) {
    field("saves", value.saves);
    field("reported", value.reported);
    field("writerFinished", value.writerFinished);
    field("isFirstScan", value.isFirstScan);
    field("resumesExisting", value.resumesExisting);
  }
};

template <>
struct Fields<SaveState> {
  static void list(auto& value, auto&& field) {
    field("directory", value.directory);
    field("existingUntil", value.existingUntil);
    field("writerFinished", value.writerFinished);
    field("guessed", value.guessed);
    field("unused", value.unused);
    field("chiefHeard", value.chiefHeard);
    field("reported", value.reported);
  }
};

template <>
struct Fields<MatchedRule> {
  static void list(auto& value, auto&& field) {
    field("index", value.index);
    field("action", value.action);
  }
};

template <>
struct Fields<Failure> {
  static void list(auto& value, auto&& field) {
    field("attempt", value.attempt);
    field("replica", value.replica);
    field("pod", value.pod);
    field("node", value.node);
    field("exitCode", value.exitCode);
    field("cause", value.cause);
    field("rule", value.rule);
    field("crashed", value.crashed);
    field("lastLines", value.lastLines);
    field("message", value.message);
    field("time", value.time);
  }
};

template <>
struct Fields<LastError> {
  static void list(auto& value, auto&& field) {
    field("fingerprint", value.fingerprint);
    field("node", value.node);
    field("whileLoading", value.whileLoading);
    field("nodeChanged", value.nodeChanged);
  }
};

template <>
struct Fields<RestartStreak> {
  static void list(auto& value, auto&& field) {
    field("withoutProgress", value.withoutProgress);
    field("backoffLevel", value.backoffLevel);
    field("passing", value.passing);
    field("passingSince", value.passingSince);
    field("lastError", value.lastError);
  }
};

template <>
struct Fields<Replacement> {
  static void list(auto& value, auto&& field) {
    field("count", value.count);
    field("preempted", value.preempted);
    field("streak", value.streak);
    field("time", value.time);
    field("createAt", value.createAt);
    field("abandoned", value.abandoned);
  }
};

template <>
struct Fields<RecoveryState> {
  static void list(auto& value, auto&& field) {
    field("restartsByCause", value.restartsByCause);
    field("streak", value.streak);
    field("longRunsCounted", value.unprovenAdvances);
    field("placementTries", value.placementTries);
    field("slowPeerExcuses", value.slowPeerExcuses);
    field("plannedStops", value.plannedStops);
    field("stallsCareful", value.stallsCareful);
    field("grownSharedMemory", value.grownSharedMemory);
    field("avoidedNodes", value.avoidedNodes);
    field("suspectNodes", value.suspectNodes);
    field("furthestCheckpoint", value.furthestCheckpoint);
    field("rejectedCheckpoint", value.rejectedCheckpoint);
    field("fallingBack", value.fallingBack);
    field("fellBackOnAGuess", value.rejectedForUnknownError);
    field("fenceDue", value.fenceDue);
  }
};

template <>
struct Fields<Goodput> {
  static void list(auto& value, auto&& field) {
    field("heldSeconds", value.held);
    field("keptSeconds", value.kept);
    field("spareSeconds", value.spare);
    field("gpuSeconds", value.gpuSeconds);
  }
};

template <>
struct Fields<Spare> {
  static void list(auto& value, auto&& field) {
    field("index", value.index);
    field("attempt", value.attempt);
    field("placedTime", value.placedTime);
  }
};

template <>
struct Fields<SpareStatus> {
  static void list(auto& value, auto&& field) {
    field("desired", value.desired);
    field("ready", value.ready);
    field("pods", value.pods);
    field("firstIndex", value.firstIndex);
    field("made", value.made);
    field("losses", value.losses);
    field("nextTime", value.nextTime);
  }
};

template <>
struct Fields<StackGroup> {
  static void list(auto& value, auto&& field) {
    field("who", value.who);
    field("frames", value.frames);
  }
};

template <>
struct Fields<StackRecord> {
  static void list(auto& value, auto&& field) {
    field("time", value.time);
    field("attempt", value.attempt);
    field("step", value.step);
    field("request", value.request);
    field("summary", value.summary);
    field("place", value.place);
    field("groups", value.groups);
  }
};

template <>
struct Fields<SlowRank> {
  static void list(auto& value, auto&& field) {
    field("replica", value.replica);
    field("rank", value.rank);
    field("node", value.node);
    field("busyPercent", value.busyPercent);
    field("usualBusyPercent", value.usualBusyPercent);
  }
};

template <>
struct Fields<SaveAdvice> {
  static void list(auto& value, auto&& field) {
    field("saveMilliseconds", value.saveMilliseconds);
    field("intervalSeconds", value.interval);
    field("secondsBetweenFailures", value.betweenFailures);
    field("bestIntervalSeconds", value.bestInterval);
    field("message", value.message);
  }
};

template <>
struct Fields<TensorBoardStatus> {
  static void list(auto& value, auto&& field) {
    field("url", value.url);
    field("instance", value.instance);
    field("fingerprint", value.fingerprint);
    field("startTime", value.startTime);
    field("created", value.created);
    field("losses", value.losses);
  }
};

template <>
struct Fields<AttemptRecord> {
  static void list(auto& value, auto&& field) {
    field("attempt", value.attempt);
    field("startTime", value.startTime);
    field("firstStepTime", value.firstStepTime);
    field("savedTime", value.savedTime);
    field("endTime", value.endTime);
    field("fromStep", value.fromStep);
    field("lastStep", value.lastStep);
    field("reason", value.reason);
    field("message", value.message);
  }
};

template <>
struct Fields<Notices> {
  static void list(auto& value, auto&& field) {
    field("waiting", value.waiting);
    field("done", value.done);
    field("created", value.created);
    field("since", value.since);
  }
};

template <>
struct Fields<JobSize> {
  static void list(auto& value, auto&& field) {
    field("workers", value.workers);
    field("asked", value.asked);
    field("first", value.first);
    field("next", value.next);
    field("resizes", value.resizes);
    field("shortSince", value.shortSince);
    field("dueSince", value.dueSince);
    field("scoutsBelow", value.scoutsBelow);
    field("scoutsHeldSince", value.scoutsHeldSince);
    field("scoutsDueAt", value.scoutsDueAt);
    field("grewAt", value.grewAt);
    field("relapses", value.relapses);
  }
};

template <>
struct Fields<Status> {
  static void list(auto& value, auto&& field) {
    field("phase", value.phase);
    field("conditions", value.conditions);
    field("observedGeneration", value.observedGeneration);
    field("attempt", value.attempt);
    field("restarts", value.restarts);
    field("replicas", value.replicas);
    field("roles", value.roles);
    field("size", value.size);
    field("spares", value.spares);
    field("sharedMemory", value.sharedMemory);
    field("progress", value.progress);
    field("progressSummary", value.progressSummary);
    field("checkpoint", value.checkpoint);
    field("previousCheckpoint", value.previousCheckpoint);
    field("saves", value.saves);
    field("failures", value.failures);
    field("history", value.history);
    field("notices", value.notices);
    field("stacks", value.stacks);
    field("lastStall", value.lastStall);
    field("slowRank", value.slowRank);
    field("advice", value.advice);
    field("tensorboard", value.tensorboard);
    field("startTime", value.startTime);
    field("completionTime", value.completionTime);
    field("activeSince", value.activeSince);
    field("activeBeforeSeconds", value.activeBefore);
    field("goodput", value.goodput);
    field("attemptState", value.attemptState);
    field("recovery", value.recovery);
  }
};

}  // namespace trainingjob::codec
