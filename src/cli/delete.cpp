#include "cli/delete.h"

#include <fmt/core.h>

#include <list>
#include <set>

#include "base/text.h"
#include "cli/home/home.h"
#include "cli/job_client.h"

namespace trainingjob::cli {
namespace {

void sayWhatStays(const Job& job, std::ostream& notes) {
  const auto home = job.spec.checkpoint.hasHome() ? homeOf(job) : std::nullopt;
  if (!home) return;
  const std::string flags = fmt::format("-n {} {}", job.ns, flagsToReach(*home));
  notes << fmt::format("Its folder stays: kubectl trainingjob download {} DIR {}\n",
                       home->folder.empty() ? "." : printable(home->folder, 512), flags);
  if (job.spec.keepsLogs()) notes << fmt::format("So do its logs:   kubectl trainingjob logs {} {}\n", job.name, flags);
}

}  // namespace

void deleteJobs(const Target& target, const std::vector<std::string>& names, std::ostream& out, std::ostream& notes) {
  const Session session(target);
  std::list<JobClient> clients;
  for (const std::string& name : std::set(names.begin(), names.end())) clients.emplace_back(session, name);
  for (JobClient& client : clients) {
    client.remove();
    const Job& job = client.job();
    out << "trainingjob.trainingjob.dev/" << job.name << " deleted\n" << std::flush;
    sayWhatStays(job, notes);
  }
}

}  // namespace trainingjob::cli
