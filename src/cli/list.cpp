#include "cli/list.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <set>

#include "api/attention.h"
#include "base/text.h"
#include "cli/differences.h"
#include "cli/home/reader_manifest.h"
#include "cli/job_client.h"
#include "cli/screen.h"
#include "cli/table.h"
#include "progress/goodput.h"

namespace trainingjob::cli {
namespace {

// What is not known is null.
Json figuresOf(const Job& job, const std::string& arguments, Time now) {
  const ProgressStatus& progress = job.status.progress;
  const auto orNull = [](const auto& value) { return value ? Json(*value) : Json(); };
  const auto number = [&](const std::string& text) {
    const auto value = parseNumber<double>(text);
    return value && std::isfinite(*value) ? Json(*value) : Json();
  };
  const auto left = timeLeft(job.status, now);
  Json metrics = Json::object();
  for (const auto& [name, value] : progress.metrics) metrics[name] = number(value);
  return {{"namespace", job.ns},
          {"name", job.name},
          {"phase", nameOf(job.status.phase)},
          {"startTime", job.status.startTime ? Json(formatTime(*job.status.startTime)) : Json()},
          {"percent", orNull(progress.percent)},
          {"step", orNull(progress.step)},
          {"totalSteps", orNull(progress.totalSteps)},
          {"loss", number(lossOf(progress))},
          {"metrics", std::move(metrics)},
          {"remainingSeconds", left ? Json(left->count()) : Json()},
          {"gpus", job.spec.totalGpus()},
          {"gpuHours", gpuHours(job, now)},
          {"goodput",
           progress.lastProgressTime ? orNull(goodputRatio(job.status, progress.lastProgressTime, now)) : Json()},
          {"restarts", job.status.restarts},
          {"lostSteps", orNull(progress.lostSteps)},
          {"arguments", arguments},
          {"attention", attentionTo(job.status)}};
}

struct Listed {
  const Job* job;
  Json figures;
};

Row rowOf(const Listed& listed, const std::vector<std::string>& metrics) {
  const auto& [job, figures] = listed;
  const ProgressStatus& progress = job->status.progress;
  std::string steps = progress.step ? std::to_string(*progress.step) : "";
  if (progress.percent && progress.totalSteps)
    steps += fmt::format("/{} ({}%)", *progress.totalSteps, *progress.percent);
  Row row{job->ns, job->name, nameOf(job->status.phase), steps, lossOf(progress)};
  for (const std::string& name : metrics)
    row.push_back(progress.metrics.contains(name) ? progress.metrics.at(name) : "");
  const Json& goodput = figures["goodput"];
  constexpr std::size_t kLongestArguments = 60;
  row.insert(row.end(),
             {figures["remainingSeconds"].is_null() ? "" : formatDuration(*progress.remaining),
              dumpJson(figures["gpus"]), fmt::format("{:.2f}", figures["gpuHours"].get<double>()),
              goodput.is_null() ? "" : fmt::format("{:.0f}%", 100 * goodput.get<double>()),
              std::to_string(job->status.restarts), progress.lostSteps ? std::to_string(*progress.lostSteps) : "",
              printable(asText(figures["arguments"]), kLongestArguments), asText(figures["attention"])});
  return row;
}

// Returns the key of that column among the figures. kubectl's paths, such as .status.restarts, go by their last part.
std::optional<std::string> figureNamed(const std::string& column) {
  static const std::map<std::string, std::string> kFigures{{"namespace", "namespace"},
                                                           {"name", "name"},
                                                           {"phase", "phase"},
                                                           {"age", "startTime"},
                                                           {"starttime", "startTime"},
                                                           {"creationtimestamp", "startTime"},
                                                           {"progress", "percent"},
                                                           {"percent", "percent"},
                                                           {"step", "step"},
                                                           {"loss", "loss"},
                                                           {"left", "remainingSeconds"},
                                                           {"gpus", "gpus"},
                                                           {"gpu-hours", "gpuHours"},
                                                           {"goodput", "goodput"},
                                                           {"restarts", "restarts"},
                                                           {"lost-steps", "lostSteps"},
                                                           {"arguments", "arguments"},
                                                           {"attention", "attention"}};
  const auto found = kFigures.find(lowerCase(column));
  return found != kFigures.end() ? std::optional(found->second) : std::nullopt;
}

// A job that has just begun has no metrics yet, so only the others' names show a misspelt one.
std::string metricNamed(const std::string& typed, const std::vector<Job>& jobs) {
  std::set<std::string> known;
  for (const Job& job : jobs) {
    for (const auto& [name, value] : job.status.progress.metrics) known.insert(name);
  }
  if (known.empty() || known.contains(typed)) return typed;
  const auto alike = std::ranges::find(known, lowerCase(typed), lowerCase);
  if (alike != known.end()) return *alike;
  throw std::runtime_error(printable(
      fmt::format("no job has the metric {}; they have {}", typed, fmt::join(known, ", ")), kMaxMessageBytes));
}

// Gives each job the figure "argument": the value of the flag or variable of that name. Returns whether any has one.
bool readArgument(const std::string& name, std::vector<Listed>& all) {
  const RE2 setting("(?:^| )-*" + RE2::QuoteMeta(name) + R"(=(\S+))");
  bool anyHasIt = false;
  for (Listed& listed : all) {
    std::string text;
    if (!RE2::PartialMatch(asText(listed.figures["arguments"]), setting, &text)) continue;
    const auto number = parseNumber<double>(text);
    if (!number || std::isfinite(*number)) listed.figures["argument"] = number ? Json(*number) : Json(text);
    anyHasIt = true;
  }
  return anyHasIt;
}

// Those that lack the value come last, in either direction.
void sortBy(const Json::json_pointer& key, bool reverse, std::vector<Listed>& all) {
  std::ranges::stable_sort(all, [&](const Listed& a, const Listed& b) {
    const Json first = a.figures.value(key, Json()), second = b.figures.value(key, Json());
    if (first.is_null() || second.is_null()) return !first.is_null();
    return reverse ? second < first : first < second;
  });
}

void printTable(const std::vector<Listed>& all, const std::vector<std::string>& metrics, bool withNamespace,
                std::ostream& out) {
  constexpr std::size_t kOptionalColumns = 3;
  std::vector<Row> rows{{"NAMESPACE", "NAME", "PHASE", "PROGRESS", "LOSS"}};
  for (std::string name : metrics) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    rows[0].push_back(name);
  }
  rows[0].insert(rows[0].end(),
                 {"LEFT", "GPUS", "GPU-HOURS", "GOODPUT", "RESTARTS", "LOST-STEPS", "ARGUMENTS", "ATTENTION"});
  for (const Listed& listed : all) rows.push_back(rowOf(listed, metrics));
  const auto drop = [&](std::size_t column) {
    for (Row& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  };
  const std::size_t columns = rows[0].size();
  for (std::size_t column = columns; column-- > columns - kOptionalColumns;) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return row[column].empty(); })) drop(column);
  }
  if (!withNamespace) drop(0);
  printColumns(std::move(rows), out);
}

}  // namespace

