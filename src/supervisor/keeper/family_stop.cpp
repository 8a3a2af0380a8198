#include "supervisor/keeper/family_stop.h"

#include <algorithm>

#include "progress/directive.h"
#include "supervisor/trainers.h"

namespace trainingjob {
namespace {

constexpr Duration kGraceOfLeftovers = 100ms;

}  // namespace

FamilyStop FamilyStop::begin(Family& family, Grace grace) {
  FamilyStop stop(family, grace);
  stop.commandHadEnded_ = family.exitCode().has_value();
  family.forward(SIGTERM);
  return stop;
}

FamilyStop FamilyStop::limit(Family& family, Grace grace) { return {family, grace}; }

FamilyStop::Progress FamilyStop::advance() {
  family_->killIdleLaunchers();
  if (family_->exitCode()) {
    const auto left = family_->members();
    if (left.empty()) return Progress::Done;
    // A shell dies of SIGTERM at once, while the script under it, or what a trap has started, saves. What a failed
    // command has left would have died with its container.
    if (commandHadEnded_ || std::ranges::all_of(left, isHelper)) {
      const Duration grace = std::ranges::all_of(left, isDataLoaderWorker) ? 0ms : kGraceOfLeftovers;
      killAt_ = std::min(killAt_, steadyNow() + grace);
    }
  }
  graceRanOut_ |= since(beganAt_) >= grace_.now();
  if (graceRanOut_) killAt_ = std::min(killAt_, steadyNow());
  if (steadyNow() < killAt_) return Progress::UnderWay;
  // Again each time, since a process may have forked just before it was killed.
  family_->killAll();
  return since(killAt_) > kLongestKill ? Progress::Unkillable : Progress::UnderWay;
}

}  // namespace trainingjob
