#include "cli/suspend.h"

#include <ostream>

namespace trainingjob::cli {

void setSuspended(const Target& target, bool suspend, std::ostream& out) {
  JobClient client(target);
  const Job job = client.job();
  if (job.status.finished())
    throw std::runtime_error(job.name + " has finished as " + nameOf(job.status.phase) + ", and never runs again");
  const char* outcome = suspend ? "is already suspended" : "is not suspended";
  if (job.spec.suspend != suspend) {
    client.setSuspend(suspend);
    outcome = suspend ? "suspended" : "resumed";
  }
  out << "trainingjob.trainingjob.dev/" << job.name << ' ' << outcome << '\n';
}

}  // namespace trainingjob::cli
