#pragma once

#include <ostream>

#include "api/job.h"
#include "cli/session.h"

namespace trainingjob::cli {

struct ListOptions {
  bool allNamespaces = false;
  std::string labelSelector;
  std::string fieldSelector;
  bool json = false;
  std::vector<std::string> metrics;  // each gets a column
  std::string sortBy;                // a column or a metric
  bool reverse = false;
  bool withShells = false;
};

// Without those that the plugin has made for itself, but for its shells if they are asked for.
std::vector<Job> findJobs(Session& session, const ListOptions& options);

// Those with the names, or else with the labels. Throws unless there are some.
std::vector<Job> chooseJobs(Session& session, const std::vector<std::string>& names, const std::string& selector);

void printJobs(const std::vector<Job>& jobs, const ListOptions& options, Time now, std::ostream& out);
void listJobs(const Target& target, ListOptions options, std::ostream& out, std::ostream& notes);

}  // namespace trainingjob::cli
