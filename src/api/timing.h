#pragma once

#include "base/times.h"

// The few spans of time from which the controller's and the supervisor's limits follow.
namespace trainingjob {

// The most by which two times differ that were taken at one moment: kubelets give whole seconds, and clocks differ.
inline constexpr Duration kClockSkew = 1s;
// The kernel rounds the dates of files down to this.
inline constexpr Duration kKernelTick = 10ms;
// What gives no notice of a change is checked this often, or ten times as often while something waits for it.
inline constexpr Duration kCheckInterval = 1s;
inline constexpr Duration kQuickCheckInterval = kCheckInterval / 10;
// A party that is waiting for a question answers it within this time.
inline constexpr Duration kTimeToAnswer = 2s;
// A busy node or slow storage answers within this time.
inline constexpr Duration kTimeToAnswerUnderLoad = 5 * kTimeToAnswer;
// A supervisor reports at least this often, and a kubelet tells of a change within it too.
inline constexpr Duration kHeartbeatInterval = 5s;
// A supervisor that has not been heard for this long counts as silent.
inline constexpr Duration kHeartbeatExpiry = 4 * kHeartbeatInterval;
// A network cut of that long hides a supervisor for less than this, with the heartbeats before and after it.
inline constexpr Duration kLongestHiddenByACut = kHeartbeatExpiry + 2 * kHeartbeatInterval + kTimeToAnswer;
// Kubernetes' default between SIGTERM and SIGKILL.
inline constexpr Seconds kUsualGrace = 30s;
// A party that may be busy, restarting or briefly out of reach is waited for this long.
inline constexpr Duration kLongestOutage = 1min;
// Kubernetes takes up to 55 s to mark a silent node.
inline constexpr Duration kTimeToMissANode = kLongestOutage + 3 * kHeartbeatInterval;
// A sound command has taken its first step by then, and one that still runs has got past its start.
inline constexpr Duration kLongestStart = 10min;
// What has lasted this long is no passing state.
inline constexpr Duration kLongRun = 30min;

// Returns the pause after that many failures in a row: none after the first, and then 5 s, doubling up to 5 minutes.
inline Duration backOff(int earlierFailures) {
  return earlierFailures == 0 ? 0s : exponentialDelay(5s, earlierFailures - 1, 5min);
}

}  // namespace trainingjob
