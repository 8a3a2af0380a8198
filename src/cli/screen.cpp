#include "cli/screen.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "cli/amounts.h"

namespace trainingjob::cli {
namespace {

constexpr int kLabelWidth = 13;
constexpr int kNarrowestText = 20;
constexpr int kChartWidth = 30;
constexpr int kCurveHeight = 4;
constexpr std::size_t kMaxTextBytes = 2000;

// The codes of ANSI.
enum class Colour { None = 0, Bold = 1, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };

// Takes as many words as fit off the text, or else as many characters.
std::string_view takeLine(std::string_view& text, int width) {
  std::size_t end = firstCharacters(text, width).size();
  if (end < text.size()) end = std::min(end, text.rfind(' ', end));
  const std::string_view line = text.substr(0, end);
  text = trim(text.substr(end));
  return trim(line);
}

// Labels on the left, and text wrapped beside them.
class Sheet {
 public:
  explicit Sheet(Display display) : display_(display) {}

  void add(std::string_view label, std::string_view untrusted, Colour colour = Colour::None) {
    const std::string safe = printable(untrusted, kMaxTextBytes);
    for (std::string_view text = safe; !text.empty(); label = "") addDrawn(label, takeLine(text, textWidth()), colour);
  }

  void addDrawn(std::string_view label, std::string_view line, Colour colour) {
    lines_.push_back(paint(fmt::format("{:{}}", label, kLabelWidth), Colour::Bold) + paint(line, colour));
  }

  int textWidth() const { return std::max(display_.width - kLabelWidth, kNarrowestText); }
  int chartWidth() const { return std::min(kChartWidth, textWidth() / 2); }
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::string paint(std::string_view text, Colour colour) const {
    if (!display_.colour || colour == Colour::None) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
  }

