#pragma once

#include <array>
#include <atomic>
#include <string>

#include "supervisor/machine/machine.h"
#include "supervisor/ring.h"
#include "supervisor/stacks/hook_files.h"
#include "supervisor/system.h"

namespace trainingjob {

// How long the relay may leave output in its pipe. Waking for each line of a trickle would cost more than all else
// that the supervisor does.
inline constexpr Duration kRelayNap = kQuickCheckInterval;

struct Outcome : keeper::End {
  Time endedAt;
  bool oomKilled = false;
  bool awaitsRestart = false;  // the command failed by itself, and the supervisor stays
  bool wasHidden = false;      // the exit code is that of a trainer whose shell exited 0
};

// A value that one process writes once, and others then read. A writer that dies halfway has not written it.
template <class Value>
class Published {
 public:
  void publish(const auto& fill) {
    fill(value_);
    isSet_ = true;
  }
  // Null until it is published.
  const Value* get() const { return isSet_ ? &value_ : nullptr; }

 private:
  std::atomic<bool> isSet_;
  Value value_;
};

// The memory that the keeper shares with the observers of one attempt. It has no lock, since an observer can die at
// any moment.
struct SharedState {
  static constexpr int kNotStopped = -1;
  static constexpr int kNoPlannedSave = -1;
  // Ends with a zero. A kubelet keeps no more than this.
  using TerminationMessage = std::array<char, 4096>;

  // Written by the keeper.
  int attempt = 0;
  bool hasCommand = true;  // a pod that stands by for its first attempt begins as if it had stopped the one before
  HookPaths hook;
  Time startedAt = wallNow();
  SteadyTime steadyStartedAt = steadyNow();
  std::array<Ring, 2> streams;                    // standard output and standard error
  Published<Outcome> outcome;                     // once the command's last output is in the rings
  std::atomic<int> stoppedThrough = kNotStopped;  // nothing is left of this attempt or of any before it
  std::atomic<bool> leaving;                      // the supervisor exits as soon as the observer has
  std::atomic<int> saveQuestions;                 // counts the stops that have waited for the observer's word
  std::atomic<int> saveStep = kNoPlannedSave;     // a SaveStep
  std::atomic<bool> commandStarted;               // it waits for the observer no longer
  std::atomic<bool> graceRanOut;                  // so SIGKILL may have torn a save
  std::atomic<Duration> frozen;                   // for which the command has been held still, for want of a lease

  // Written by the observer, for the keeper and for an observer that takes over.
  std::atomic<bool> pulse;       // set while it works, and cleared by the keeper
  std::atomic<int> saveAnswers;  // the last question to which the answer is that the stop need not wait
  std::atomic<bool> isSaving;
  std::atomic<bool> saveWasCutShort;
  std::atomic<bool> groupIsSaving;  // in any pod, once a stop is coming
  std::atomic<bool> scanAdvances;   // a scan or the start of the watch is under way, and the storage answers
  std::atomic<Time> lastStepNotBefore;
  std::array<std::atomic<std::uint64_t>, 2> keptInLog;  // a position in each stream
  std::atomic<SteadyTime> acceptedAt;                   // when the last report that the controller took was sent
  Published<TerminationMessage> terminationMessage;
  std::atomic<bool> awaitsFiles;  // the command must not start; the keeper sets it
  std::atomic<Time> filesReadyAt;
  Published<std::array<char, 512>> refusal;  // why the command is not to run
  std::atomic<bool> mirrorHoldsPod;
  std::atomic<bool> workIsLost;  // if the pod went now, so an exit 0 would be no success
  std::atomic<int> fencedBy;     // the later attempt whose mark the mirror has seen

  void refuseCommand(const std::string& why) {
    if (refusal.get() == nullptr)
      refusal.publish([&](auto& text) { text.at(why.copy(text.data(), text.size() - 1)) = '\0'; });
  }
};

}  // namespace trainingjob
