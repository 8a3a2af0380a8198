#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "kube/connection.h"
#include "kube/transport.h"

namespace trainingjob::cli {

// HTTP for a command, which does one thing at a time. A process that has used it must end with _Exit(), since
// destructors could race with the HTTP library's thread.
class BlockingClient {
 public:
  // Also called once a second with no data. Returns whether to go on.
  using OnData = std::function<bool(std::string_view)>;

  explicit BlockingClient(kube::Connection connection);

  kube::Response send(const kube::Request& request) { return stream(request, nullptr); }
  kube::Response stream(const kube::Request& request, const OnData& onData);

 private:
  std::unique_ptr<kube::Transport> transport_;
};

}  // namespace trainingjob::cli
