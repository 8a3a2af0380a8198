#include "progress/report.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/lenient_json.h"
#include "base/text.h"

namespace trainingjob {
namespace {

constexpr double kMaxStep = 0x1p53;
constexpr std::size_t kMaxIgnoredListed = 8;

std::optional<std::int64_t> stepIn(const Json& json, std::string_view key) {
  if (json.is_null()) return std::nullopt;
  const double step = json.is_number() ? json.get<double>() : -1;
  if (step < 0 || step > kMaxStep || step != std::floor(step)) {
    throw MalformedReport(fmt::format("{} must be a whole number from 0 to 2^53", key));
  }
  return static_cast<std::int64_t>(step);
}

void addMetric(std::string_view rawName, const Json& json, Report& report) {
  std::string name = printable(rawName, kMaxMetricNameBytes);
  if (name.empty()) throw MalformedReport("a metric needs a name");
  // JavaScript and several Python libraries write NaN as null.
  const auto value = json.is_null() ? std::nan("") : asNumber(json);
  if (!value) throw MalformedReport(fmt::format("metrics.{} must be a number", name));
  report.metrics[std::move(name)] = *value;
}

ReportedCheckpoint checkpointIn(const Json& json) {
  const std::string& path = asText(child(json, "path"));
  if (path.empty() || path != printable(path, kMaxCheckpointPathBytes)) {
    throw MalformedReport(
        fmt::format("checkpoint.path must be printable text of 1 to {} bytes", kMaxCheckpointPathBytes));
  }
  return {path, stepIn(child(json, "step"), "checkpoint.step")};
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
    } else if (report.ignored.size() < kMaxIgnoredListed) {
      report.ignored.push_back(printable(key, kMaxMetricNameBytes));
    }
  }
  return report;
}

}  // namespace trainingjob
