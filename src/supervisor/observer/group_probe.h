#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "protocol/report.h"
#include "supervisor/process_tree.h"

namespace trainingjob {

// Where a replica meets the others of its framework's group.
struct MeetingPlace {
  std::string chiefHost;
  int port = 0;
};

// Finds out from outside whether the command has joined its group, and with how many processes.
class GroupProbe {
 public:
  explicit GroupProbe(MeetingPlace place) : place_(std::move(place)) {}

  // All but `atMeetingPort` only ever grow, so a command that is ending does not seem to have left.
  GroupSigns measure(const std::vector<ProcessInfo>& processes);

 private:
  MeetingPlace place_;
  std::optional<sockaddr_storage> chief_;
  GroupSigns signs_;
};

}  // namespace trainingjob
