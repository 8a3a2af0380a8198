#include "supervisor/observer/directive_inbox.h"

#include <thread>

#include "api/timing.h"
#include "base/json.h"
#include "protocol/report.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestPoll = kLongestDirectiveWait + 5s;
// A controller that answers sooner, with nothing new, is not keeping the request open.
constexpr Duration kShortestPoll = kCheckInterval;

std::optional<Directive> directiveIn(const net::Response& answer) {
  // A 409 says that this pod is no longer the job's, and a 200 with no directive that the controller gives none.
  constexpr Directive::Order kExit = Directive::Order::Exit;
  if (answer.status == net::kConflict) return Directive{kExit};
  if (answer.status == net::kOk) return parseAnswer(answer.body).directive.value_or(Directive{kExit});
  return std::nullopt;
}

}  // namespace

bool DirectiveInbox::take(const net::Response& answer) {
  auto directive = directiveIn(answer);
  if (!directive) return false;
  // To name it as seen would tell the controller that we have its values.
  const bool isUseless =
      directive->order == Directive::Order::Run && !directive->run && directive->attempt > ownAttempt_;
  if (isUseless) return false;
  const std::lock_guard lock(mutex_);
  writeAll(toKeeper_, dumpJson(directiveToJson(*directive)) + "\n");
  directive->run.reset();
  directive->delay = 0s;
  if (std::exchange(lastSeen_, directive) != directive) news_.ring();
  return true;
}

std::optional<Directive> DirectiveInbox::lastSeen() {
  const std::lock_guard lock(mutex_);
  return lastSeen_;
}

void DirectiveInbox::pollForEver(ReportClient client) {
  for (int failures = 0;;) {
    const std::optional<Directive> named = lastSeen();
    const SteadyTime askedAt = steadyNow();
    const net::Response answer = client.post(named ? dumpJson(directiveToJson(*named)) : "{}", kLongestPoll);
    const bool wasKeptOpen = since(askedAt) >= kShortestPoll;
    if (take(answer)) {
      failures = 0;
      if (!wasKeptOpen && lastSeen() == named) std::this_thread::sleep_for(randomBetween(1s, 2s));
    } else {
      std::this_thread::sleep_for(answer.status == net::kOk ? randomBetween(1s, 2s) : retryDelay(failures++));
    }
  }
}

}  // namespace trainingjob
