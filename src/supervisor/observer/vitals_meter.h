#pragma once

#include "protocol/report.h"
#include "supervisor/observer/group_probe.h"
#include "supervisor/observer/rank_meter.h"
#include "supervisor/system.h"

namespace trainingjob {

// Measures what the supervised processes use, from its own creation on. Only an observer can use it.
class VitalsMeter {
 public:
  // `saveSignal` is 0 for a pod that takes no part in planned saves.
  VitalsMeter(const std::optional<MeetingPlace>& place, int saveSignal);

  RankMeter& ranks() { return ranks_; }

  // Fills in CPU use, idleness, stopped processes, /dev/shm, and what is known of the ranks.
  void measure(Vitals& vitals);

 private:
  struct NetworkBytes {
    std::int64_t all = 0;
    std::int64_t atMeetingPort = 0;
    std::int64_t mostOfASocket = 0;  // elsewhere
  };

  NetworkBytes newNetworkBytes(const std::vector<ProcessInfo>& processes);

  SteadyTime measuredAt_ = steadyNow();
  SteadyTime busyAt_ = measuredAt_;
  std::int64_t cpuTicks_ = 0;
  std::int64_t fileBytes_ = 0;
  std::int64_t interfaceBytes_ = 0;
  std::map<std::uint64_t, std::int64_t> bytesBySocket_;
  std::optional<GroupProbe> probe_;
  SteadyTime probeAt_;
  int meetingPort_;
  int saveSignal_;
  RankMeter ranks_;
};

}  // namespace trainingjob
