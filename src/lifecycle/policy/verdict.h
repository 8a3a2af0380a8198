#pragma once

#include <variant>

#include "lifecycle/observe/group.h"

// What a policy can decide about an active attempt. stages/verdicts.cpp carries each out.
namespace trainingjob {
namespace verdict {

// Nothing else may happen to the attempt until more is known.
struct Undecided {};

struct FailJob {
  std::string reason;
  std::string message;
};

// The chief has finished.
struct Complete {
  Time chiefFinishTime;
};

// The attempt stops for a failure. Whether a restart follows is judged once all that it achieved is known.
struct Blame {
  Failure failure;
  std::vector<std::string> suspectNodes;
  bool peerLost = false;
  bool wasUndirected = false;
  bool needsFence = false;  // a pod vanished unseen, and may still run
  std::optional<StackRecord> stall;
  bool mayBeHealthy = false;  // the wait at that place might have ended, so the next one there is given longer
};

// Training goes on without a replica that keeps failing.
struct Abandon {
  Failure failure;
};

// The attempt stops, and the next starts at once. This and the following spend no limit.
struct StartAgain {
  StopReason reason;
  std::string warning;
  bool softensBans = false;
};

// The attempt stops, and the wait before the next grows with each try, up to `longestSpread`.
struct GiveNodesBack {
  std::string why;
  std::string suspectNode;
  bool excusesSlowPeer = false;
  Duration longestSpread = kLongestStart;
};

struct Resize {
  int workers = 0;
  std::string why;
  bool wasAsked = false;
  std::string suspectNode;
};

}  // namespace verdict

using Verdict = std::variant<verdict::Undecided, verdict::FailJob, verdict::Complete, verdict::Blame, verdict::Abandon,
                             verdict::StartAgain, verdict::GiveNodesBack, verdict::Resize>;

// A Policy looks at one thing that can happen to an attempt. It returns nothing if that has not happened.
using Policy = std::optional<Verdict> (*)(const Situation&, const Group&);

}  // namespace trainingjob
