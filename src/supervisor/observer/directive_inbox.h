#pragma once

#include <mutex>
#include <optional>

#include "protocol/directive.h"
#include "supervisor/observer/report_client.h"
#include "supervisor/system.h"

namespace trainingjob {

// Takes directives from the controller's answers, and passes them to the keeper. Thread-safe.
class DirectiveInbox {
 public:
  // `news` rings when there is another directive.
  DirectiveInbox(int toKeeper, const Doorbell& news, int ownAttempt, std::optional<Directive> lastSeen)
      : toKeeper_(toKeeper), news_(news), ownAttempt_(ownAttempt), lastSeen_(std::move(lastSeen)) {}

  // Without its run.
  std::optional<Directive> lastSeen();

  // Returns whether the answer held a directive.
  bool take(const net::Response& answer);
  // Keeps a request open at the controller, which answers it when the directive changes.
  [[noreturn]] void pollForEver(ReportClient client);

 private:
  int toKeeper_;
  const Doorbell& news_;
  int ownAttempt_;
  std::mutex mutex_;
  std::optional<Directive> lastSeen_;
};

}  // namespace trainingjob
