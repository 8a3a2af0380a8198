#pragma once

#include "api/scan_result.h"
#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

// Before an attempt's commands start, the chief's supervisor scans the checkpoint directory, and the controller
// chooses from what it saw. An attempt whose pods may not reach the controller does not wait for that.
namespace trainingjob {

// Returns the next attempt's run, as far as its checkpoint goes. Call it while the status is still the last attempt's.
Run prepareRun(Planning& p);

// Chooses the attempt's checkpoint. Only its first scan counts.
void takeScan(Planning& p, ScanResult scanResult);

// Lets the attempt start if its chief has turned out to be a bare pod, which takes no scan.
void goOnWithoutScan(Planning& p, const Group& group);

}  // namespace trainingjob
