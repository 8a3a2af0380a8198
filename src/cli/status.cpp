#include "cli/status.h"

#include <thread>

#include "base/text.h"
#include "cli/terminal.h"

namespace trainingjob::cli {
namespace {

Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Redraws the screen on a terminal. Elsewhere it prints a line for each change.
class LiveScreen {
 public:
  void update(const Job& job, const std::string& outage = "") {
    recordLoss(job.status.progress, loss_);
    const std::string notice = outage.empty() ? "" : "Trying again: " + printable(outage, 300);
    if (Terminal::canRedraw()) {
      auto lines = drawScreen(job, loss_, now(), Terminal::display());
      if (!notice.empty()) lines.insert(lines.begin(), notice);
      return terminal_.redraw(lines);
    }
    const std::string line = notice.empty() ? drawLine(job) : notice;
    if (std::exchange(lastLine_, line) != line) terminal_.print({formatTime(wholeSeconds(now())) + " " + line});
  }

  void finish(const Job& job) {
    update(job);
    terminal_.print(drawScreen(job, loss_, now(), Terminal::display()));
  }

 private:
  Terminal terminal_;
  Curve loss_;
  std::string lastLine_;
};

}  // namespace

void showStatus(const Target& target) {
  const JobClient client(target);
  Terminal().print(drawScreen(client.job(), {}, now(), Terminal::display()));
}

bool watch(const Target& target) {
  JobClient client(target);
  LiveScreen screen;
  const auto showWhileActive = [&] {
    screen.update(client.job());
    return !client.job().status.finished();
  };
  for (bool first = true; !client.job().status.finished(); first = false) {
    const auto started = std::chrono::steady_clock::now();
    try {
      if (!first) client.refresh();
      if (showWhileActive()) client.watch(showWhileActive);
    } catch (const Unavailable& error) {
      screen.update(client.job(), error.what());
    }
    if (!client.job().status.finished()) std::this_thread::sleep_until(started + 1s);
  }
  screen.finish(client.job());
  return client.job().status.phase == Phase::Succeeded;
}

}  // namespace trainingjob::cli
