#include "cli/home/reader.h"

#include "base/text.h"
#include "cli/helper_job.h"
#include "cli/home/reader_manifest.h"

namespace trainingjob::cli {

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
  constexpr Seconds kLongestReaderStart = 2min;
  const Time givesUpAt = timeNow() + kLongestReaderStart;
  const auto isPatient = [&](const Job& /*reader*/) { return timeNow() < givesUpAt; };
  withHelperJob(session, readerManifest(home, flags), "read " + describe(home), isPatient, read);
}

}  // namespace trainingjob::cli
