#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/times.h"

// Reads what notes.py has written of an attempt's Python processes. Pure.
namespace trainingjob {

struct NotedProcess {
  pid_t pid = 0;
  pid_t parent = 0;         // the nearest Python above it, or 0
  std::optional<int> rank;  // that torchrun gave it
  Time startedAt;
  Duration timeLimit{};  // of a `timeout` above it, or 0
  std::string command;
  bool isTheCommand = false;
  bool isFilter = false;    // it reads a pipe
  bool isKillable = false;  // by a command in its shell's script
  bool isInBackground = false;
  bool isOptional = false;  // its shell has an `||`

  std::optional<Time> endedAt;  // empty while it runs, and if it was killed
  int exitCode = 0;
  bool usedFramework = false;
  std::string traceback;  // of its uncaught exception
  std::string place;      // where that was raised

  bool endedWell() const { return endedAt && exitCode == 0; }
  bool failed() const { return endedAt && exitCode != 0; }
};

// In the order of their starts.
std::vector<NotedProcess> parseNotes(std::string_view notes);

// Returns the first of torchrun's ranks to have ended, if it exited 0 and was not started again.
std::optional<int> rankThatLeft(const std::vector<NotedProcess>& processes);

}  // namespace trainingjob
