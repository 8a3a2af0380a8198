#include "cli/run/results.h"

#include <fmt/core.h>

#include <thread>

#include "base/text.h"
#include "cli/amounts.h"
#include "cli/pod_command.h"
#include "cli/run/folder.h"

namespace trainingjob::cli {
namespace {

constexpr int kPickUpTries = 3;

// The results of an earlier job of that name have no other copy.
std::string freeResultsFolder(const std::string& jobName) {
  const std::string usual = fmt::format("./{}/{}", kResultsFolder, jobName);
  std::string folder = usual;
  std::error_code unreadable;
  for (int number = 2; std::filesystem::exists(folder, unreadable); ++number)
    folder = fmt::format("{}.{}", usual, number);
  return folder;
}

bundle::Amount receiveResults(JobClient& client, const std::string& folder) {
  const auto pod = client.runningPodOf(client.job().spec.chief());
  if (!pod) throw std::runtime_error("the chief's pod has gone");
  PodCommand sender(client.session(), *pod, {kSupervisorInPod, "send-results"}, "send them");
  return bundle::receiveFiles([&] { return sender.read(); }, folder, [](bundle::Amount, bundle::Amount) {});
}

bool fetchResults(JobClient client, LogOutput& output) {
  const std::string folder = freeResultsFolder(client.job().name);
  output.note("fetching the files that the chief has made");
  for (int tries = 1; true; ++tries) {
    try {
      output.note(fmt::format("{} came back, into {}/", amountText(receiveResults(client, folder)), folder));
      return true;
    } catch (const std::runtime_error& error) {
      if (tries == kPickUpTries) {
        output.note("the chief's files could not all be fetched: " + printable(error.what(), kMaxMessageBytes));
        return false;
      }
    }
    std::this_thread::sleep_for(2s);
  }
}

}  // namespace

void ResultsPickUp::notice(const JobClient& client) {
  const Status& status = client.job().status;
  const Condition* waiting = status.condition("ResultsWaiting");
  if (waiting == nullptr || waiting->status != "True" || std::exchange(attempt_, status.attempt) == status.attempt)
    return;
  // In a thread, since a watch that nobody reads could miss the job's end.
  fetch_ = std::async(std::launch::async, fetchResults, client, std::ref(output_));
}

}  // namespace trainingjob::cli
