#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace trainingjob::kube {

// A program whose output we read. It shares our standard error, and is stopped when this object or this thread ends.
class ChildProcess {
 public:
  struct Command {
    std::vector<std::string> words;                // the first is looked up in PATH; no shell reads them
    std::map<std::string, std::string> variables;  // beside those that this process was given
    bool sharesInput = false;
  };

  // Throws std::system_error when the program cannot be started.
  explicit ChildProcess(Command command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Blocks. Empty at the end of the output.
  std::optional<std::string> readLine() const;
  // The exit code, or 128 plus the signal. Call it once.
  int wait();

 private:
  pid_t pid_ = 0;
  int output_ = -1;
};

}  // namespace trainingjob::kube
