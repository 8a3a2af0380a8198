#pragma once

#include <optional>

#include "protocol/directive.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// What the keeper hands an observer.
struct Assignment {
  const SupervisorOptions& options;
  SharedState& shared;
  const Doorbell& news;          // rings when the keeper has changed the shared state
  const Doorbell& cutOffNotice;  // to ring for a line in the log, when the controller cannot be reached
  int ready = -1;                // to close once the command may start
  int directives = -1;           // to write each directive to, as a line of JSON
  std::optional<Directive> startedBy;
  std::string chiefHost;
  std::string resumeFrom;
  bool takesOver = false;           // from an observer that died or hung
  bool skipsEarlierOutput = false;  // which may be what killed the observers before it
};

// The observer process of one attempt: reads progress from the output, watches for checkpoints, reports, fetches
// directives, and composes the termination message. It exits 0 when the supervisor may exit.
[[noreturn]] void observe(const Assignment& assignment);

}  // namespace trainingjob
