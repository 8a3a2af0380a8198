#pragma once

#include <string>
#include <vector>

#include "api/job.h"
#include "cli/charts.h"

// How a job looks. Pure, and safe on a terminal whatever the cluster's text holds.
namespace trainingjob::cli {

struct Display {
  int width = 100;
  bool colour = false;
};

// `where` holds the flags that find the job.
std::vector<std::string> drawScreen(const Job& job, const std::string& where, Time now, Display display);
// The jobs' losses on one pair of axes, and which is which.
std::vector<std::string> drawTogether(const std::vector<Job>& jobs, Time now, Display display);

// For a file or a pipe. It changes only when the job does.
std::string drawLine(const Job& job);

// Empty unless the job is taking steps.
std::optional<Seconds> timeLeft(const Status& status, Time now);
// The metric loss, train_loss or train/loss. Empty if there is none.
std::string lossOf(const ProgressStatus& progress);
// These two may hold anyone's text. The first is empty for a job that is simply running.
std::string whyInPhase(const Job& job);
std::vector<std::string> warningsOf(const Job& job);

}  // namespace trainingjob::cli
