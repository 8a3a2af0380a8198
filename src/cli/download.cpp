#include "cli/download.h"

#include <fmt/core.h>

#include "base/text.h"
#include "bundle/file_stream.h"
#include "cli/amounts.h"
#include "cli/home/reader.h"
#include "cli/pod_command.h"
#include "cli/terminal.h"

namespace trainingjob::cli {
namespace {

Home homeToDownload(const Session& session, const std::string& name, const HomeFlags& flags) {
  const auto client = findUnlessDeleted(session, name, flags);
  if (!client) return homeOfDeletedJob(withoutKind(name), flags);
  const Job& job = client->job();
  if (!job.unreadable.empty()) throw std::runtime_error(printable(job.unreadable, 1000));
  if (auto home = homeOf(job)) return std::move(*home);
  throw std::runtime_error(job.name + " has no claim and no store, so nothing of it is kept to download");
}

bundle::Amount receiveWithBar(PodCommand& sender, const std::string& folder, Terminal& terminal) {
  constexpr Duration kTimeBetweenDrawings = 100ms;
  const bool showsBar = Terminal::canRedraw();
  const Time start = timeNow();
  Time drawn;
  const auto draw = [&](bundle::Amount arrived, bundle::Amount total) {
    if (!showsBar || timeNow() < drawn + kTimeBetweenDrawings) return;
    drawn = timeNow();
    terminal.redraw({drawTransfer(arrived, total, drawn - start, Terminal::display().width)});
  };
  return bundle::receiveFiles([&] { return sender.read(); }, folder, draw);
}

}  // namespace

void download(const Target& target, const DownloadOptions& options) {
  const std::string folder = printable(options.folder, 1000);
  if (options.folder.empty() ||
      (std::filesystem::exists(options.folder) && !std::filesystem::is_directory(options.folder)))
    throw std::runtime_error("\"" + folder + "\" is not a folder");
  Session session(target);
  const Home home = homeToDownload(session, target.name, options.home);
  const std::string source = home.claim.empty() ? printable(locationIn(home, home.folder), 1100)
                                                : printable(home.folder, 512) + " on " + describe(home);
  std::vector<std::string> words{kSupervisorInImage, "send-folder", locationIn(home, home.folder)};
  if (options.onlyCheckpoint) words.emplace_back("--checkpoint");

  Terminal terminal;
  if (Terminal::canRedraw()) terminal.redraw({"Starting a pod to read " + source});
  withReader(session, home, options.home, [&](const Pod& pod) {
    PodCommand sender(session, pod, words, "send " + source);
    const bundle::Amount sent = receiveWithBar(sender, options.folder, terminal);
    if (sent.files == 0) throw std::runtime_error("there is nothing in " + source);
    terminal.print({fmt::format("Downloaded {} into {}", amountText(sent), folder)});
  });
}

}  // namespace trainingjob::cli
