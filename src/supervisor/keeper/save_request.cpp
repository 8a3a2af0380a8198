#include "supervisor/keeper/save_request.h"

#include <algorithm>
#include <csignal>

#include "supervisor/stacks/python_agent.h"

namespace trainingjob {

bool SaveRequest::schedule(Duration delay) {
  if (moment_) return false;
  moment_ = steadyNow() + delay;
  return true;
}

bool SaveRequest::isDue() {
  if (isSent()) return false;
  step_ = SaveStep::Ready;
  return moment_ && steadyNow() >= *moment_;
}

void SaveRequest::send(const Family& family) {
  step_ = SaveStep::Signalled;
  moment_ = steadyNow();
  const auto members = family.members();
  handlers_ = findSaveHandlers(members, signal_);
  if (gaveAllSigterm()) return family.forward(signal_);
  // The stop's own SIGTERM wakes them.
  for (const pid_t pid : wrappersOf(handlers_.pids, members)) kill(pid, SIGSTOP);
  for (const pid_t pid : handlers_.pids) {
    const auto agent = signal_ == SIGTERM ? PythonAgent::find(pid) : std::nullopt;
    if (!agent || !agent->stopLightning()) kill(pid, signal_);
  }
}

void SaveRequest::noteEnds() {
  if (step_ != SaveStep::Signalled) return;
  std::erase_if(handlers_.pids, [](pid_t pid) {
    const ProcessInfo process = readProcess(pid);
    return process.pid == 0 || process.state == 'Z';
  });
  if (handlers_.pids.empty()) step_ = SaveStep::Ended;
}

Duration SaveRequest::timeToNextLook() const {
  constexpr Duration kInterval = 25ms;
  if (isSent() || !moment_) return kInterval;
  return std::clamp<Duration>(std::chrono::ceil<Duration>(*moment_ - steadyNow()), 1ms, kInterval);
}

bool SaveRequest::gaveAllSigterm() const { return signal_ == SIGTERM && handlers_.areShells; }

bool SaveRequest::awaitsHandlers() const {
  return step_ == SaveStep::Signalled && signal_ == SIGTERM && !handlers_.areShells;
}

bool SaveRequest::graceRanOut(const Grace& grace) {
  constexpr Duration kTimeToExit = 5s;
  if (!awaitedSince_) awaitedSince_ = steadyNow();
  return since(*moment_) >= grace.now() && since(*awaitedSince_) >= std::min(grace.usual(), kTimeToExit);
}

}  // namespace trainingjob
