#include "cli/helper_job.h"

#include "base/text.h"
#include "cli/interruption.h"
#include "cli/screen.h"

namespace trainingjob::cli {

void withHelperJob(Session& session, const Json& manifest, const std::string& purpose,
                   const std::function<bool(const Job&)>& isPatient, const std::function<void(const Pod&)>& use) {
  const DeferredInterruption interruption;
  const Json made = session.call({"POST", session.jobsPath(), dumpJson(manifest)});
  const std::string& name = asText(child(made, "metadata", "name"));
  const std::shared_ptr<void> removal(nullptr,
                                      [&](void*) { session.http().send({"DELETE", session.jobsPath() + "/" + name}); });
  JobClient helper(session, jobFromJson(made));
  const auto waits = [&] {
    DeferredInterruption::check();
    const Condition* running = helper.job().status.condition("Running");
    const bool lacksSomething = running != nullptr && contains(running->message, "not found");
    return helper.job().status.phase == Phase::Pending && !lacksSomething && isPatient(helper.job());
  };
  while (waits()) helper.watch(waits);
  if (const auto pod = helper.runningPodOf(helper.job().spec.chief())) return use(*pod);
  throw std::runtime_error("no pod could " + purpose + ": " + printable(whyInPhase(helper.job()), kMaxMessageBytes));
}

}  // namespace trainingjob::cli