  Display display_;
  std::vector<std::string> lines_;
};

void append(std::string& list, const std::string& item) {
  if (!item.empty()) list += (list.empty() ? "" : ", ") + item;
}

std::string ago(Time time, Time now) { return formatDuration(now - time) + " ago"; }

Colour colourOf(Phase phase) {
  if (phase == Phase::Failed) return Colour::Red;
  return phase == Phase::Running || phase == Phase::Completing || phase == Phase::Succeeded ? Colour::Green
                                                                                            : Colour::Yellow;
}

// Progress is stored late, so a shorter silence says nothing.
bool standsStill(const Status& status, Time now) {
  const ProgressStatus& progress = status.progress;
  return status.phase == Phase::Running && progress.lastProgressTime &&
         now - *progress.lastProgressTime > 30s + progress.longestPause;
}

void addPhase(Sheet& sheet, const Job& job, Time now) {
  const Status& status = job.status;
  std::string text = nameOf(status.phase);
  if (status.attempt > 0) append(text, fmt::format("attempt {}", status.attempt));
  if (status.restarts > 0) append(text, fmt::format("{} restart{}", status.restarts, status.restarts > 1 ? "s" : ""));
  if (status.startTime && status.completionTime) {
    append(text, "took " + formatDuration(*status.completionTime - *status.startTime));
  } else if (status.startTime) {
    append(text, "started " + ago(*status.startTime, now));
  }
  sheet.add("Phase", text, colourOf(status.phase));
  sheet.add("", whyInPhase(job));
  for (const std::string& warning : warningsOf(job)) sheet.add("Warning", warning, Colour::Yellow);
}

void addProgress(Sheet& sheet, const Status& status, const Curve& loss, Time now) {
  const ProgressStatus& progress = status.progress;
  std::string text;
  if (progress.percent)
    text = fmt::format("{} {}%", progressBar(*progress.percent, sheet.chartWidth()), *progress.percent);
  if (progress.step)
    append(text, fmt::format("step {}{}", *progress.step,
                             progress.totalSteps ? fmt::format("/{}", *progress.totalSteps) : ""));
  if (const auto left = timeLeft(status, now)) append(text, formatDuration(*left) + " left");
  if (standsStill(status, now)) append(text, "last step " + ago(*progress.lastProgressTime, now));
  sheet.add("Progress", text.empty() ? "none reported" : text);

  std::string metrics;
  for (const auto& [name, value] : progress.metrics) append(metrics, fmt::format("{} {}", name, value));
  sheet.add("Metrics", metrics);

  const std::vector<std::string> rows = plot(loss, sheet.chartWidth(), kCurveHeight);
  if (rows.empty()) return;
  std::string_view label = "Loss";
  for (const std::string& row : rows) sheet.addDrawn(std::exchange(label, ""), row, Colour::Cyan);
  sheet.add("", fmt::format("steps {} to {}", loss.begin()->first, loss.rbegin()->first));
}

void addReplicas(Sheet& sheet, const Status& status) {
  std::string_view label = "Replicas";
  for (const auto& [role, counts] : status.roles) {
    std::string text = fmt::format("{}: {}/{} running", nameOf(role), counts.running, counts.desired);
    if (counts.succeeded > 0) append(text, fmt::format("{} succeeded", counts.succeeded));
    if (counts.failed > 0) append(text, fmt::format("{} failed", counts.failed));
    sheet.add(std::exchange(label, ""), text);
  }
}

std::string saveText(const Checkpoint& save, Time now) {
  std::string text = save.path;
  if (save.step) append(text, fmt::format("step {}", *save.step));
  append(text, ago(save.time, now));
  return text;
}

std::string lagOf(const MirrorStatus& mirror) {
  return sizeText(std::max<std::int64_t>(mirror.bytesBehind, 0)) + " behind";
}

void addMirror(Sheet& sheet, const MirrorStatus& mirror, Time now) {
  std::string text = lagOf(mirror);
  if (mirror.behindSince != Time()) append(text, "for " + formatDuration(now - mirror.behindSince));
  sheet.add("Mirror", text);
  if (mirror.written) sheet.add("", "written, but not arrived: " + saveText(*mirror.written, now));
}

void addTensorBoard(Sheet& sheet, const Job& job) {
  if (const auto& board = job.status.tensorboard; !board.url.empty()) return sheet.add("TensorBoard", board.url);
  const Condition* ready = job.status.condition("TensorBoardReady");
  if (job.spec.tensorboard && ready != nullptr)
    sheet.add("TensorBoard", ready->reason + ": " + ready->message, Colour::Yellow);
}

constexpr std::size_t kOlderMessageBytes = 64;

void addFailures(Sheet& sheet, const Status& status, Time now) {
  std::string_view label = "Failures";
  // The newest comes first, since a short screen loses its last rows.
  for (const Failure& failure : status.failures | std::views::reverse) {
    std::string text = fmt::format("{}: {}", nameOf(failure.cause), failure.replica.name());
    if (!failure.node.empty()) text += " on " + failure.node;
    append(text, fmt::format("attempt {}", failure.attempt));
    if (failure.exitCode) append(text, fmt::format("exit code {}", *failure.exitCode));
    append(text, ago(failure.time, now));
    sheet.add(std::exchange(label, ""), text, Colour::Red);
    sheet.add("",
              &failure == &status.failures.back() ? failure.message : printable(failure.message, kOlderMessageBytes));
  }
}

}  // namespace

std::string whyInPhase(const Job& job) {
  const Status& status = job.status;
  const Condition* condition = job.status.condition(status.finished() ? nameOf(status.phase) : "Running");
  if (condition == nullptr) return "The operator has not seen this job yet. If that lasts, check that it is running.";
  return condition->reason == "ReplicasRunning" ? "" : condition->reason + ": " + condition->message;
}

std::vector<std::string> warningsOf(const Job& job) {
  constexpr std::array kFaults{
      "Stalled",      "InvalidPattern",  "CheckpointWarning", "StorageUnresponsive", "ProgressUnseen",  "TrainingApart",
      "IdleGpus",     "WaitingForPeers", "SlowRank",          "NodeLeaving",         "BelowSize",       "Diverged",
      "MirrorBehind", "LocalDiskFull",   "StartedOver",       "CommandFrozen",       "StateNotRestored"};
  std::vector<std::string> warnings;
  for (const Condition& condition : job.status.conditions) {
    const bool fault = std::ranges::find(kFaults, condition.type) != kFaults.end();
    if ((fault && condition.status == "True") || (condition.type == "Supervised" && condition.status == "False"))
      warnings.push_back((fault ? condition.type : "Unsupervised") + ": " + condition.message);
  }
  return warnings;
}

std::vector<std::string> drawScreen(const Job& job, const Curve& loss, Time now, Display display) {
  const Status& status = job.status;
  Sheet sheet(display);
  sheet.add("Job", job.key());
  addPhase(sheet, job, now);
  addProgress(sheet, status, loss, now);
  addReplicas(sheet, status);
  sheet.add("Checkpoint", status.checkpoint ? saveText(*status.checkpoint, now) : "none");
  if (status.mirror) addMirror(sheet, *status.mirror, now);
  if (status.advice) sheet.add("Advice", status.advice->message);
  addTensorBoard(sheet, job);
  addFailures(sheet, status, now);
  return sheet.lines();
}

std::string drawLine(const Job& job) {
  const Status& status = job.status;
  std::string text = nameOf(status.phase);
  if (!status.replicas.empty()) append(text, status.replicas + " running");
  append(text, status.progressSummary);
  if (status.mirror) append(text, "mirror " + lagOf(*status.mirror));
  append(text, whyInPhase(job));
  for (const std::string& warning : warningsOf(job)) append(text, warning);
  return printable(text, kMaxTextBytes);
}

void recordLoss(const ProgressStatus& progress, Curve& loss) {
  if (!progress.step) return;
  loss.erase(loss.upper_bound(*progress.step), loss.end());
  if (const auto value = parseNumber<double>(lossOf(progress)); value && std::isfinite(*value))
    loss[*progress.step] = *value;
}

std::optional<Seconds> timeLeft(const Status& status, Time now) {
  return status.phase == Phase::Running && !standsStill(status, now) ? status.progress.remaining : std::nullopt;
}

std::string lossOf(const ProgressStatus& progress) {
  for (const char* name : {"loss", "train_loss", "train/loss"}) {
    if (progress.metrics.contains(name)) return progress.metrics.at(name);
  }
  return "";
}

}  // namespace trainingjob::cli
