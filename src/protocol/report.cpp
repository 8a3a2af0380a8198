#include "protocol/report.h"

#include <algorithm>
#include <cmath>

#include "api/codec.h"
#include "base/json.h"
#include "base/lenient_json.h"
#include "base/text.h"

namespace trainingjob {

template <>
struct codec::Fields<RankPace> {
  static void list(auto& value, auto&& field) {
    field("rank", value.rank);
    field("busyPercent", value.busyPercent);
  }
};

template <>
struct codec::Fields<GroupSigns> {
  static void list(auto& value, auto&& field) {
    field("processes", value.processes);
    field("link", value.link);
    field("atMeetingPort", value.atMeetingPort);
  }
};

namespace {

constexpr double kMaxStep = 0x1p53;
constexpr std::size_t kMaxIgnoredListed = 8;
constexpr Duration kLongestSpan = std::chrono::years(10);

std::optional<std::int64_t> stepIn(const Json& json, std::string_view key) {
  if (json.is_null()) return std::nullopt;
  const double step = json.is_number() ? json.get<double>() : -1;
  if (step < 0 || step > kMaxStep || step != std::floor(step)) {
    throw MalformedReport(std::string(key) + " must be a whole number from 0 to 2^53");
  }
  return static_cast<std::int64_t>(step);
}

void addMetric(std::string_view rawName, const Json& json, Report& report) {
  std::string name = printable(rawName, kMaxMetricNameBytes);
  if (name.empty()) throw MalformedReport("a metric needs a name");
  // JavaScript and several Python libraries write NaN as null.
  const auto value = json.is_null() ? std::nan("") : asNumber(json);
  if (!value) throw MalformedReport("metrics." + name + " must be a number");
  report.metrics[std::move(name)] = *value;
}

ReportedCheckpoint checkpointIn(const Json& json) {
  const std::string& path = asText(child(json, "path"));
  if (!isValidCheckpointPath(path)) {
    throw MalformedReport("checkpoint.path must be printable text of 1 to " + std::to_string(kMaxCheckpointPathBytes) +
                          " bytes");
  }
  return {path, stepIn(child(json, "step"), "checkpoint.step")};
}

std::optional<Duration> spanIn(const Json& json) {
  const auto milliseconds = asInteger(json);
  if (!milliseconds) return std::nullopt;
  return std::clamp<Duration>(Duration(*milliseconds), 0s, kLongestSpan);
}

std::optional<bool> flagIn(const Json& json) { return json.is_boolean() ? std::optional(json == true) : std::nullopt; }

std::vector<RankPace> pacesIn(const Json& json) {
  std::vector<RankPace> paces;
  for (const Json& item : asArray(json)) {
    const auto pace = codec::tryDecode<RankPace>(item);
    if (pace && pace->rank >= 0 && paces.size() < kMaxRanksOfAPod)
      paces.push_back({pace->rank, std::clamp(pace->busyPercent, 0, 100)});
  }
  return paces;
}

std::optional<Checkpoint> goodSaveIn(const Json& json) {
  const auto save = codec::tryDecode<Checkpoint>(json);
  if (!save || !isValidCheckpointPath(save->path) || !save->stamp || !save->stamp->isValid()) return std::nullopt;
  return Checkpoint{save->path, save->step, save->attempt, save->stamp->modified, save->stamp};
}

MirrorVitals mirrorIn(const Json& json) {
  MirrorVitals mirror = codec::tryDecode<MirrorVitals>(json).value_or(MirrorVitals());
  const auto& written = mirror.written;
  if (written && (!isValidCheckpointPath(written->path) || !SaveStamp{written->time}.isValid())) mirror.written.reset();
  if (written) mirror.written->stamp.reset();
  if (!isValidCheckpointPath(mirror.round.save)) mirror.round.save.clear();
  mirror.bytesBehind = std::clamp<std::int64_t>(mirror.bytesBehind, 0, std::int64_t{1} << 48);
  if (mirror.sinceHeld) mirror.sinceHeld = std::clamp<Seconds>(*mirror.sinceHeld, 0s, std::chrono::years(1));
  mirror.trouble = printable(mirror.trouble, kMaxMessageBytes);
  mirror.diskWarning = printable(mirror.diskWarning, kMaxMessageBytes);
  return mirror;
}

Vitals vitalsIn(const Json& json) {
  return {.still = spanIn(child(json, "stillMs")),
          .silent = spanIn(child(json, "silentMs")).value_or(0s),
          .idle = spanIn(child(json, "idleMs")).value_or(0s),
          .cpuCores = asNumber(child(json, "cpuCores")).value_or(0),
          .stoppedProcess = child(json, "stoppedProcess") == true,
          .sharedMemory = {asInteger(child(json, "sharedMemoryUsed")).value_or(0),
                           asInteger(child(json, "sharedMemorySize")).value_or(0)},
          .lastError = printable(asText(child(json, "lastError")), kMaxErrorBytes),
          .group = codec::tryDecode<GroupSigns>(child(json, "group")),
          .savesBeforeStop = child(json, "savesBeforeStop") == true,
          .saving = flagIn(child(json, "saving")),
          .blocked = spanIn(child(json, "blockedMs")).value_or(0s),
          .longestBlocked = spanIn(child(json, "longestBlockedMs")).value_or(0s),
          .allRanksWait = child(json, "allRanksWait") == true,
          .awaitsGpu = child(json, "awaitsGpu") == true,
          .paces = pacesIn(child(json, "paces")),
          .handlesSaveSignal = child(json, "handlesSaveSignal") == true,
          .savesOnRequest = child(json, "savesOnRequest") == true,
          .saveStep = fromName<SaveStep>(asText(child(json, "saveStep"))),
          .savePause = spanIn(child(json, "savePauseMs")),
          .hookIsLost = child(json, "hookIsLost") == true,
          .leftRank = asInteger(child(json, "leftRank")),
          .sinceFinite = spanIn(child(json, "sinceFiniteMs")),
          .divergence = codec::tryDecode<Divergence>(child(json, "divergence")),
          .goodSave = goodSaveIn(child(json, "goodSave")),
          .trail = codec::tryDecode<StepTrail>(child(json, "trail")).value_or(StepTrail()),
          .unsaved = codec::tryDecode<UnsavedSteps>(child(json, "unsaved")),
          .mirror = mirrorIn(child(json, "mirror")),
          .frozen = spanIn(child(json, "frozenMs")).value_or(0s)};
}

Json toJson(const Vitals& vitals) {
  Json json{{"silentMs", vitals.silent.count()},
            {"idleMs", vitals.idle.count()},
            {"cpuCores", vitals.cpuCores},
            {"stoppedProcess", vitals.stoppedProcess},
            {"sharedMemoryUsed", vitals.sharedMemory.used},
            {"sharedMemorySize", vitals.sharedMemory.size},
            {"lastError", vitals.lastError}};
  if (vitals.still) json["stillMs"] = vitals.still->count();
  if (vitals.group) json["group"] = codec::encode(*vitals.group);
  if (vitals.savesBeforeStop) json["savesBeforeStop"] = true;
  if (vitals.saving) json["saving"] = *vitals.saving;
  json["blockedMs"] = vitals.blocked.count();
  if (vitals.longestBlocked > 0s) json["longestBlockedMs"] = vitals.longestBlocked.count();
  if (vitals.allRanksWait) json["allRanksWait"] = true;
  if (vitals.awaitsGpu) json["awaitsGpu"] = true;
  if (!vitals.paces.empty()) json["paces"] = codec::encode(vitals.paces);
  if (vitals.handlesSaveSignal) json["handlesSaveSignal"] = true;
  if (vitals.savesOnRequest) json["savesOnRequest"] = true;
  if (vitals.saveStep) json["saveStep"] = nameOf(*vitals.saveStep);
  if (vitals.savePause) json["savePauseMs"] = vitals.savePause->count();
  if (vitals.hookIsLost) json["hookIsLost"] = true;
  if (vitals.leftRank) json["leftRank"] = *vitals.leftRank;
  if (vitals.sinceFinite) json["sinceFiniteMs"] = vitals.sinceFinite->count();
  if (vitals.divergence) json["divergence"] = codec::encode(*vitals.divergence);
  if (vitals.goodSave) json["goodSave"] = codec::encode(*vitals.goodSave);
  if (vitals.trail.first) json["trail"] = codec::encode(vitals.trail);
  if (vitals.unsaved) json["unsaved"] = codec::encode(*vitals.unsaved);
  if (vitals.mirror != MirrorVitals()) json["mirror"] = codec::encode(vitals.mirror);
  if (vitals.frozen > 0s) json["frozenMs"] = vitals.frozen.count();
  return json;
}

// Its values are strings, and need not be numbers.
void readTrainerStatus(const Json& status, Report& report) {
  if (!status.is_object()) throw MalformedReport("trainerStatus must be an object");
  for (const Json& metric : asArray(child(status, "metrics"))) {
    const std::string& name = asText(child(metric, "name"));
    const auto value = asNumber(child(metric, "value"));
    if (!value) continue;
    if (name == "current_step") {
      report.step = stepIn(*value, name);
    } else if (name == "total_steps") {
      report.totalSteps = stepIn(*value, name);
    } else {
      addMetric(name, *value, report);
    }
  }
  report.repeatsMetrics = true;
  report.complete = child(status, "progressPercentage") == 100;
}

}  // namespace

Report parseReport(std::string_view body) {
  const Json json = parseLenientJson(body);
  if (!json.is_object()) throw MalformedReport("the body must be a JSON object");
  Report report;
  for (const auto& [key, value] : asObject(json)) {
    if (value.is_null()) continue;
    if (key == "step") {
      report.step = stepIn(value, key);
    } else if (key == "totalSteps") {
      report.totalSteps = stepIn(value, key);
    } else if (key == "metrics") {
      if (!value.is_object()) throw MalformedReport("metrics must be an object of names and numbers");
      for (const auto& [name, number] : asObject(value)) addMetric(name, number, report);
    } else if (key == "checkpoint") {
      report.checkpoint = checkpointIn(value);
    } else if (key == "supervisor") {
      report.vitals = vitalsIn(value);
      report.process = processFromJson(child(value, "process"));
      report.stacks = stacksFromJson(child(value, "stacks"));
      report.scanResult = scanResultFromJson(child(value, "scan"));
      report.scanAdvances = child(value, "scanAdvances") == true;
      report.writerFinished = child(value, "writerFinished") == true;
      report.storageTrouble = printable(asText(child(value, "storageTrouble")), kMaxMessageBytes);
    } else if (key == "trainerStatus") {
      readTrainerStatus(value, report);
    } else if (report.ignored.size() < kMaxIgnoredListed) {
      report.ignored.push_back(printable(key, kMaxMetricNameBytes));
    }
  }
  const auto stamp = codec::tryDecode<SaveStamp>(child(json, "supervisor", "checkpointOnDisk"));
  if (report.checkpoint && stamp && stamp->isValid()) report.checkpoint->stamp = stamp;
  return report;
}

std::string formatReport(const Report& report) {
  Json json = Json::object();
  if (report.step) json["step"] = *report.step;
  if (report.totalSteps) json["totalSteps"] = *report.totalSteps;
  for (const auto& [name, value] : report.metrics) {
    json["metrics"][name] = std::isfinite(value) ? Json(value) : Json(std::to_string(value));
  }
  if (report.checkpoint) json["checkpoint"]["path"] = report.checkpoint->path;
  if (report.checkpoint && report.checkpoint->step) json["checkpoint"]["step"] = *report.checkpoint->step;
  if (report.vitals) json["supervisor"] = toJson(*report.vitals);
  if (report.process) json["supervisor"]["process"] = processToJson(*report.process);
  if (report.stacks) json["supervisor"]["stacks"] = stacksToJson(*report.stacks);
  if (report.scanResult) json["supervisor"]["scan"] = scanResultToJson(*report.scanResult);
  if (report.scanAdvances) json["supervisor"]["scanAdvances"] = true;
  if (report.writerFinished) json["supervisor"]["writerFinished"] = true;
  if (!report.storageTrouble.empty()) json["supervisor"]["storageTrouble"] = report.storageTrouble;
  if (report.checkpoint && report.checkpoint->stamp)
    json["supervisor"]["checkpointOnDisk"] = codec::encode(*report.checkpoint->stamp);
  return dumpJson(json);
}

std::string formatAnswer(const ReportAnswer& answer) {
  Json json = Json::object();
  if (!answer.ignored.empty()) json["ignored"] = answer.ignored;
  if (answer.followed) json["followed"] = true;
  if (answer.sinceStep) json["sinceStepMs"] = answer.sinceStep->count();
  if (answer.sinceFinite) json["sinceFiniteMs"] = answer.sinceFinite->count();
  if (answer.othersSave) json["othersSave"] = true;
  if (answer.directive) json["directive"] = directiveToJson(*answer.directive);
  if (answer.stacksAskedAt) json["stacksAskedAt"] = formatTime(*answer.stacksAskedAt);
  if (answer.stacksAreRoutine) json["stacksAreRoutine"] = true;
  return dumpJson(json) + "\n";
}

ReportAnswer parseAnswer(std::string_view body) {
  const Json json = parseJson(body);
  return {.followed = child(json, "followed") == true,
          .sinceStep = spanIn(child(json, "sinceStepMs")),
          .sinceFinite = spanIn(child(json, "sinceFiniteMs")),
          .othersSave = child(json, "othersSave") == true,
          .directive = directiveFromJson(child(json, "directive")),
          .stacksAskedAt = asTime(child(json, "stacksAskedAt")),
          .stacksAreRoutine = child(json, "stacksAreRoutine") == true};
}

}  // namespace trainingjob
