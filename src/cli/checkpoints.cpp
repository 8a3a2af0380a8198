#include "cli/checkpoints.h"

#include <filesystem>
#include <ostream>

#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "checkpoints/disk.h"
#include "checkpoints/scan.h"
#include "cli/table.h"

namespace trainingjob::cli {
namespace {

constexpr std::size_t kMostSavesShown = 10;

std::string stateOf(const SeenSave& save) {
  const std::string flaw = printable(save.flaw, kMaxMessageBytes);
  if (save.isByProduct) return "not for resuming";
  if (save.integrity == Integrity::Whole) return "whole";
  if (save.integrity == Integrity::Torn) return "torn: " + flaw;
  return flaw.empty() ? "unchecked" : "doubtful: " + flaw;
}

std::string outcomeOf(const SaveChoice& choice) {
  if (choice.newest) return "resume from " + choice.newest->path;
  return choice.loss.empty() ? "start from nothing" : "fail, since every save is torn";
}

void printSaves(const ScanResult& scanResult, const std::string& directory, std::ostream& out) {
  std::vector<Row> rows{{"SAVE", "STEP", "WRITTEN", "STATE"}};
  for (const SeenSave& save : scanResult.saves) {
    rows.push_back({save.path.substr(directory.size() + 1), save.step ? std::to_string(*save.step) : "",
                    formatTime(wholeSeconds(save.stamp.modified)), stateOf(save)});
  }
  printColumns(std::move(rows), out);
  out << '\n';
}

}  // namespace

void showCheckpoints(const std::string& folder, bool asJson, std::ostream& out) {
  const std::string directory = plainPath(std::filesystem::absolute(folder).lexically_normal().native());
  // Throws if it cannot be read, where a scan would find it empty.
  const std::filesystem::directory_iterator readable(directory + "/");
  const CheckpointSpec spec{.dir = directory, .existing = ExistingSaves::Resume};
  Status status{.records = {.saves = {.unused = true}}};
  checkpoints::Disk disk;
  const ScanResult scanResult =
      checkpoints::scanAndRestore(disk, {directory, "", memoryOf(spec, status), kMostSavesShown}, [] { return false; });
  if (const std::string error = disk.takeError(); !error.empty())
    throw std::runtime_error(printable(error, kMaxMessageBytes));
  status.records.saves.existingUntil = scanResult.lastWrite;
  const SaveChoice choice = chooseSave(scanResult, spec, status, Time::max());
  if (asJson) {
    Json answer{{"resumeFrom", choice.newest ? choice.newest->path : ""}, {"warnings", Json::array()}};
    answer["saves"] = asArray(child(scanResultToJson(scanResult), "saves"));
    for (const SaveWarning& warning : choice.warnings) answer["warnings"].push_back(warning.message);
    out << dumpJson(answer) << '\n';
    return;
  }
  if (!scanResult.saves.empty()) printSaves(scanResult, directory, out);
  for (const SaveWarning& warning : choice.warnings)
    out << "warning: " << printable(warning.message, 3 * kMaxMessageBytes) << '\n';
  out << "A job would " << outcomeOf(choice) << '\n';
}

}  // namespace trainingjob::cli
