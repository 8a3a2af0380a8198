#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/field.h"
#include "base/times.h"

namespace trainingjob {

using Step = std::optional<std::int64_t>;

// A SaveStamp tells one writing of a save from another.
struct SaveStamp {
  FIELD(Time, modified, "When it was written, by the storage's clock.");
  FIELD(std::int64_t, bytes, "Its size.") = 0;

  // The API server would refuse a status with a date that RFC 3339 cannot hold.
  bool isValid() const { return modified >= Time() && modified <= Time(Seconds(8'000'000'000)) && bytes >= 0; }
  bool operator==(const SaveStamp&) const = default;
};

struct Checkpoint {
  FIELD(std::string, path, "Its path or URI.");
  FIELD(Step, step, "The step that it holds.");
  FIELD(int, attempt, "The attempt that wrote it, or 0 if it was there before the job.") = 0;
  FIELD(Time, time, "When it was reported.");
  FIELD_AS("onDisk", std::optional<SaveStamp>, stamp, "What the chief's supervisor saw of it.");
  bool operator==(const Checkpoint&) const = default;
};

}  // namespace trainingjob
