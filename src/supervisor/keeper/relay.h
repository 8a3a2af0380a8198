#pragma once

#include <array>
#include <thread>

#include "supervisor/shared_state.h"

namespace trainingjob {

// Copies a command's two pipes to standard output and standard error, and into the rings. It has a thread of its own,
// so that a slow reader of the output cannot hold a signal up.
class Relay {
 public:
  // When `cutOffNotice` rings, it writes to standard error that the controller cannot be reached.
  Relay(std::array<Descriptor, 2> pipes, SharedState& shared, const Doorbell& cutOffNotice)
      : pipes_(std::move(pipes)), shared_(shared), cutOffNotice_(cutOffNotice) {}
  ~Relay() { drain(); }

  void start();
  // Stops when both pipes have ended, or shortly, since a process that was left behind may keep them open.
  // It can be started again.
  void drain();

  // What must precede a line of our own on standard error. Call it only after drain().
  std::string lineBreak() const { return errorLineIsOpen_ ? "\n" : ""; }

 private:
  void run();
  std::size_t copyBlock(std::size_t stream, char* block);
  void writeCutOffNotice();

  std::array<Descriptor, 2> pipes_;
  SharedState& shared_;
  const Doorbell& cutOffNotice_;
  Doorbell draining_;
  bool errorLineIsOpen_ = false;
  std::thread thread_;
};

}  // namespace trainingjob
