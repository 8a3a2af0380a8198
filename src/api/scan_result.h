#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "api/divergence.h"
#include "api/status.h"

// What a supervisor has seen in the checkpoint directory.
namespace trainingjob {

inline constexpr std::size_t kMaxCheckpointPathBytes = 1024;
inline constexpr std::size_t kMaxSavesInAScan = 24;

// From worst to best.
enum class Integrity { Torn, Unknown, Whole };
template <>
inline constexpr auto kNames<Integrity> = std::array{"Torn", "Unknown", "Whole"};

struct SeenSave {
  FIELD(std::string, path);  // as its framework would load it
  FIELD(Step, step);
  FIELD(SaveStamp, stamp);
  FIELD(Integrity, integrity) = Integrity::Unknown;
  FIELD(std::string, flaw);          // what proves it torn, or else casts doubt on it
  FIELD(int, attempt) = 0;           // of this job that wrote it, or 0 if that is not known
  FIELD(bool, isByProduct) = false;  // it is saved work, such as the best model, but not what the script resumes from
};

// What the controller knows of a job's saves, and a scan cannot see.
struct SaveMemory {
  FIELD(std::vector<Checkpoint>, saves);     // that were judged whole, the job's checkpoint first
  FIELD(std::vector<Checkpoint>, reported);  // by the script
  FIELD(bool, writerFinished) = false;       // the last attempt's chief closed its files, and ended in good order
  FIELD(bool, isFirstScan) = false;          // so nobody has watched any of the saves being written
  FIELD(bool, resumesExisting) = false;
  FIELD(std::vector<Divergence>, divergences);

  // A scan examines these, whatever their names.
  std::vector<std::string> paths() const;
  bool operator==(const SaveMemory&) const = default;
};

struct ScanResult {
  FIELD(int, attempt) = 0;                // that it was taken for
  FIELD(std::vector<SeenSave>, saves);    // newest first: the newest few, and the remembered ones that are there
  FIELD(std::optional<Time>, lastWrite);  // of any save, by the storage's clock
  FIELD(std::string, otherFile);          // a file that is not taken for a save, if it may be newer or there is none
  FIELD(std::string, restored);           // says which save was put back from the kept copy, and why
  FIELD(bool, late) = false;              // the attempt may have saved by then
  FIELD(bool, afterFence) = false;        // the folder was fenced first, as the directive asked,
  FIELD(std::string, fenceError);         // unless this went wrong
  FIELD(std::string, bucketError);        // a directory that is a URI could not be read
};

nlohmann::json scanResultToJson(const ScanResult& scanResult);
// Empty when it is none. Its texts are printable and bounded, whatever the JSON holds.
std::optional<ScanResult> scanResultFromJson(const nlohmann::json& json);

bool isValidCheckpointPath(const std::string& path);

}  // namespace trainingjob
