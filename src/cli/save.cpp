#include "cli/save.h"

#include <fmt/format.h>

#include "api/timing.h"
#include "base/text.h"
#include "cli/job_client.h"
#include "cli/screen.h"

namespace trainingjob::cli {

void saveNow(const Target& target, Seconds timeout, std::ostream& out, std::ostream& notes) {
  JobClient client(target);
  const Status& status = client.job().status;
  const std::string name = client.job().name;
  const int attempt = status.attempt;
  const auto awaitUntil = [&](Time deadline, const auto& isDone) {
    const auto waits = [&] {
      return !isDone() && status.phase == Phase::Running && status.attempt == attempt && timeNow() < deadline;
    };
    while (waits()) client.watch(waits);
    if (!isDone() && (status.phase != Phase::Running || status.attempt != attempt))
      throw std::runtime_error(name + " has not saved, and is now " + drawLine(client.job()));
    return isDone();
  };
  // The status follows the first step by a heartbeat or two.
  const Time heardBy = status.records.attempt.run.firstStepTime.value_or(timeNow()) + kHeartbeatExpiry;
  if (!awaitUntil(heardBy, [&] { return status.phase == Phase::Running && status.savesOnRequest == true; })) {
    throw std::runtime_error(name +
                             " cannot be asked to save. That needs a Transformers or Lightning trainer that has taken "
                             "a step, and is set to save whole checkpoints");
  }
  const auto before = status.checkpoint;
  client.annotate(kSaveAnnotation, formatTime(timeNow()));
  notes << "Waiting for " << name << " to end its step and save.\n";
  if (!awaitUntil(timeNow() + timeout, [&] { return status.checkpoint && status.checkpoint != before; }))
    throw std::runtime_error(
        fmt::format("{} has not saved in {}; the request still stands", name, formatDuration(timeout)));
  out << printable(status.checkpoint->path, kMaxMessageBytes) << '\n';
}

}  // namespace trainingjob::cli
