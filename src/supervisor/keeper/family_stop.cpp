#include "supervisor/keeper/family_stop.h"

#include <algorithm>

#include "progress/directive.h"

namespace trainingjob {
namespace {

constexpr Duration kGraceOfLeftovers = 100ms;

}  // namespace

FamilyStop FamilyStop::begin(Family& family, Duration grace) {
  FamilyStop stop(family, grace);
  stop.hurriesLeftovers_ = true;
  if (!family.exitCode()) {
    for (const ProcessInfo& process : descendantsOf(family.command(), {})) {
      if (process.catches(SIGTERM) && !isHelper(process)) stop.handlers_.insert(process.pid);
    }
  }
  family.forward(SIGTERM);
  return stop;
}

FamilyStop FamilyStop::limit(Family& family, Duration grace) { return {family, grace}; }

// A shell dies of SIGTERM at once, while the script under it may want the grace period to save.
bool FamilyStop::scriptMayBeSaving(const std::vector<ProcessInfo>& members) const {
  return family_->exitCode() == exitCodeOfSignal(SIGTERM) &&
         std::ranges::any_of(members, [&](const ProcessInfo& process) { return handlers_.contains(process.pid); });
}

FamilyStop::Progress FamilyStop::advance() {
  if (family_->exitCode()) {
    const auto left = family_->members();
    if (left.empty()) return Progress::Done;
    if (hurriesLeftovers_ && !scriptMayBeSaving(left)) {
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
