#pragma once

#include "cli/job_client.h"
#include "cli/logs/log_cursor.h"
#include "cli/logs/log_output.h"

namespace trainingjob::cli {

// A supervisor's report can end a job before its kubelet has said that the container started.
inline constexpr Duration kLongestWaitForPodsLog = 15s;

// Reads the logs of one replica's pods, in order, and each line once.
class PodLog {
 public:
  // With an attempt, only the lines of that one count.
  PodLog(Replica replica, std::optional<int> attempt, LogOutput& output)
      : replica_(replica), wantedAttempt_(attempt), output_(&output) {}

  // What its newest pod has so far, or its pods of that attempt. Nothing if there is no such pod.
  std::optional<LogLines> readSoFar(JobClient& client, const std::vector<Pod>& listed, bool follows);
  Replica replica() const { return replica_; }
  // Prints all that comes after, across restarts and outages, until the job or that attempt has ended.
  void follow(JobClient& client);

 private:
  bool advance(JobClient& client);
  bool drain(JobClient& client, const Pod& pod, bool leftBehind);
  LogLines label(std::vector<LogCursor::Line> lines);
  void print(std::vector<LogCursor::Line> lines);
  bool isPastWantedAttempt() const { return wantedAttempt_ && attempt_ > *wantedAttempt_; }
  void begin(const Pod& pod);
  void end();
  void announce(const Pod& pod);
  void note(const std::string& text);

  Replica replica_;
  std::optional<int> wantedAttempt_;
  LogOutput* output_;
  std::optional<PodId> current_;
  int attempt_ = 0;     // that the next line is of
  bool ended_ = false;  // the current pod's log
  int failedReadings_ = 0;
  int pollsOfPod_ = 0;
  std::string unread_;  // why it was given up
  LogCursor cursor_;
  std::string lastNote_;
};

std::string whyNoLog(const Job& job, Replica replica);

}  // namespace trainingjob::cli
