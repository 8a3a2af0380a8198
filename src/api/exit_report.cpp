#include "api/exit_report.h"

#include <cmath>
#include <ranges>

#include "api/codec.h"
#include "base/lenient_json.h"
#include "base/text.h"

namespace trainingjob {
namespace {

constexpr std::string_view kMark = "trainingjob-supervisor: {";
constexpr std::string_view kAttemptMark = "trainingjob-supervisor: starting attempt ";
constexpr std::size_t kMaxOwnBytes = 1024;
constexpr std::size_t kMaxSavesBytes = 1200;
// Saves leave this much for the error, so that a failure always has some words.
constexpr std::size_t kLeastErrorBytes = 120;

std::size_t roomLeft(std::size_t room, std::size_t used) { return room - std::min(room, used); }

// Older saves are left out until it fits, or only one is left.
Json encodeSaves(const UnreportedSaves& saves, std::size_t room) {
  Json json = Json::object();
  if (saves.writerFinished) json["writerFinished"] = true;
  if (saves.checkpoint) json["checkpoint"] = codec::encode(*saves.checkpoint);
  if (!saves.scanResult || saves.checkpoint) return json;
  for (ScanResult scanResult = *saves.scanResult;; scanResult.saves.pop_back()) {
    json["scan"] = scanResultToJson(scanResult);
    if (scanResult.saves.size() <= 1 || dumpJson(json).size() <= std::min(room, kMaxSavesBytes)) return json;
  }
}

std::string lineOf(const Json& evidence) { return std::string(kMark) + dumpJson(evidence).substr(1) + '\n'; }

std::string evidenceLine(const ExitReport& words, std::size_t room) {
  Json verdict{{"toldToStop", words.toldToStop}};
  if (!words.interruptedBy.empty()) verdict["interruptedBy"] = words.interruptedBy;
  if (words.isOfSetup) verdict["setup"] = true;
  if (!words.culpritHost.empty()) verdict["culprit"] = words.culpritHost;
  if (const auto& run = words.run)
    verdict["run"] = {{"attempt", run->attempt}, {"endedAt", formatTime(run->endedAt)}, {"oomKilled", run->oomKilled}};
  if (words.diagnosis) {
    verdict["cause"] = nameOf(words.diagnosis->cause);
    verdict["lostPeer"] = words.diagnosis->lostPeer;
    if (words.diagnosis->timedOut) verdict["timedOut"] = true;
  }
  if (words.divergence) verdict["divergence"] = codec::encode<codec::Zeros::LeftOut>(*words.divergence);
  Json evidence = verdict;
  evidence.update({{"sharedMemoryUsed", words.sharedMemory.used},
                   {"sharedMemorySize", words.sharedMemory.size},
                   {"cpuCores", std::round(words.cpuCores * 100) / 100}});
  if (!words.place.empty()) evidence["place"] = words.place;
  std::string withoutSaves = lineOf(evidence);
  if (withoutSaves.size() > room) return lineOf(verdict);
  if (!words.unreported) return withoutSaves;
  evidence["saves"] = encodeSaves(*words.unreported, roomLeft(room, withoutSaves.size() + std::size(R"("saves":,)")));
  const std::string whole = lineOf(evidence);
  return whole.size() <= room ? whole : withoutSaves;
}

// They go into the line of JSON at the message's end, and only where all else has left room.
std::string withLastLines(std::string message, std::string_view lines, std::size_t room) {
  for (; !lines.empty(); lines.remove_prefix(std::min(lines.find('\n'), lines.size() - 1) + 1)) {
    const std::string field = R"(,"lastLines":)" + dumpJson(lines);
    if (message.size() + field.size() <= room) return message.insert(message.rfind('}'), field);
  }
  return message;
}

std::shared_ptr<const UnreportedSaves> decodeSaves(const Json& json) {
  if (!json.is_object()) return nullptr;
  auto saved = codec::tryDecode<Checkpoint>(child(json, "checkpoint"));
  if (saved &&
      !(isValidCheckpointPath(saved->path) && saved->step.value_or(0) >= 0 && saved->stamp && saved->stamp->isValid()))
    saved.reset();
  return std::make_shared<const UnreportedSaves>(UnreportedSaves{
      scanResultFromJson(child(json, "scan")), std::move(saved), child(json, "writerFinished") == true});
}

}  // namespace

std::string formatTerminationMessage(const std::string& ownMessage, const ExitReport& words, std::size_t room) {
  constexpr std::size_t kShortestLine = 8;
  room = std::min(room, kMaxTerminationBytes);
  // It is built from the end, which matters most.
  std::string message = evidenceLine(words, roomLeft(room, words.diagnosis ? kLeastErrorBytes : 0));
  const auto nextLineRoom = [&] { return roomLeft(room, message.size() + 1); };
  if (nextLineRoom() < kShortestLine) return message;
  if (words.diagnosis) message = printable(words.diagnosis->message, nextLineRoom()) + '\n' + message;
  const std::string own(trim(std::string_view(ownMessage).substr(0, std::min(kMaxOwnBytes, nextLineRoom()))));
  if (!own.empty()) message = own + '\n' + message;
  return withLastLines(std::move(message), words.lastLines, room);
}

std::optional<ExitReport> takeExitReport(std::string& message) {
  const std::size_t start = message.rfind(kMark);
  if (start == std::string::npos) return std::nullopt;
  const Json evidence = parseJson(std::string_view(message).substr(start + kMark.size() - 1));
  if (!evidence.is_object()) return std::nullopt;
  ExitReport words{.toldToStop = child(evidence, "toldToStop") == true,
                   .sharedMemory = {asInteger(child(evidence, "sharedMemoryUsed")).value_or(0),
                                    asInteger(child(evidence, "sharedMemorySize")).value_or(0)},
                   .cpuCores = asNumber(child(evidence, "cpuCores")).value_or(0),
                   .interruptedBy = printable(asText(child(evidence, "interruptedBy")), 16)};
  words.unreported = decodeSaves(child(evidence, "saves"));
  words.isOfSetup = child(evidence, "setup") == true;
  words.culpritHost = printable(asText(child(evidence, "culprit")), 64);
  words.place = printable(asText(child(evidence, "place")), 160);
  words.divergence = codec::tryDecode<Divergence>(child(evidence, "divergence"));
  words.lastLines = lastLinesOf(asText(child(evidence, "lastLines")));
  const Json& run = child(evidence, "run");
  if (const auto endedAt = asTime(child(run, "endedAt"))) {
    words.run = {static_cast<int>(asInteger(child(run, "attempt")).value_or(0)), *endedAt,
                 child(run, "oomKilled") == true};
  }
  message = trim(std::string_view(message).substr(0, start));
  if (const std::string& name = asText(child(evidence, "cause")); !name.empty()) {
    Cause cause = fromName<Cause>(name).value_or(Cause::Unknown);
    // Only the controller can say these. A program that claimed a preemption would restart for ever.
    if (cause == Cause::Preempted || cause == Cause::Diverged) cause = Cause::Unknown;
    const std::size_t line = message.rfind('\n') + 1;
    words.diagnosis = {cause, printable(message.substr(line), kMaxMessageBytes), child(evidence, "lostPeer") == true};
    words.diagnosis->timedOut = child(evidence, "timedOut") == true;
    message.erase(line);
  }
  return words;
}

std::string attemptMark(int attempt) { return std::string(kAttemptMark) + std::to_string(attempt) + " in place\n"; }

std::optional<int> attemptMarkedBy(std::string_view line) {
  // A script's unfinished line can come before it.
  const std::size_t mark = line.find(kAttemptMark);
  if (mark == std::string_view::npos) return std::nullopt;
  line.remove_prefix(mark + kAttemptMark.size());
  return parseNumber<int>(line.substr(0, line.find(' ')));
}

std::string lastLinesOf(std::string_view output) {
  constexpr std::size_t kLongestLine = 200;
  constexpr int kMostLines = 15;
  const auto lines = split(lastBytes(output, 16 * kMaxMessageBytes), '\n');
  std::string kept;
  for (const std::string_view line : lines | std::views::reverse) {
    const std::string shown = printable(lastDrawingOf(line), kLongestLine);
    if (kept.size() + shown.size() >= kMaxMessageBytes || std::ranges::count(kept, '\n') == kMostLines) break;
    if (!shown.empty()) kept.insert(0, shown + '\n');
  }
  return kept;
}

std::string_view sinceLastAttemptMark(std::string_view log) {
  const std::size_t mark = log.rfind(kAttemptMark);
  return mark == std::string_view::npos ? log : log.substr(std::min(log.find('\n', mark), log.size() - 1) + 1);
}

}  // namespace trainingjob
