#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trainingjob {

inline constexpr std::size_t kMaxReportBytes = std::size_t{64} * 1024;
inline constexpr std::size_t kMaxMetrics = 32;
inline constexpr std::size_t kMaxMetricNameBytes = 64;
inline constexpr std::size_t kMaxCheckpointPathBytes = 1024;

struct ReportedCheckpoint {
  std::string path;
  std::optional<std::int64_t> step;
};

struct Report {
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::map<std::string, double> metrics;
  std::optional<ReportedCheckpoint> checkpoint;
  // Keys that mean nothing here. They are no error, since a refused report could end a healthy script.
  std::vector<std::string> ignored;
};

// Its message names the key and what is wrong with it.
struct MalformedReport : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads JSON, and the bare NaN and Infinity that Python writes into it. Throws MalformedReport.
Report parseReport(std::string_view body);

}  // namespace trainingjob
