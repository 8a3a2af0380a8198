#include "api/scan_result.h"

#include <algorithm>

#include "api/codec.h"
#include "base/text.h"

namespace trainingjob {

std::vector<std::string> SaveMemory::paths() const {
  std::vector<std::string> all;
  for (const auto* list : {&saves, &reported}) {
    for (const Checkpoint& known : *list) {
      if (std::ranges::find(all, known.path) == all.end()) all.push_back(known.path);
    }
  }
  return all;
}

Json scanResultToJson(const ScanResult& scanResult) { return codec::encode(scanResult); }

std::optional<ScanResult> scanResultFromJson(const Json& json) {
  constexpr std::size_t kMaxFlawBytes = 200;
  auto scanResult = codec::tryDecode<ScanResult>(json);
  if (!scanResult || scanResult->saves.size() > kMaxSavesInAScan) return std::nullopt;
  std::erase_if(scanResult->saves, [](const SeenSave& save) {
    return !isValidCheckpointPath(save.path) || save.step.value_or(0) < 0 || !save.stamp.isValid();
  });
  for (SeenSave& save : scanResult->saves) {
    save.flaw = printable(save.flaw, kMaxFlawBytes);
    if (save.attempt < 0 || save.attempt > scanResult->attempt) save.attempt = 0;
  }
  scanResult->fenceError = printable(scanResult->fenceError, kMaxFlawBytes);
  scanResult->bucketError = printable(scanResult->bucketError, 2 * kMaxFlawBytes);
  scanResult->otherFile = printable(scanResult->otherFile, kMaxCheckpointPathBytes);
  scanResult->restored = printable(scanResult->restored, kMaxCheckpointPathBytes + kMaxFlawBytes);
  if (scanResult->lastWrite && !SaveStamp{*scanResult->lastWrite}.isValid()) scanResult->lastWrite.reset();
  return scanResult;
}

bool isValidCheckpointPath(const std::string& path) {
  return !path.empty() && path == printable(path, kMaxCheckpointPathBytes);
}

}  // namespace trainingjob
