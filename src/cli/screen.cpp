#include "cli/screen.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "api/attention.h"
#include "base/text.h"
#include "cli/amounts.h"
#include "cli/next_steps.h"
#include "progress/history.h"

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

void addProgress(Sheet& sheet, const Status& status, Time now) {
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
}

LossHistory lossHistoryOf(const Status& status, Time now) {
  LossHistory loss{status.progress.lossCurve.points()};
  Step reached;
  for (const AttemptCost& cost : costsOfAttempts(status, now)) {
    const AttemptRecord& attempt = cost.record;
    if (reached && attempt.lastStep) loss.restarts.push_back(attempt.fromStep.value_or(*reached));
    if (attempt.lastStep) reached = attempt.lastStep;
  }
  return loss;
}

void addLoss(Sheet& sheet, const LossHistory& history) {
  const Curve& loss = history.curve;
  const std::vector<std::string> rows = plot(loss, sheet.chartWidth(), kCurveHeight);
  if (rows.empty()) return;
  std::string_view label = "Loss";
  for (const std::string& row : rows) sheet.addDrawn(std::exchange(label, ""), row, Colour::Cyan);
  if (!history.restarts.empty()) sheet.addDrawn("", markRestarts(history, sheet.chartWidth()), Colour::Yellow);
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
    if (!failure.place.empty()) sheet.add("", "in " + failure.place);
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
  std::vector<std::string> warnings;
  for (const Condition* each : warningsIn(job.status)) warnings.push_back(titleOfWarning(*each) + ": " + each->message);
  return warnings;
}

std::vector<std::string> drawScreen(const Job& job, const std::string& where, Time now, Display display) {
  const Status& status = job.status;
  Sheet sheet(display);
  sheet.add("Job", job.key());
  addPhase(sheet, job, now);
  addProgress(sheet, status, now);
  addLoss(sheet, lossHistoryOf(status, now));
  addReplicas(sheet, status);
  sheet.add("Checkpoint", status.checkpoint ? saveText(*status.checkpoint, now) : "none");
  if (status.mirror) addMirror(sheet, *status.mirror, now);
  if (status.advice) sheet.add("Advice", status.advice->message);
  addTensorBoard(sheet, job);
  addFailures(sheet, status, now);
  std::string_view label = "Next";
  for (const std::string& line : nextSteps(job, where)) sheet.addDrawn(std::exchange(label, ""), line, Colour::None);
  return sheet.lines();
}

std::vector<std::string> drawTogether(const std::vector<Job>& jobs, Time now, Display display) {
  constexpr int kHeight = 12, kWidest = 70, kRoomForValues = 11;
  std::vector<LossHistory> losses;
  std::string legend;
  for (const Job& job : jobs) {
    if (job.status.progress.lossCurve.points().empty() || losses.size() == kMostCurves) continue;
    append(legend, fmt::format("{}: {}", static_cast<char>('a' + losses.size()), job.name));
    losses.push_back(lossHistoryOf(job.status, now));
  }
  Sheet sheet(display);
  std::string_view label = "Loss";
  for (const std::string& row : plotTogether(losses, std::min(kWidest, sheet.textWidth() - kRoomForValues), kHeight))
    sheet.addDrawn(std::exchange(label, ""), row, Colour::None);
  if (std::ranges::any_of(losses, [](const LossHistory& loss) { return !loss.restarts.empty(); }))
    legend += "; a capital marks a restart";
  sheet.add(label, legend.empty() ? "none reported" : legend);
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

std::optional<Seconds> timeLeft(const Status& status, Time now) {
  return status.phase == Phase::Running && !standsStill(status, now) ? status.progress.remaining : std::nullopt;
}

std::string lossOf(const ProgressStatus& progress) {
  const auto loss = findLoss(progress.metrics);
  return loss != progress.metrics.end() ? loss->second : "";
}

}  // namespace trainingjob::cli
