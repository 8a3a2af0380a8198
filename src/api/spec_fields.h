#pragma once

#include "api/codec.h"
#include "api/spec.h"

// The names in the spec, but for roles and templates, whose defaults depend on each other.
namespace trainingjob::codec {

template <>
struct Fields<SharedMemorySpec> {
  static void list(auto& value, auto&& field) {
    field("size", value.size);
    field("max", value.max);
  }
};

template <>
struct Fields<CheckpointSpec> {
  static void list(auto& value, auto&& field) {
    field("dir", value.dir);
    field("claimName", value.claimName);
    field("store", value.store);
    field("subPath", value.subPath);
    field("resumeFrom", value.resumeFrom);
    field("existing", value.existing);
    field("keepCopy", value.keepCopy);
    field("saveGraceSeconds", value.saveGrace);
    field("saveSignal", value.namedSignal);
    field("keepLogs", value.keepLogs);
    field("everySeconds", value.every);
  }
};

template <>
struct Fields<ProgressSpec> {
  static void list(auto& value, auto&& field) { field("pattern", value.pattern); }
};

template <>
struct Fields<Rule> {
  static void list(auto& value, auto&& field) {
    field("exitCodes", value.exitCodes);
    field("logPattern", value.logPattern);
    field("action", value.action);
  }
};

template <>
struct Fields<RecoverySpec> {
  static void list(auto& value, auto&& field) {
    field("restartMode", value.restartMode);
    field("stalls", value.stalls);
    field("onDivergence", value.onDivergence);
    field("warmStart", value.warmStart);
    field("maxRestartsWithoutProgress", value.maxRestartsWithoutProgress);
    field("patienceSeconds", value.patience);
    field("maxRestarts", value.maxRestarts);
    field("stallTimeoutSeconds", value.stallTimeout);
    field("firstStepTimeoutSeconds", value.firstStepTimeout);
    field("lostNodeTimeoutSeconds", value.lostNodeTimeout);
    field("rules", value.rules);
  }
};

template <>
struct Fields<CompletionSpec> {
  static void list(auto& value, auto&& field) {
    field("workerGraceSeconds", value.workerGrace);
    field("evaluatorGraceSeconds", value.evaluatorGrace);
    field("trustExitCode", value.trustsExitCode);
  }
};

template <>
struct Fields<SchedulingSpec> {
  static void list(auto& value, auto&& field) {
    field("gang", value.gang);
    field("queue", value.queue);
    field("startTimeoutSeconds", value.startTimeout);
  }
};

template <>
struct Fields<CodeSpec> {
  static void list(auto& value, auto&& field) {
    field("digest", value.digest);
    field("parts", value.parts);
    field("awaitPickUp", value.awaitsPickUp);
    field("dir", value.dir);
  }
};

template <>
struct Fields<NotifySpec> {
  static void list(auto& value, auto&& field) {
    field("secretName", value.secretName);
    field("events", value.events);
  }
};

template <>
struct Fields<Spec> {
  static void list(auto& value, auto&& field) {
    field("framework", value.framework);
    field("gpuResource", value.gpuResource);
    field("port", value.port);
    field("setup", value.setup);
    field("sharedMemory", value.sharedMemory);
    field("checkpoint", value.checkpoint);
    field("code", value.code);
    field("notify", value.notify);
    field("progress", value.progress);
    field("supervise", value.supervise);
    field("recovery", value.recovery);
    field("completion", value.completion);
    field("scheduling", value.scheduling);
    field("suspend", value.suspend);
    field("activeDeadlineSeconds", value.activeDeadline);
    field("ttlSecondsAfterFinished", value.ttlAfterFinished);
  }
};

}  // namespace trainingjob::codec
