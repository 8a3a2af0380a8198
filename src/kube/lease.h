#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kube/loop.h"
#include "kube/transport.h"

namespace trainingjob::kube {

// Elects one leader through a Lease. No clock is compared with another machine's.
class LeaderElection {
 public:
  static constexpr Seconds kLeaseTime{15};  // unchanged for this long, a lease may be taken
  static constexpr Seconds kTrustTime{10};  // the leader relies on a renewal for this long
  static constexpr Seconds kRenewInterval{3};
  static constexpr Seconds kPollInterval{1};

  struct Settings {
    std::string ns;
    std::string name;
    // What no two live processes share, such as a host and port. A process takes over at once from a former
    // one in its own seat.
    std::string identity;
    std::string nonce;    // differs between processes
    std::string address;  // where followers reach the leader
    std::function<void()> onElected;
    // Another has held the lease since we did, so all that we remember may be stale.
    std::function<void()> onDeposed;
  };

  LeaderElection(Loop& loop, Transport& transport, Settings settings);

  void start() { poll(); }
  // Hands the lease back, so that a follower need not wait for it to run out.
  void resign(const std::function<void()>& done);

  bool leading() const { return !resigned_ && renewedAt_ && loop_.uptime() - *renewedAt_ < kTrustTime; }
  // Empty when there is no other leader.
  const std::string& leaderAddress() const { return leaderAddress_; }
  // Whether the lease has been read or written at all.
  bool informed() const { return !version_.empty(); }

 private:
  void poll();
  void consider(const Response& response);
  void claim();
  Request write(const std::string& holder) const;
  void later(Duration delay, void (LeaderElection::*step)());

  Loop& loop_;
  Transport& transport_;
  Settings settings_;
  std::string identity_;
  std::string version_;  // of the lease as last seen; empty when there is none
  Duration changedAt_{};
  std::int64_t transitions_ = 0;
  Time acquiredAt_;
  std::optional<Duration> renewedAt_;
  std::string leaderAddress_;
  bool resigned_ = false;
};

}  // namespace trainingjob::kube
