#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/accelerators.h"
#include "api/cause.h"
#include "api/gang.h"
#include "api/quantity.h"
#include "api/replica.h"
#include "base/paths.h"
#include "base/times.h"

namespace trainingjob {

enum class Framework { Generic, TensorFlow, PyTorch, JAX, MXNet, XGBoost, MPI, Ray };
template <>
inline constexpr auto kNames<Framework> =
    std::array{"Generic", "TensorFlow", "PyTorch", "JAX", "MXNet", "XGBoost", "MPI", "Ray"};

// Whether the supervisor forms the group itself, and the command runs in the chief alone.
inline bool runsOnlyInChief(Framework framework) { return framework == Framework::MPI || framework == Framework::Ray; }

enum class RestartMode { NewPods, InPlace };
template <>
inline constexpr auto kNames<RestartMode> = std::array{"NewPods", "InPlace"};

enum class StallPolicy { Careful, Quick };
template <>
inline constexpr auto kNames<StallPolicy> = std::array{"Careful", "Quick"};

enum class OnDivergence { Restart, Fail, Ignore };
template <>
inline constexpr auto kNames<OnDivergence> = std::array{"Restart", "Fail", "Ignore"};

inline constexpr int kMaxSpares = 64;

// Where the number of a role's GPUs comes from.
enum class GpuCount {
  Stated,    // the role's `gpus`, or its template's limit of spec.gpuResource
  Inferred,  // its template's limit of another accelerator
  Unknown,   // nowhere, though the training container has a resource claim
};
template <>
inline constexpr auto kNames<GpuCount> = std::array{"Stated", "Inferred", "Unknown"};

// A role with at least one replica, its defaults filled in.
struct RoleSpec {
  int replicas = 1;  // that the job runs with, which for workers is Status::size's
  int spares = 0;
  std::optional<int> slots;  // under MPI
  OnFailure onFailure = OnFailure::RestartJob;
  std::string podTemplate;  // JSON text, which is a tenth the size of a parsed document
  // What the training container asks for, by the role's shorthand or in its template.
  int gpus = 0;
  GpuCount gpuCount = GpuCount::Stated;
  std::string gpuLimit;  // the resource whose limit is to be set to `gpus`; empty to leave the template as it is
  std::optional<Bytes> memoryLimit;
  bool memoryLimitIsThePods = false;  // since the container has none of its own
  bool mountsSharedMemory = false;
  bool hasCommand = false;  // or the supervisor brings its own; otherwise the image's entrypoint runs
  bool hasTpus = false;

  int mpiSlots() const { return slots.value_or(std::max(gpus, 1)); }
};

struct SharedMemorySpec {
  std::optional<Bytes> size;
  std::optional<Bytes> max;
};

// What a job does about saves that were there before it.
enum class ExistingSaves { Ignore, Resume, Fail };
template <>
inline constexpr auto kNames<ExistingSaves> = std::array{"Ignore", "Resume", "Fail"};

// What asks the script to save before a planned stop.
enum class SaveSignal { Term, Int, Hup, Usr1, Usr2 };
template <>
inline constexpr auto kNames<SaveSignal> = std::array{"SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGUSR2"};

struct CheckpointSpec {
  std::string dir;  // empty when the job has no checkpoint section
  std::string claimName;
  std::string store;
  std::optional<std::string> subPath;
  std::string resumeFrom;
  std::optional<ExistingSaves> existing;
  bool keepCopy = true;
  Seconds saveGrace{120};
  std::optional<SaveSignal> namedSignal;  // to name one is to vouch that the script saves on it
  bool keepLogs = true;
  std::optional<Seconds> every;

