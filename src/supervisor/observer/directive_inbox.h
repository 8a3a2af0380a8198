#pragma once

#include <mutex>
#include <optional>

#include "progress/directive.h"
#include "supervisor/http/report_client.h"

namespace trainingjob {

// Takes directives from the controller's answers, and passes them to the keeper. Thread-safe.
class DirectiveInbox {
 public:
  DirectiveInbox(int toKeeper, int ownAttempt, std::optional<Directive> lastSeen)
      : toKeeper_(toKeeper), ownAttempt_(ownAttempt), lastSeen_(std::move(lastSeen)) {}

  // Returns whether the answer held a directive.
  bool take(const HttpAnswer& answer);
  // Keeps a request open at the controller, which answers it when the directive changes.
  [[noreturn]] void pollForEver(ReportClient client);

 private:
  std::optional<Directive> lastSeen();

  int toKeeper_;
  int ownAttempt_;
  std::mutex mutex_;
  std::optional<Directive> lastSeen_;  // without its run
};

}  // namespace trainingjob
