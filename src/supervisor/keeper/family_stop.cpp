#include "supervisor/keeper/family_stop.h"

#include <algorithm>

#include "progress/directive.h"

namespace trainingjob {
namespace {

constexpr Duration kGraceOfLeftovers = 100ms;

// A forked worker inherits the script's handler, which often only sets a flag that the worker never reads.
bool hasOwnHandler(const ProcessInfo& process) {
  if (!process.catches(SIGTERM)) return false;
  const ProcessInfo parent = readProcess(process.parent);
  return !parent.catches(SIGTERM) || parent.name != process.name;
}

}  // namespace

FamilyStop FamilyStop::begin(Family& family, Duration grace) {
  FamilyStop stop(family, grace);
  stop.commandHadEnded_ = family.exitCode().has_value();
  for (const ProcessInfo& process : family.members()) {
    if (!hasOwnHandler(process)) stop.bystanders_.insert(process.pid);
  }
  family.forward(SIGTERM);
  return stop;
}

FamilyStop FamilyStop::limit(Family& family, Duration grace) { return {family, grace}; }

// A shell dies of SIGTERM at once, while the script under it, or what a trap has started, saves. What a failed command
// has left would have died with its container.
bool FamilyStop::mayBeSaving(const ProcessInfo& process) const {
  return !commandHadEnded_ && !isHelper(process) && !bystanders_.contains(process.pid);
}

FamilyStop::Progress FamilyStop::advance() {
  if (family_->exitCode()) {
    const auto left = family_->members();
    if (left.empty()) return Progress::Done;
    if (std::ranges::none_of(left, [this](const ProcessInfo& process) { return mayBeSaving(process); })) {
      const Duration grace = std::ranges::all_of(left, isDataLoaderWorker) ? 0ms : kGraceOfLeftovers;
      killAt_ = std::min(killAt_, steadyNow() + grace);
    }
  }
  if (steadyNow() < killAt_) return Progress::UnderWay;
  // Again each time, since a process may have forked just before it was killed.
  family_->killAll();
  return since(killAt_) > kLongestKill ? Progress::Unkillable : Progress::UnderWay;
}

}  // namespace trainingjob
