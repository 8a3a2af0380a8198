#include "cli/list.h"

#include <fmt/core.h>

#include "cli/home/reader_manifest.h"
#include "cli/screen.h"
#include "cli/table.h"
#include "progress/goodput.h"

namespace trainingjob::cli {
namespace {

// What is not known is null.
Json figuresOf(const Job& job, Time now) {
  const ProgressStatus& progress = job.status.progress;
  const auto orNull = [](const auto& value) { return value ? Json(*value) : Json(); };
  const auto left = timeLeft(job.status, now);
  return {{"namespace", job.ns},
          {"name", job.name},
          {"phase", nameOf(job.status.phase)},
          {"percent", orNull(progress.percent)},
          {"step", orNull(progress.step)},
          {"totalSteps", orNull(progress.totalSteps)},
          {"loss", orNull(parseNumber<double>(lossOf(progress)))},
          {"remainingSeconds", left ? Json(left->count()) : Json()},
          {"gpus", job.spec.totalGpus()},
          {"gpuHours", gpuHours(job, now)},
          {"goodput",
           progress.lastProgressTime ? orNull(goodputRatio(job.status, progress.lastProgressTime, now)) : Json()},
          {"restarts", job.status.restarts},
          {"lostSteps", orNull(progress.lostSteps)}};
}

Row rowOf(const Job& job, const Json& figures) {
  const ProgressStatus& progress = job.status.progress;
  std::string steps = progress.step ? std::to_string(*progress.step) : "";
  if (progress.percent && progress.totalSteps)
    steps += fmt::format("/{} ({}%)", *progress.totalSteps, *progress.percent);
  const Json& goodput = figures["goodput"];
  return {job.ns,
          job.name,
          nameOf(job.status.phase),
          steps,
          lossOf(progress),
          figures["remainingSeconds"].is_null() ? "" : formatDuration(*progress.remaining),
          dumpJson(figures["gpus"]),
          fmt::format("{:.2f}", figures["gpuHours"].get<double>()),
          goodput.is_null() ? "" : fmt::format("{:.0f}%", 100 * goodput.get<double>()),
          std::to_string(job.status.restarts),
          progress.lostSteps ? std::to_string(*progress.lostSteps) : ""};
}

}  // namespace

std::vector<Job> findJobs(Session& session, const ListOptions& options) {
  const std::string labels =
      fmt::format("!{}{}{}", kReaderLabel, options.labelSelector.empty() ? "" : ",", options.labelSelector);
  const std::string path =
      fmt::format("{}?labelSelector={}&fieldSelector={}",
                  options.allNamespaces ? fmt::format("/apis/{}/trainingjobs", kApiVersion) : session.jobsPath(),
                  kube::encodeQuery(labels), kube::encodeQuery(options.fieldSelector));
  std::vector<Job> jobs;
  std::ranges::transform(session.list({.path = path}), std::back_inserter(jobs), jobFromJson);
  return jobs;
}

void listJobs(const Target& target, const ListOptions& options, std::ostream& out, std::ostream& notes) {
  Session session(target);
  Json all = Json::array();
  std::vector<Row> rows{{"NAMESPACE", "NAME", "PHASE", "PROGRESS", "LOSS", "LEFT", "GPUS", "GPU-HOURS", "GOODPUT",
                         "RESTARTS", "LOST-STEPS"}};
  for (const Job& job : findJobs(session, options))
    rows.push_back(rowOf(job, all.emplace_back(figuresOf(job, timeNow()))));
  if (options.json) {
    out << dumpJson(all) << '\n';
  } else if (all.empty()) {
    notes << "No TrainingJob found" << (options.allNamespaces ? "" : " in the namespace " + session.ns()) << '\n';
  } else {
    const bool anyLost = std::ranges::any_of(all, [](const Json& figures) { return !figures["lostSteps"].is_null(); });
    for (Row& row : rows) row = Row(row.begin() + (options.allNamespaces ? 0 : 1), row.end() - (anyLost ? 0 : 1));
    printColumns(std::move(rows), out);
  }
}

}  // namespace trainingjob::cli
