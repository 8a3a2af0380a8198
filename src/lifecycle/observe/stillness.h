#pragma once

#include "lifecycle/observe/group.h"

// For how long a running attempt is known to have stood still. A supervisor that is not heard from proves nothing,
// since it may only be cut off. Its pod's log tells that from a pod that is frozen whole.
namespace trainingjob {

// With the time to take the stacks and to stop, a restart comes within three minutes.
inline constexpr Duration kShortestQuickStall = 100s;

// A running replica that training needs.
struct Trainer {
  const Member* member;
  const Vitals* vitals;  // null unless its supervisor was heard from about as lately as the others
  Duration quietFor{};   // without vitals: for how long its log is known not to have changed
};

class Stillness {
 public:
  Stillness(const Situation& s, const Group& group);

  Time since() const { return since_; }
  bool lasts(Duration time) const { return length() >= time; }
  Duration length() const { return knownUntil_.value_or(now_) - since_; }
  // Whether every trainer has been silent, or idle, for that long.
  bool all(Duration Vitals::* state, Duration time) const;

  std::vector<Trainer> trainers;

 private:
  Time now_;
  Time since_;
  std::optional<Time> knownUntil_;  // empty when no trainer has a supervisor
};

bool hasQuickStalls(const Situation& s);

// The user's limit that applies now, if one is set. 0 waits for ever.
std::optional<Seconds> stallTimeoutOf(const Situation& s);

// The pods whose supervisors are silent, and whose logs are due to be read again.
std::vector<PodId> logsToCheck(const Situation& s, const Group& group);

}  // namespace trainingjob
