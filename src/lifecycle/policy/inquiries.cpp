#include "lifecycle/policy/inquiries.h"

#include "lifecycle/observe/stillness.h"
#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/stuck_pods.h"

namespace trainingjob {

Inquiries inquiriesFor(const Situation& s, const Group& group) {
  Inquiries wanted;
  for (const auto& [id, pod] : s.seen.pods) {
    if (mayBeHidden(s, pod)) wanted.lookUp.push_back(id);
    if (awaitsConfirmation(s, pod)) wanted.confirmExit.push_back(id);
  }
  for (const auto& [id, pod] : s.seen.boardPods) {
    if (mayBeHidden(s, pod)) wanted.lookUp.push_back(id);
  }
  if (s.status.finished() || s.attempt.isIn<stage::Waiting>()) return wanted;
  for (const Member& member : group) {
    if (member.pod == nullptr && mayBeHidden(s, member)) wanted.lookUp.push_back(member.id);
  }
  if (s.attempt.isIn<stage::Provisioning, stage::Running>()) {
    wanted.readLog = logsToRead(s, group);
    wanted.readEvents = eventsToRead(s, group);
  }
  if (s.attempt.isIn<stage::Running>()) wanted.checkLog = logsToCheck(s, group);
  return wanted;
}

}  // namespace trainingjob