  SaveSignal saveSignal() const { return namedSignal.value_or(SaveSignal::Term); }
  bool resumesExisting() const { return existing == ExistingSaves::Resume; }
  // To start from a save inside the folder is to know of its saves.
  bool refusesExisting() const {
    return existing.value_or(ExistingSaves::Fail) == ExistingSaves::Fail &&
           (resumeFrom.empty() || !liesUnder(resumeFrom, dir));
  }
  bool isFolder() const { return dir.starts_with('/'); }
  bool canBeScanned() const { return isFolder() || isInBucket(dir); }
  // Whether it names a claim or a store, in which the job has a folder that outlives it.
  bool hasHome() const { return !claimName.empty() || !store.empty(); }
};

struct ProgressSpec {
  std::optional<std::string> pattern;
};

struct Rule {
  std::vector<int> exitCodes;
  std::optional<std::string> logPattern;  // as text, since compiled it can take half a megabyte
  Action action = Action::Restart;
};

struct RecoverySpec {
  RestartMode restartMode = RestartMode::InPlace;
  StallPolicy stalls = StallPolicy::Careful;
  OnDivergence onDivergence = OnDivergence::Restart;
  bool warmStart = true;
  // These two are empty unless the user has set them, since each that is set limits passing failures by itself.
  std::optional<int> maxRestartsWithoutProgress;
  std::optional<Seconds> patience;
  std::optional<int> maxRestarts;
  std::optional<Seconds> stallTimeout;
  std::optional<Seconds> firstStepTimeout;
  std::optional<Seconds> lostNodeTimeout;
  std::vector<Rule> rules;
};

struct CompletionSpec {
  std::optional<Seconds> workerGrace;
  Seconds evaluatorGrace{600};
  bool trustsExitCode = false;
};

struct SchedulingSpec {
  Gang gang = Gang::None;
  std::string queue;  // Volcano's
  Seconds startTimeout{600};
};

struct TensorBoardSpec {
  std::string logDir;
  std::string podTemplate;  // JSON text, as are the volume and its mount
  Seconds keep{86400};
  // How its pod reaches the logs. None is set for a URI, or where its own template mounts them.
  bool onCheckpointClaim = false;
  std::string volume;
  std::string volumeMount;
  std::string problem;      // why it cannot
  std::string fingerprint;  // of all that its pod is made from
};

// The folder that `kubectl trainingjob run` has stored in ConfigMaps.
struct CodeSpec {
  std::string digest;  // empty when the job has none
  int parts = 1;
  std::string dir = "/workdir";
  bool keepsResults = false;  // the files that the job makes in its working folder
  bool awaitsPickUp = false;  // the plugin fetches what the chief has made, since the job has nowhere to keep it
};

enum class Occasion { Succeeded, Failed, Stalled, Restarted };
template <>
inline constexpr auto kNames<Occasion> = std::array{"Succeeded", "Failed", "Stalled", "Restarted"};

struct NotifySpec {
  std::string secretName;                       // empty when nobody is to be told
  std::optional<std::vector<Occasion>> events;  // all, unless they are listed
};

struct Spec {
  Framework framework = Framework::Generic;
  std::map<Role, RoleSpec> roles;
  std::optional<int> workersAsked;  // roles.worker.replicas as it is written
  std::vector<int> sizes;           // roles.worker.sizes
  std::string gpuResource{kUsualGpuResource};
  std::optional<int> port;
  std::string setup;
  SharedMemorySpec sharedMemory;
  CheckpointSpec checkpoint;
  CodeSpec code;
  NotifySpec notify;
  ProgressSpec progress;
  bool supervise = true;
  RecoverySpec recovery;
  CompletionSpec completion;
  std::optional<TensorBoardSpec> tensorboard;
  SchedulingSpec scheduling;
  bool suspend = false;
  std::optional<Seconds> activeDeadline;
  std::optional<Seconds> ttlAfterFinished;
  // Of the fields that can be edited only on a suspended job.
  std::string fingerprint;

  int replicasOf(Role role) const {
    const auto found = roles.find(role);
    return found != roles.end() ? found->second.replicas : 0;
  }
  int spares() const { return roles.contains(Role::Worker) ? roles.at(Role::Worker).spares : 0; }
  int totalReplicas() const {
    int total = 0;
    for (const auto& [role, spec] : roles) total += spec.replicas;
    return total;
  }
  int totalGpus() const {
    int total = 0;
    for (const auto& [role, spec] : roles) total += spec.replicas * spec.gpus;
    return total;
  }
  // A script whose folder is the whole claim would find the logs in it, and some refuse a folder that is not empty.
  bool keepsLogs() const {
    return supervise && checkpoint.keepLogs && checkpoint.hasHome() &&
           !plainPath(checkpoint.subPath.value_or("job")).empty();
  }
  // Whether the work on the pods' own disks is copied to the job's folder.
  bool hasMirror() const { return checkpoint.hasHome() && supervise; }
  // With no mirror, only a job of one pod has all of such a save in one place.
  bool resumesFromWorkingFolder() const { return hasMirror() || trainers() == 1; }
  int trainers() const {
    int total = 0;
    for (const auto& [role, spec] : roles) total += traitsOf(role).trains ? spec.replicas : 0;
    return total;
  }
  std::string logDirectory() const {
    if (tensorboard) return tensorboard->logDir;
    return checkpoint.dir.empty() ? "" : checkpoint.dir + (checkpoint.dir.ends_with('/') ? "logs" : "/logs");
  }
  Replica chief() const { return chiefAmong(roles); }
};

}  // namespace trainingjob
