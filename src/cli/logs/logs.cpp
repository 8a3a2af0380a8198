#include "cli/logs/logs.h"

#include <fmt/core.h>

#include <atomic>
#include <future>

#include "base/text.h"
#include "cli/home/reader.h"
#include "cli/interruption.h"
#include "cli/logs/home_log.h"
#include "cli/logs/pod_log.h"

namespace trainingjob::cli {
namespace {

// Each takes a thread and a connection.
constexpr std::size_t kMostReplicasFollowed = 128;

std::vector<Replica> replicasWanted(const JobClient& client, const LogsOptions& options) {
  const Replica one = client.chooseReplica(options.role, options.index);
  if (!options.all) return {one};
  std::vector<Replica> replicas;
  for (const auto& [role, spec] : client.job().spec.roles) {
    for (int index = 0; index < spec.replicas && options.role.value_or(role) == role; ++index)
      replicas.push_back({role, index});
  }
  if (options.follow && replicas.size() > kMostReplicasFollowed)
    throw std::runtime_error(fmt::format("--all -f follows at most {} replicas", kMostReplicasFollowed));
  return replicas;
}

void addTail(LogLines lines, std::optional<int> tail, LogLines& all) {
  const auto kept = std::min<std::ptrdiff_t>(std::ssize(lines), tail.value_or(std::ssize(lines)));
  std::move(lines.end() - kept, lines.end(), std::back_inserter(all));
}

void printInterleaved(LogLines lines, const LogsOptions& options, LogOutput& output) {
  std::erase_if(lines, [&](const logs::LogLine& line) { return options.role && line.replica.role != options.role; });
  if (options.all) std::ranges::stable_sort(lines, {}, &logs::LogLine::time);
  output.print(lines);
}

// Returns whether any pod had something.
bool printPodsSoFar(JobClient& client, std::vector<PodLog>& podLogs, const LogsOptions& options, LogOutput& output) {
  constexpr std::size_t kMostReadAtOnce = 16;
  // One lost node must not hide the other logs.
  const auto excuse = [&](const std::runtime_error& error) {
    if (!options.all && !options.follow && !options.attempt) throw;
    output.note(error.what());
  };
  std::vector<Pod> listed;
  try {
    listed = client.listPods(options.all ? std::nullopt : std::optional(podLogs.front().replica()));
  } catch (const std::runtime_error& error) {
    excuse(error);
  }
  std::vector<LogLines> tails(podLogs.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> found = false;
  const auto readSome = [&](JobClient own) {
    for (std::size_t i = 0; (i = next++) < podLogs.size();) {
      try {
        auto lines = podLogs[i].readSoFar(own, listed, options.follow);
        if (lines && !(options.attempt && lines->empty())) found = true;
        if (lines) addTail(std::move(*lines), options.tail, tails[i]);
      } catch (const std::runtime_error& error) {
        excuse(error);
      }
    }
  };
  std::vector<std::future<void>> readers(std::min(podLogs.size(), kMostReadAtOnce));
  for (auto& reader : readers) reader = std::async(std::launch::async, readSome, client);
  for (auto& reader : readers) reader.get();
  LogLines all;
  for (LogLines& tail : tails) std::ranges::move(tail, std::back_inserter(all));
  printInterleaved(std::move(all), options, output);
  return found;
}

void noteSource(const LogLines& lines, const std::string& claim, LogOutput& output) {
  output.note(fmt::format("attempt {}, from the {}", lines.front().attempt, claim.empty() ? "store" : "claim"));
}

bool printFromHome(JobClient& client, Replica first, const LogsOptions& options, LogOutput& output) {
  if (!client.job().spec.keepsLogs() || client.job().status.attempt == 0) return false;
  LogLines lines;
  try {
    lines = readHomeLog(
        client, options.home,
        {client.job().uid, options.all ? std::nullopt : std::optional(first), options.attempt, options.tail});
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    output.note(error.what());
  }
  if (lines.empty()) return false;
  if (!options.attempt) noteSource(lines, client.job().spec.checkpoint.claimName, output);
  printInterleaved(std::move(lines), options, output);
  return true;
}

void followPods(const JobClient& client, std::vector<PodLog>& podLogs, LogOutput& output) {
  std::vector<std::future<void>> followers;
  followers.reserve(podLogs.size());
  for (PodLog& podLog : podLogs) {
    followers.push_back(std::async(std::launch::async, [&] {
      JobClient own = client;
      podLog.follow(own);
    }));
  }
  for (auto& follower : followers) {
    try {
      follower.get();
    } catch (const std::runtime_error& error) {
      if (followers.size() == 1) throw;
      output.note(error.what());
    }
  }
}

void showLogsOfJob(JobClient& client, LogsOptions options, LogOutput& output) {
  const Job& job = client.job();
  if (options.attempt > job.status.attempt)
    throw std::runtime_error(
        fmt::format("{} has no attempt {}; it is at {}", job.name, *options.attempt, job.status.attempt));
  if (options.tail == 0 && !options.follow) return;
  const bool isOver = job.status.finished() || options.attempt.value_or(job.status.attempt) < job.status.attempt;
  // The pod of a job that has just ended may not show its log yet.
  options.follow &=
      !isOver || (!options.attempt && timeNow() < job.status.completionTime.value_or(Time()) + kLongestWaitForPodsLog);
  const std::vector<Replica> replicas = replicasWanted(client, options);
  std::vector<PodLog> podLogs;
  podLogs.reserve(replicas.size());
  for (const Replica replica : replicas) podLogs.emplace_back(replica, options.attempt, output);

  if (options.follow) {
    if (options.all || options.tail || options.attempt) printPodsSoFar(client, podLogs, options, output);
    return followPods(client, podLogs, output);
  }
  // Pods are up to the moment, but by the end of an attempt some of them have been deleted.
  const bool homeComesFirst = isOver && (options.attempt || options.all);
  if (homeComesFirst && printFromHome(client, replicas.front(), options, output)) return;
  if (printPodsSoFar(client, podLogs, options, output)) return;
  if (!homeComesFirst && printFromHome(client, replicas.front(), options, output)) return;
  if (printLastLines(job.status, options, output)) return;
  if (!options.attempt) throw std::runtime_error(whyNoLog(job, replicas.front()));
  throw std::runtime_error(fmt::format("nothing is left of the output of attempt {}{}", *options.attempt,
                                       job.spec.keepsLogs() ? "" : "; a job with a claim or a store keeps it"));
}

void showLogsOfDeletedJob(Session& session, const std::string& name, const LogsOptions& options, LogOutput& output) {
  logs::LogQuery query{.attempt = options.attempt, .tail = options.tail};
  if (!options.all && (options.role || options.index))
    query.replica = {options.role.value_or(Role::Worker), options.index.value_or(0)};
  const Home home = homeOfDeletedJob(name, options.home);
  LogLines lines = readHomeLog(session, name, home, options.home, query);
  if (options.tail == 0) return;
  if (lines.empty()) throw std::runtime_error(describe(home) + " has no such log of " + printable(name, 253));
  // Replicas come in the order of their ranks.
  const Replica chief = lines.front().replica;
  noteSource(lines, home.claim, output);
  if (!options.all) std::erase_if(lines, [&](const logs::LogLine& line) { return line.replica != chief; });
  printInterleaved(std::move(lines), options, output);
}

}  // namespace

bool printLastLines(const Status& status, const LogsOptions& options, LogOutput& output) {
  const int attempt = options.attempt.value_or(status.failures.empty() ? 0 : status.failures.back().attempt);
  bool found = false;
  for (const Failure& failure : status.failures) {
    if (failure.attempt != attempt) continue;
    output.note(fmt::format("no pod has that log any more; these are the last lines of {}, which failed in attempt {}",
                            failure.replica.name(), attempt));
    LogLines lines, tail;
    for (const std::string_view line : split(failure.lastLines.empty() ? failure.message : failure.lastLines, '\n'))
      lines.push_back({.replica = failure.replica, .text = printable(line, kMaxMessageBytes)});
    addTail(std::move(lines), options.tail, tail);
    output.print(tail);
    found = true;
  }
  return found;
}

void showLogs(const Target& target, const LogsOptions& options, std::ostream& out, std::ostream& notes) {
  LogOutput output(out, notes, options.all);
  Session session(target);
  auto client = findUnlessDeleted(session, target.name, options.home);
  if (!client) return showLogsOfDeletedJob(session, withoutKind(target.name), options, output);
  showLogsOfJob(*client, options, output);
}

}  // namespace trainingjob::cli
