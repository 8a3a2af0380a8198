#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.h"
#include "base/times.h"

// Small wrappers of system calls. None throws.
namespace trainingjob {

using SteadyTime = std::chrono::steady_clock::time_point;

inline SteadyTime steadyNow() { return std::chrono::steady_clock::now(); }
inline Time wallNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
inline Duration since(SteadyTime then) { return std::chrono::ceil<Duration>(steadyNow() - then); }

// A random span, so that thousands of supervisors do not all call at once.
Duration randomBetween(Duration least, Duration most);

// Both ends are closed on exec, and are -1 if the pipe could not be made.
struct Pipe {
  Pipe();

  Descriptor readEnd;
  Descriptor writeEnd;
};

// A flag that poll() can wait for. Threads and forked processes can share it.
class Doorbell {
 public:
  Doorbell();

  void ring() const;
  void clear() const;
  int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

// A file in memory that the container's other processes can read, since it may have no folder that can be written.
class MemoryFile {
 public:
  explicit MemoryFile(const char* name);

  void replace(std::string_view content) const;
  std::string path() const;

 private:
  Descriptor file_;
};

// Empty when it is not set.
std::string variable(const char* name);
std::map<std::string, std::string> ownVariables();
// The path of this program.
std::string ownProgram();

// Up to 64 KiB. Empty when it cannot be read.
std::string readSmallFile(const std::string& path);
// Does nothing when the path is empty or cannot be written.
void writeSmallFile(const std::string& path, std::string_view content);

// Whether there is something to read, or the other end was closed, within the time.
bool awaitReadable(int descriptor, Duration timeout);

}  // namespace trainingjob
