#pragma once

#include "lifecycle/policy/verdict.h"

// Before an attempt's commands start, the chief's supervisor scans the checkpoint directory. These policies deal
// with a scan that cannot be taken, or does not come.
namespace trainingjob {

// Whether the folder is new to the job, and its spec says what to do about saves that are there.
bool firstScanDecides(const Situation& s);
// Whether the chief's pod has turned out to have neither a supervisor nor a guard to take that scan.
bool nothingCanScan(const Situation& s, const Group& group);
verdict::FailJob failureForWantOfAScan(const Spec& spec);

// Fails a job that needs the supervisor, once its entrypoint has turned out to run without.
std::optional<Verdict> missingSupervisor(const Situation& s, const Group& group);

// Fails the job if a bare pod has found saves that are not the job's, or the scan that its spec asks for is impossible.
std::optional<Verdict> existingSaves(const Situation& s, const Group& group);

// Stops the attempt if the scan does not come, or came too late for its bare pods.
std::optional<Verdict> awaitedScan(const Situation& s, const Group& group);

}  // namespace trainingjob
