#include "cli/status.h"

#include <iostream>

#include "base/text.h"
#include "cli/list.h"
#include "cli/shell_words.h"
#include "cli/terminal.h"

namespace trainingjob::cli {
namespace {

// Redraws the screen on a terminal. Elsewhere it prints a line for each change.
class LiveScreen {
 public:
  explicit LiveScreen(const Target& target) : where_(flagsOf(target)) {}

  void update(const Job& job, const std::string& outage = "") {
    const std::string notice = outage.empty() ? "" : "Trying again: " + printable(outage, 300);
    if (Terminal::canRedraw()) {
      auto lines = drawScreen(job, where_, timeNow(), Terminal::display());
      if (!notice.empty()) lines.insert(lines.begin(), notice);
      return terminal_.redraw(lines);
    }
    const std::string line = notice.empty() ? drawLine(job) : notice;
    if (std::exchange(lastLine_, line) != line) terminal_.print({formatTime(wholeSeconds(timeNow())) + " " + line});
  }

  void finish(const Job& job) {
    update(job);
    terminal_.print(drawScreen(job, where_, timeNow(), Terminal::display()));
  }

 private:
  std::string where_;
  Terminal terminal_;
  std::string lastLine_;
};

}  // namespace

void showStatus(const Target& target, const std::vector<std::string>& names, const std::string& selector, bool asJson) {
  Session session(target);
  const bool isOne = names.size() == 1 && selector.empty();
  if (isOne && asJson) return Terminal().print({dumpJson(JobClient::read(session, names[0]))});
  const std::vector<Job> jobs = chooseJobs(session, names, selector);
  if (isOne) return Terminal().print(drawScreen(jobs[0], flagsOf(target), timeNow(), Terminal::display()));
  printJobs(jobs, {.json = asJson}, timeNow(), std::cout);
  if (asJson) return;
  std::cout << '\n';
  Terminal().print(drawTogether(jobs, timeNow(), Terminal::display()));
}

bool watch(const Target& target) {
  JobClient client(target);
  LiveScreen screen(target);
  client.watchToTheEnd([&](const std::string& outage) { screen.update(client.job(), outage); });
  screen.finish(client.job());
  return client.job().status.phase == Phase::Succeeded;
}

}  // namespace trainingjob::cli
