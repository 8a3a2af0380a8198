#include "diagnosis/diagnosis.h"

#include <fmt/core.h>

#include "base/text.h"

namespace trainingjob {

Diagnosis diagnose(const Pod& pod) {
  if (pod.exit && pod.exit->unprompted) {
    const auto lines = split(trim(pod.exit->message), '\n');
    return {Cause::Unknown, lines.empty() ? fmt::format("exited with code {}", pod.exit->code)
                                          : printable(lines.back(), kMaxMessageBytes)};
  }
  if (pod.disruption) return {Cause::Preempted, pod.disruption->message};
  if (pod.rejection) return {Cause::Unknown, pod.rejection->message};
  if (pod.deleted()) return {Cause::Preempted, "its pod was deleted"};
  return {Cause::Unknown, "its pod ended without a container status"};
}

}  // namespace trainingjob
