#include "cli/run/submit.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <set>

#include "api/attention.h"
#include "base/text.h"
#include "cli/interruption.h"
#include "cli/logs/logs.h"
#include "cli/logs/pod_log.h"
#include "cli/next_steps.h"
#include "cli/run/code_store.h"
#include "cli/run/results.h"
#include "cli/screen.h"
#include "cli/shell_words.h"

namespace trainingjob::cli {
namespace {

constexpr int kInterrupted = 130;
// The log of a pod on a lost node never ends.
constexpr Duration kLongestWaitForLastOutput = 20s;
constexpr Duration kSilenceBeforeProgress = 8s;

// A signal handler can reach nothing but a global.
std::string partingWords;

void sayHowToStopOnInterrupt(const Job& job, const std::string& where) {
  partingWords = fmt::format(
      "\n{0} goes on running.\n  To follow it:  kubectl trainingjob logs -f {1}\n  To stop it:    kubectl trainingjob "
      "delete {1}\n",
      job.name, job.name + where);
  onEndingSignals([](int) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, partingWords.data(), partingWords.size());
    _exit(kInterrupted);
  });
}

// What the chief's log does not show: why the job waits, and the failures of other replicas.
class JobNews {
 public:
  explicit JobNews(LogOutput& output) : output_(output) {}

  void tell(const Job& job, const std::string& outage) {
    const auto& failures = job.status.failures;
    if (!failures.empty() && std::exchange(lastFailureAt_, failures.back().time) != failures.back().time)
      tellOf(failures.back(), job);
    // A pod's log holds a progress bar back until its line ends.
    const bool hasMoved = std::exchange(progress_, job.status.progressSummary) != job.status.progressSummary;
    if (hasMoved && job.status.phase == Phase::Running && output_.isSilentFor(kSilenceBeforeProgress))
      output_.note(progress_);
    std::vector<std::string> news = warningsOf(job);
    const Condition* obstacle = obstacleIn(job.status);
    const bool isHeldUp = obstacle != nullptr ? obstacle->reason != "BackOff" && obstacle->reason != "SettingUp"
                                              : job.spec.suspend && job.status.attempt > 0;
    if (isHeldUp && !job.status.finished()) news.push_back(whyInPhase(job));
    if (!outage.empty()) news.push_back("trying again: " + outage);
    for (const std::string& each : news) {
      // By its first word, since the rest may count the seconds.
      if (!each.empty() && !told_.contains(topicOf(each))) output_.note(printable(each, 2 * kMaxMessageBytes));
    }
    told_.clear();
    for (const std::string& each : news) told_.insert(topicOf(each));
  }

 private:
  static std::string topicOf(const std::string& news) { return news.substr(0, news.find(':')); }

  void tellOf(const Failure& failure, const Job& job) {
    output_.note(printable(
        fmt::format("{} failed in attempt {} ({}): {}{}", failure.replica.name(), failure.attempt,
                    nameOf(failure.cause), failure.message, failure.place.empty() ? "" : ", in " + failure.place),
        2 * kMaxMessageBytes));
    if (failure.replica == job.spec.chief()) return;
    for (const std::string_view line : split(failure.lastLines, '\n'))
      output_.note("[" + failure.replica.name() + "] " + printable(line, kMaxMessageBytes));
  }

  LogOutput& output_;
  Time lastFailureAt_;
  std::string progress_;
  std::set<std::string> told_;
};

}  // namespace

JobClient submit(Session& session, Json manifest, const std::string& packed) {
  if (!packed.empty()) askRoomForCode(packed, manifest);
  // The code needs its owner from the start, or it could be left behind. Until it is there, the job holds no node.
  const bool waitsForCode =
      !child(manifest, "spec", "code", "digest").is_null() && child(manifest, "spec", "suspend") != true;
  if (waitsForCode) manifest["spec"]["suspend"] = true;
  const DeferredInterruption interruption;
  const kube::Response response =
      session.http().send({"POST", session.jobsPath() + "?fieldValidation=Strict", dumpJson(manifest)});
  if (response.status == kube::kConflict)
    throw std::runtime_error(response.message() + "; choose another --name, or use rerun");
  session.check(response);
  const Job job = jobFromJson(parseJson(response.body));
  try {
    JobClient client(session, job.name);
    if (!packed.empty()) awaitRoomForCode(session, job, packed.size());
    for (int part = 0; !job.spec.code.digest.empty() && part < job.spec.code.parts; ++part) {
      storeCodePart(session, job, packed, part);
      DeferredInterruption::check();
    }
    Json changes = patchOnceCodeIsStored();
    if (waitsForCode) changes["spec"]["suspend"] = false;
    if (waitsForCode || !packed.empty()) client.patch(changes);
    return client;
  } catch (const std::runtime_error& error) {
    const bool removed = session.http().send({"DELETE", session.jobsPath() + "/" + job.name}).ok();
    throw std::runtime_error(
        fmt::format("{}; {}", error.what(),
                    removed ? "nothing was started" : "delete the job " + job.name + ", which may lack its code"));
  }
}

bool followToTheEnd(Target target, JobClient& client, std::ostream& out, std::ostream& notes) {
  target.ns = client.job().ns;
  sayHowToStopOnInterrupt(client.job(), flagsOf(target));
  // The thread may outlive this call.
  const auto output = std::make_shared<LogOutput>(out, notes, /*prefixed=*/false);
  std::packaged_task copyLog([output, own = client]() mutable {
    try {
      PodLog(own.job().spec.chief(), std::nullopt, *output).follow(own);
    } catch (const std::runtime_error& error) {
      if (!own.job().status.finished()) return output->note(error.what());
      printLastLines(own.job().status, {}, *output);
    }
  });
  const std::future<void> copied = copyLog.get_future();
  std::thread(std::move(copyLog)).detach();

  JobNews news(*output);
  ResultsPickUp results(*output);
  client.watchToTheEnd([&](const std::string& outage) {
    news.tell(client.job(), outage);
    results.notice(client);
  });
  onEndingSignals(SIG_DFL);
  const bool hasResults = results.wait();
  // A slow reader of the output must still get all of it.
  while (copied.wait_for(kLongestWaitForLastOutput) != std::future_status::ready &&
         !output->isSilentFor(kLongestWaitForLastOutput)) {
  }
  output->note(client.job().name + " " + drawLine(client.job()));
  const bool succeeded = client.job().status.phase == Phase::Succeeded;
  if (succeeded && !hasResults) throw std::runtime_error("the job has succeeded, but its files were not fetched");
  for (const std::string& line : nextSteps(client.job(), flagsOf(target))) {
    if (!succeeded) output->note(line);
  }
  return succeeded;
}

}  // namespace trainingjob::cli
