#include "cli/wait.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "api/attention.h"
#include "base/text.h"
#include "cli/job_client.h"
#include "cli/list.h"
#include "cli/screen.h"

namespace trainingjob::cli {
namespace {

// Each holds a connection.
constexpr std::size_t kMostWatchesAtOnce = 200;

class Wait {
 public:
  Wait(const Session& session, std::optional<Seconds> timeout, std::ostream& out, std::ostream& notes)
      : session_(session), deadline_(timeout ? timeNow() + *timeout : Time::max()), out_(out), notes_(notes) {}

  // Any thread may call it. Returns Succeeded, Failed, or nothing if the job's end will not be known.
  std::optional<Phase> follow(Job job) {
    try {
      if (!job.status.finished()) job = watch(std::move(job));
    } catch (const std::runtime_error& error) {
      say(notes_, error.what());
      return std::nullopt;
    }
    say(out_, job.name + " " + drawLine(job));
    return job.status.phase;
  }

 private:
  Job watch(Job job) {
    JobClient client(session_, std::move(job));
    std::string told;
    client.watchToTheEnd([&](const std::string& outage) {
      const Job& now = client.job();
      if (now.status.finished()) return;
      if (timeNow() >= deadline_)
        throw std::runtime_error("the time ran out, and " + now.name + " is " + drawLine(now));
      const std::string news = !outage.empty()    ? "trying again: " + outage
                               : now.spec.suspend ? "Suspended"
                                                  : attentionTo(now.status);
      if (std::exchange(told, news) != news && !news.empty()) say(notes_, now.name + ": " + news);
    });
    return client.job();
  }

  void say(std::ostream& stream, const std::string& line) {
    const std::scoped_lock lock(mutex_);
    stream << printable(line, 2 * kMaxMessageBytes) << '\n' << std::flush;
  }

  const Session& session_;
  Time deadline_;
  std::ostream& out_;
  std::ostream& notes_;
  std::mutex mutex_;
};

}  // namespace

// All are watched at once, since ttlSecondsAfterFinished may delete one while another is waited for.
bool waitForJobs(const Target& target, const WaitOptions& options, std::ostream& out, std::ostream& notes) {
  Session session(target);
  const std::vector<Job> jobs = chooseJobs(session, options.names, options.selector);
  Wait wait(session, options.timeout, out, notes);
  std::vector<std::optional<Phase>> ends(jobs.size());
  std::atomic<std::size_t> next = 0;
  for (std::vector<std::jthread> threads; threads.size() < std::min(jobs.size(), kMostWatchesAtOnce);) {
    threads.emplace_back([&] {
      for (std::size_t own = next++; own < jobs.size(); own = next++) ends[own] = wait.follow(jobs[own]);
    });
  }
  if (const auto unknown = std::ranges::count(ends, std::optional<Phase>()); unknown > 0)
    throw std::runtime_error(fmt::format("{} of {} did not come to an end", unknown, jobs.size()));
  return std::ranges::count(ends, Phase::Failed) == 0;
}

Seconds parseTimeout(const std::string& text) {
  std::string hours, minutes, seconds;
  if (text.empty() ||
      !RE2::FullMatch(text, R"((?:(\d{1,6})h)?(?:(\d{1,8})m)?(?:(\d{1,9})s?)?)", &hours, &minutes, &seconds))
    throw std::runtime_error("--timeout needs a time such as 90s or 1h30m, and got " + printable(text, 100));
  const auto count = [](const std::string& digits) { return parseNumber<int>(digits).value_or(0); };
  return std::chrono::hours(count(hours)) + std::chrono::minutes(count(minutes)) + Seconds(count(seconds));
}

}  // namespace trainingjob::cli
