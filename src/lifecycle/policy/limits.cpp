#include "lifecycle/policy/limits.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {

std::optional<Verdict> editedSpec(const Situation& s, const Group& /*group*/) {
  if (!s.specEdited()) return std::nullopt;
  return verdict::StartAgain{StopReason::SpecChanged};
}

std::optional<Verdict> suspension(const Situation& s, const Group& /*group*/) {
  if (!s.spec.suspend) return std::nullopt;
  return verdict::StartAgain{StopReason::Suspended};
}

std::optional<Time> deadlineOf(const Situation& s) {
  if (!s.spec.activeDeadline || !s.records.activeSince) return std::nullopt;
  return *s.records.activeSince + *s.spec.activeDeadline - s.records.activeBeforeSeconds;
}

std::optional<Verdict> deadline(const Situation& s, const Group& /*group*/) {
  if (!s.reached(deadlineOf(s).value_or(Time::max()))) return std::nullopt;
  return verdict::FailJob{
      "DeadlineExceeded",
      fmt::format("The job did not finish within {}; raise spec.activeDeadlineSeconds to give it longer",
                  formatDuration(*s.spec.activeDeadline))};
}

std::optional<Verdict> invalidTemplate(const Situation& s, const Group& group) {
  const auto badImage = std::ranges::find_if(group, [](const Member& m) {
    return m.state == ReplicaState::Starting && m.pod->obstacle && m.pod->obstacle->reason == "InvalidImageName";
  });
  // A template that has been accepted before is refused because of something else, such as a new LimitRange.
  const bool refused = s.seen.createError && s.seen.createError->permanent && !s.attempt.pods.specAccepted;
  if (!refused && badImage == group.end()) return std::nullopt;
  const std::string& words = refused ? s.seen.createError->message : badImage->pod->obstacle->message;
  return verdict::FailJob{"InvalidTemplate", "Fix the pod template and apply the job anew. " + words};
}

}  // namespace trainingjob
