#include "diagnosis/exit_diagnosis.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "diagnosis/verdict.h"

namespace trainingjob {
namespace {

using Kind = ErrorReport::Kind;

constexpr int kBusError = 128 + 7;
constexpr int kKilled = 128 + 9;
constexpr int kSegmentationFault = 128 + 11;
constexpr int kTerminated = 128 + 15;

// A complaint outside any traceback is taken for a bug only if the program said little after it.
constexpr int kLastWords = 4;

// NCCL logs its errors as warnings.
bool isHarmless(const LogLine& line) { return line.is(Shape::Harmless) && !contains(line.text, "NCCL WARN"); }

bool tellsOfTimeout(const LogLine& line) {
  static const RE2 kTimeout(R"(Timed out waiting \d+ms|collective operation timeout|before timing out|)"
                            R"(monitoredBarrier|(?i:barrier timed out))",
                            RE2::Latin1);
  return RE2::PartialMatch(line.text, kTimeout);
}

// Whether an error decides rather than one that was printed after it.
bool outweighs(const Verdict& earlier, Kind earlierKind, const Verdict& later, Kind laterKind, bool launched) {
  if (earlier.cause == Cause::Unknown || later.blamesResource()) return false;
  if (earlierKind == Kind::Background) {
    return later.cause == Cause::Unknown ? !earlier.recurs() || contains(later.line->text, "exited unexpectedly")
                                         : earlier.blamesResource() && !earlier.recurs() && later.lostPeer();
  }
  const bool severalProcesses = launched || earlier.line->source != later.line->source;
  if (earlier.lostPeer()) return later.cause == Cause::Unknown && (laterKind == Kind::Abort || !severalProcesses);
  // A passing failure breaks the code that runs after it, on this rank or another.
  if (!earlier.recurs()) {
    return later.evidence != Evidence::Certain &&
           (later.cause != Cause::Transient || later.lostPeer() || earlier.blamesResource());
  }
  if (later.cause == Cause::Transient && !later.lostPeer()) return false;
  if (later.cause == Cause::Permanent) return earlier.blamesResource();
  // One process ends only once, so its earlier error was caught, unless the later is the noise of its end.
  return severalProcesses || (laterKind == Kind::Abort && !later.lostPeer()) || earlier.blamesResource();
}

Verdict judgeReports(const ErrorReports& found) {
  Verdict verdict;
  Kind kind = Kind::Exception;
  const auto weigh = [&](const ErrorReport& report) {
    const Verdict earlier = judgeReport(report);
    if (verdict.line != nullptr && !outweighs(earlier, report.kind, verdict, kind, found.launched)) return;
    verdict = earlier;
    kind = report.kind;
  };
  const auto newestFirst = found.reports | std::views::reverse;
  for (const ErrorReport& report : newestFirst) {
    if (report.kind == Kind::Exception || report.kind == Kind::Abort) weigh(report);
  }
  const bool mainThreadSpoke = verdict.line != nullptr;
  for (const ErrorReport& report : newestFirst) {
    if (report.kind == Kind::Background) weigh(report);
  }
  if (!mainThreadSpoke && verdict.evidence == Evidence::TypeOnly) return {.line = verdict.line};
  return verdict;
}

// For a program that ended without a traceback.
Verdict judgeLastWords(const Lines& loose) {
  Verdict verdict;
  int linesAfter = 0;
  for (const LogLine* line : loose | std::views::reverse) {
    if (line->is(Shape::CarriesOn)) break;
    const Verdict each = judgeLine(*line);
    const bool harmless = isHarmless(*line);
    if (each.recurs()) {
      if (!harmless && linesAfter < kLastWords && verdict.cause == Cause::Unknown) verdict = each;
    } else if (each.cause != Cause::Unknown && (!harmless || linesAfter == 0)) {
      if (each.blamesResource()) return each;
      if (verdict.cause == Cause::Unknown || verdict.cause == Cause::Permanent) verdict = each;
    }
    if (!harmless) ++linesAfter;
  }
  return verdict;
}

// Libraries often log the reason, and then raise an error that does not give it.
Verdict explainedByLog(const Verdict& verdict, const Lines& loose) {
  if (verdict.evidence == Evidence::Certain || verdict.evidence == Evidence::Specific) return verdict;
  const bool symptom = verdict.evidence == Evidence::Symptom;
  const bool aborted = verdict.evidence == Evidence::None && verdict.line->is(Shape::Abort);
  // A download that failed leaves a file missing.
  const bool open = symptom || verdict.evidence == Evidence::None || contains(verdict.line->text, "FileNotFoundError");
  Verdict explained = verdict;
  for (const LogLine* line : loose) {
    if (line->is(Shape::CarriesOn)) continue;
    const Verdict each = judgeLine(*line);
    const bool harmless = isHarmless(*line);
    const bool ledToIt = symptom || (aborted && line == loose.back());
    if (each.blamesResource() && (each.recurs() ? ledToIt && !harmless : symptom || !harmless)) return each;
    if (each.cause == Cause::Transient && open && (!harmless || aborted)) explained = each;
  }
  return explained;
}

Verdict judgeLog(const std::vector<LogLine>& lines) {
  const ErrorReports found = findErrorReports(lines);
  Verdict verdict = judgeReports(found);
  verdict = verdict.line != nullptr ? explainedByLog(verdict, found.loose) : judgeLastWords(found.loose);
  // The other local ranks only noticed that this one had gone.
  if (found.childSignal != nullptr && !verdict.blamesResource()) {
    const bool busError = judgeLine(*found.childSignal).cause == Cause::SharedMemory;
    return {.cause = busError ? Cause::SharedMemory : Cause::Unknown, .line = found.childSignal};
  }
  if (verdict.line == nullptr && !lines.empty()) {
    const auto newestFirst = lines | std::views::reverse;
    const auto exit = std::ranges::find_if(newestFirst, [](const LogLine& line) { return line.is(Shape::ChildExit); });
    verdict.line = exit != newestFirst.end() ? &*exit : &lines.back();
  }
  return verdict;
}

bool endsInReport(std::string_view log, bool (*counts)(const ErrorReport&)) {
  const std::vector<LogLine> lines = readLines(lastBytes(log, kMaxLogBytes));
  const ErrorReports found = findErrorReports(lines);
  if (found.reports.empty()) return false;
  const LogLine* error = found.reports.back().chain.back().message.front();
  const auto followsIt = [&](const LogLine* line) { return line > error && !isHarmless(*line); };
  return counts(found.reports.back()) && std::ranges::count_if(found.loose, followsIt) < kLastWords;
}

Cause causeOfExitCode(int exitCode) {
  if (exitCode == kNotExecutable || exitCode == kNoSuchCommand) return Cause::Permanent;
  return exitCode == kBusError ? Cause::SharedMemory : Cause::Unknown;
}

}  // namespace

Diagnosis diagnoseExit(int exitCode, std::string_view reason, std::string_view log) {
  if (reason == "OOMKilled") return {Cause::OutOfMemory, "killed for exceeding its memory limit (OOMKilled)"};
  const std::vector<LogLine> lines = readLines(lastBytes(log, kMaxLogBytes));
  Verdict verdict = judgeLog(lines);

  // A signal ended it, so a complaint in the log is one that it had outlived.
  const bool killed = exitCode == kKilled || exitCode == kTerminated;
  const bool crashedLater = exitCode == kSegmentationFault && verdict.line != nullptr &&
                            verdict.cause == Cause::Permanent && !verdict.line->is(Shape::Exception);
  if ((killed && verdict.recurs() && verdict.cause != Cause::OutOfMemory) || crashedLater) {
    verdict = {.line = &lines.back()};
  }
  // A warning would be taken for the reason.
  if (killed && verdict.cause == Cause::Unknown && verdict.line != nullptr && isHarmless(*verdict.line)) verdict = {};
  // A runtime that cannot start a container uses the shell's codes for its own troubles too.
  const bool started = reason != "StartError" && reason != "ContainerCannotRun";
  if (verdict.cause == Cause::Unknown && started) verdict.cause = causeOfExitCode(exitCode);

  const std::string exited = "exited with code " + std::to_string(exitCode);
  std::string message = verdict.line != nullptr ? printable(verdict.line->text, kMaxMessageBytes) : "";
  if (message.empty()) {
    message = exited;
  } else if (killed && verdict.cause == Cause::Unknown) {
    message = printable(exited + " after: " + message, kMaxMessageBytes);
  }
  return {.cause = verdict.cause,
          .message = std::move(message),
          .lostPeer = verdict.lostPeer(),
          .timedOut = verdict.lostPeer() && std::ranges::any_of(lines, tellsOfTimeout)};
}

bool endsInError(std::string_view log) {
  return endsInReport(log, [](const ErrorReport& report) {
    const Lines& frames = report.chain.back().frames;
    return report.kind == Kind::Abort || (report.kind == Kind::Exception && !frames.empty());
  });
}

bool endsInErrorOfAWorker(std::string_view log) {
  return endsInReport(log, [](const ErrorReport& report) {
    const auto isUsers = [](const LogLine* frame) {
      return !contains(frame->text, "/lib") && !contains(frame->text, "<frozen");
    };
    return report.kind == Kind::Background && std::ranges::any_of(report.chain.back().frames, isUsers) &&
           std::ranges::any_of(report.chain.front().frames,
                               [](const LogLine* frame) { return contains(frame->text, "in _bootstrap"); });
  });
}

}  // namespace trainingjob
