#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "supervisor/process_tree.h"

namespace trainingjob {

// Counts the traffic of some processes' own TCP sockets. With hostNetwork, an interface's counters are the node's.
class SocketTraffic {
 public:
  // What the sockets that are open now have sent and received since the last call. Empty if the kernel does not say.
  std::optional<std::int64_t> newBytesOf(const std::vector<ProcessInfo>& processes);

 private:
  std::map<std::uint64_t, std::int64_t> bytesByInode_;
};

}  // namespace trainingjob
