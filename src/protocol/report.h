#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "api/attempt.h"
#include "api/exit_report.h"
#include "api/timing.h"
#include "protocol/directive.h"
#include "protocol/stacks.h"

namespace trainingjob {

inline constexpr std::size_t kMaxReportBytes = std::size_t{64} * 1024;
inline constexpr std::size_t kMaxMetrics = 32;
inline constexpr std::size_t kMaxMetricNameBytes = 64;
inline constexpr std::size_t kMaxErrorBytes = 300;

struct ReportedCheckpoint {
  std::string path;
  std::optional<std::int64_t> step;
  std::optional<SaveStamp> stamp;  // from a supervisor
  bool operator==(const ReportedCheckpoint&) const = default;
};

// How far a training process has been seen connected to the chief's pod.
enum class Link { Unknown, None, MeetingPort, Beyond };
template <>
inline constexpr auto kNames<Link> = std::array{"Unknown", "None", "MeetingPort", "Beyond"};

// What a supervisor can see of its command's part in the group.
struct GroupSigns {
  int processes = 0;  // that may be training, at most
  Link link = Link::Unknown;
  bool atMeetingPort = false;  // it listens there or is connected there now
};

inline constexpr std::size_t kMaxRanksOfAPod = 32;
inline constexpr Duration kPaceWindow = 60s;

// The share of the last kPaceWindow in which one process of a group was not waiting for the others.
struct RankPace {
  int rank = 0;
  int busyPercent = 0;
};

// Where a pod stands in the save before a planned stop.
enum class SaveStep { Preparing, Ready, Signalled, Ended };
template <>
inline constexpr auto kNames<SaveStep> = std::array{"Preparing", "Ready", "Signalled", "Ended"};

// The steps that an optimizer took after the attempt's last save, or in all if it has none.
struct UnsavedSteps {
  FIELD(std::int64_t, count) = 0;
  FIELD(std::optional<Time>, savedAt);  // by the storage's clock

  bool operator==(const UnsavedSteps&) const = default;
};

// How a pod's own disk stands with the job's folder.
struct MirrorVitals {
  FIELD(MirrorRound, round);                  // these two from the chief
  FIELD(std::optional<Checkpoint>, written);  // its newest save, until that has arrived
  FIELD(std::int64_t, bytesBehind) = 0;
  FIELD(bool, holdsCommand) = false;         // until its files have come
  FIELD(bool, holdsPod) = false;             // whose command has ended, until its files have gone
  FIELD(std::optional<Seconds>, sinceHeld);  // either of the two
  FIELD(std::optional<Time>, succeededAt);   // the command has exited 0 by itself, by the node's clock
  FIELD(bool, awaitsPeers) = false;
  FIELD(bool, awaitsPickUp) = false;
  FIELD(std::string, trouble);
  FIELD(std::string, diskWarning);
  bool operator==(const MirrorVitals&) const = default;
};

// How a replica is doing, by its supervisor. Spans of time end at the report, so that no clocks are compared.
struct Vitals {
  std::optional<Duration> still;  // empty until it has moved
  Duration silent{};              // in the log, or else in its ranks' main threads
  Duration idle{};
  double cpuCores = 0;
  bool stoppedProcess = false;
  SharedMemoryUse sharedMemory;
  std::string lastError;
  std::optional<GroupSigns> group;  // under a framework that forms one
  bool savesBeforeStop = false;     // it knows that a stop is coming, and sees a save being written
  std::optional<bool> saving;       // once it knows that a stop is coming: whether that should wait for a save

  // For how long nothing in the pod has been able to get on by itself.
  Duration blocked{};
  Duration longestBlocked{};  // that has ended
  bool allRanksWait = false;  // for their peers or their GPUs
  bool awaitsGpu = false;     // some rank does
  std::vector<RankPace> paces;
  bool handlesSaveSignal = false;
  bool savesOnRequest = false;
  std::optional<SaveStep> saveStep;
  std::optional<Duration> savePause;  // for which the last save held training up

  bool hookIsLost = false;               // a rank runs Python without it
  std::optional<std::int64_t> leftRank;  // of a launcher, which has exited 0 by itself
  std::optional<Duration> sinceFinite;   // since its last finite loss; empty if it shows none
  std::optional<Divergence> divergence;
  std::optional<Checkpoint> goodSave;  // the newest that is left, once the command has ended in that divergence
  StepTrail trail;
  std::optional<UnsavedSteps> unsaved;  // once the command has ended
  MirrorVitals mirror;
  Duration frozen{};  // for which the command has been held still in this attempt, for want of a lease
};

struct Report {
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::map<std::string, double> metrics;
  std::optional<ReportedCheckpoint> checkpoint;
  // Only a supervisor sends these, and all else in its report is inferred.
  std::optional<Vitals> vitals;
  std::optional<StackReport> stacks;
  std::optional<ProcessReport> process;
  std::optional<ScanResult> scanResult;  // these four from the chief's
  bool scanAdvances = false;             // one is under way, and the storage answers
  bool writerFinished = false;           // the attempt's command has closed its files, and ended in good order
  std::string storageTrouble;
  bool repeatsMetrics = false;         // Transformers sends those that it last logged, again and again
  bool checkpointIsOnOwnDisk = false;  // so a script's word does not show that it is safe; the controller sets this
  bool complete = false;               // it says 100% without giving the step
  // Keys that mean nothing here. They are no error, since a refused report could end a healthy script.
  std::vector<std::string> ignored;
};

// Its message names the key and what is wrong with it.
struct MalformedReport : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads our format or Kubeflow Trainer's, with the bare NaN and Infinity that Python writes. Throws MalformedReport.
Report parseReport(std::string_view body);
std::string formatReport(const Report& report);

struct ReportAnswer {
  std::vector<std::string> ignored;
  // For a supervisor.
  bool followed = false;                // its steps are the ones shown, so they are wanted often
  std::optional<Duration> sinceStep;    // since the job's step last advanced
  std::optional<Duration> sinceFinite;  // since the job's loss was last known to be finite
  bool othersSave = false;              // before a stop, so its command may be needed for that
  std::optional<Directive> directive;
  std::optional<Time> stacksAskedAt;  // asks for the stacks
  bool stacksAreRoutine = false;
};

std::string formatAnswer(const ReportAnswer& answer);
ReportAnswer parseAnswer(std::string_view body);

}  // namespace trainingjob
