#include "cli/home/reader.h"

#include "base/text.h"
#include "cli/home/reader_manifest.h"
#include "cli/interruption.h"
#include "cli/screen.h"

namespace trainingjob::cli {
namespace {

constexpr Seconds kLongestReaderStart = 2min;

Pod awaitPodOf(JobClient& reader, const Home& home) {
  const Time givesUpAt = timeNow() + kLongestReaderStart;
  const auto waits = [&] {
    DeferredInterruption::check();
    const Condition* running = reader.job().status.condition("Running");
    const bool lacksSomething = running != nullptr && contains(running->message, "not found");
    return reader.job().status.phase == Phase::Pending && !lacksSomething && timeNow() < givesUpAt;
  };
  while (waits()) reader.watch(waits);
  if (auto pod = reader.runningPodOf({Role::Worker, 0})) return std::move(*pod);
  throw std::runtime_error("no pod could read " + describe(home) + ": " +
                           printable(whyInPhase(reader.job()), kMaxMessageBytes));
}

}  // namespace

std::optional<JobClient> findUnlessDeleted(const Session& session, const std::string& name, const HomeFlags& flags) {
  checkHomeFlags(flags);
  // A folder may have a name that the API server would refuse to look up.
  if (const std::string plain = withoutKind(name); flags.nameAHome() && (plain == "." || contains(plain, "/")))
    return std::nullopt;
  try {
    JobClient client(session, name);
    const CheckpointSpec& own = client.job().spec.checkpoint;
    if (!flags.nameAHome() || (flags.claim == own.claimName && isSamePath(flags.store, own.store))) return client;
  } catch (const NoSuchJob& error) {
    if (!flags.nameAHome())
      throw NoSuchJob(error.what() + std::string("; if it was deleted, say where it saved with --claim or --store"));
  }
  return std::nullopt;
}

void withReader(Session& session, const Home& home, const HomeFlags& flags,
                const std::function<void(const Pod&)>& read) {
  const DeferredInterruption interruption;
  const Json made = session.call({"POST", session.jobsPath(), dumpJson(readerManifest(home, flags))});
  const std::string& name = asText(child(made, "metadata", "name"));
  const std::shared_ptr<void> removal(nullptr,
                                      [&](void*) { session.http().send({"DELETE", session.jobsPath() + "/" + name}); });
  JobClient reader(session, name);
  read(awaitPodOf(reader, home));
}

}  // namespace trainingjob::cli
