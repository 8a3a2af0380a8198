#pragma once

#include "api/scan_result.h"
#include "checkpoints/kept_copy.h"

namespace trainingjob::checkpoints {

struct ScanRequest {
  std::string directory;
  std::string jobUid;
  SaveMemory memory;
  std::size_t enoughWhole = 3;       // the newest, one to fall back to, and one to spare
  bool onlyLastAttempt = false;      // leaves out the saves that the journal lists
  const Journal* journal = nullptr;  // in place of the directory's own
};

struct Scan {
  ScanResult result;
  // The kept copy, if it is newer than every whole save and the script has torn or deleted its original.
  std::optional<KeptCopy> rescue;
  std::string rescueReason;
};

// Lists the newest saves in a directory, and has each judged. It only reads, and blocks for as long as the storage
// does.
Scan scanSaves(Storage& storage, const ScanRequest& request);

// The same, but puts the kept copy back where that is needed, if `mayWrite` allows it then. Where it cannot be put
// back, the scan offers the copy itself.
ScanResult scanAndRestore(Storage& storage, const ScanRequest& request, const std::function<bool()>& mayWrite);

// Joins the scans of the checkpoint directory and of the working folder. A job that saves in the first may well write
// an export into the second, so that counts only for a job that does not.
ScanResult joinScans(ScanResult directory, ScanResult workingFolder);

}  // namespace trainingjob::checkpoints