std::vector<Job> findJobs(Session& session, const ListOptions& options) {
  const std::string labels =
      fmt::format("{}{}{}", options.withShells ? std::string(kReaderLabel) + "!=true" : std::string("!") + kReaderLabel,
                  options.labelSelector.empty() ? "" : ",", options.labelSelector);
  const std::string path =
      fmt::format("{}?labelSelector={}&fieldSelector={}",
                  options.allNamespaces ? fmt::format("/apis/{}/trainingjobs", kApiVersion) : session.jobsPath(),
                  kube::encodeQuery(labels), kube::encodeQuery(options.fieldSelector));
  std::vector<Job> jobs;
  std::ranges::transform(session.list({.path = path}), std::back_inserter(jobs), jobFromJson);
  return jobs;
}

std::vector<Job> chooseJobs(Session& session, const std::vector<std::string>& names, const std::string& selector) {
  if (names.empty() == selector.empty()) throw std::runtime_error("name the jobs, or else choose them with -l");
  std::vector<Job> jobs = selector.empty() ? std::vector<Job>() : findJobs(session, {.labelSelector = selector});
  for (const std::string& name : names) {
    if (std::ranges::count(jobs, withoutKind(name), &Job::name) == 0)
      jobs.push_back(jobFromJson(JobClient::read(session, name)));
  }
  if (jobs.empty())
    throw std::runtime_error(printable("no job in the namespace " + session.ns() + " has the labels " + selector, 500));
  return jobs;
}

void printJobs(const std::vector<Job>& jobs, const ListOptions& options, Time now, std::ostream& out) {
  std::vector<Listed> all;
  const std::vector<std::string> differences = differencesAmong(jobs);
  all.reserve(jobs.size());
  for (const Job& job : jobs) all.push_back({&job, figuresOf(job, differences[all.size()], now)});
  std::vector<std::string> metrics;
  const auto show = [&](const std::string& typed) {
    std::string name = metricNamed(typed, jobs);
    if (name != "loss" && std::ranges::count(metrics, name) == 0) metrics.push_back(name);
    return name;
  };
  std::ranges::for_each(options.metrics, show);
  const std::string& typed = options.sortBy;
  const std::string column = typed.starts_with('.') ? typed.substr(typed.rfind('.') + 1) : typed;
  if (!column.empty() || options.reverse) {
    auto figure = figureNamed(column.empty() ? "name" : column);
    if (!figure && readArgument(column, all)) figure = "argument";
    sortBy(figure ? Json::json_pointer() / *figure : Json::json_pointer("/metrics") / show(column), options.reverse,
           all);
  }
  if (!options.json) return printTable(all, metrics, options.allNamespaces, out);
  Json array = Json::array();
  for (Listed& listed : all) array.push_back(std::move(listed.figures));
  out << dumpJson(array) << '\n';
}

void listJobs(const Target& target, ListOptions options, std::ostream& out, std::ostream& notes) {
  Session session(target);
  // They may hold GPUs.
  options.withShells = true;
  const std::vector<Job> jobs = findJobs(session, options);
  if (!jobs.empty() || options.json) return printJobs(jobs, options, timeNow(), out);
  notes << "No TrainingJob found" << (options.allNamespaces ? "" : " in the namespace " + session.ns()) << '\n';
}

}  // namespace trainingjob::cli
