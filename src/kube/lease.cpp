#include "kube/lease.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "base/json.h"

namespace trainingjob::kube {
namespace {

constexpr const char* kAddressAnnotation = "trainingjob.dev/address";
constexpr Seconds kRequestTimeout{4};

std::string collectionPath(const std::string& ns) {
  return fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", ns);
}

}  // namespace

LeaderElection::LeaderElection(Loop& loop, Transport& transport, Settings settings)
    : loop_(loop),
      transport_(transport),
      settings_(std::move(settings)),
      identity_(settings_.identity + "_" + settings_.nonce) {}

void LeaderElection::later(Duration delay, void (LeaderElection::*step)()) {
  loop_.after(delay, [this, step] {
    if (!resigned_) (this->*step)();
  });
}

void LeaderElection::poll() {
  transport_.send({.path = collectionPath(settings_.ns) + "/" + settings_.name, .silenceTimeout = kRequestTimeout},
                  [this](const Response& response) {
                    if (!resigned_) consider(response);
                  });
}

void LeaderElection::consider(const Response& response) {
  const bool missing = response.status == kNotFound;
  if (!response.ok() && !missing) {
    spdlog::warn("reading the lease: {}", response.message());
    return later(kPollInterval, &LeaderElection::poll);
  }
  const Json lease = parseJson(response.body);
  const std::string& holder = asText(child(lease, "spec", "holderIdentity"));
  const std::string& version = asText(child(lease, "metadata", "resourceVersion"));
  const bool firstScan = !informed();
  if (!missing && version != version_) changedAt_ = loop_.uptime();
  // A lease that was deleted under its leader is still that leader's, until it would have run out.
  if (missing && !leaderAddress_.empty() && loop_.uptime() - changedAt_ < kLeaseTime) {
    return later(kPollInterval, &LeaderElection::poll);
  }
  version_ = version;
  transitions_ = asInteger(child(lease, "spec", "leaseTransitions")).value_or(0);
  if (holder == identity_ || (missing && leading())) return claim();
  if (renewedAt_) {
    resigned_ = true;
    return settings_.onDeposed();
  }
  if (holder.empty() || (firstScan && holder.starts_with(settings_.identity + "_")) ||
      loop_.uptime() - changedAt_ >= kLeaseTime) {
    ++transitions_;
    acquiredAt_ = loop_.now();
    return claim();
  }
  leaderAddress_ = asText(child(lease, "metadata", "annotations", kAddressAnnotation));
  later(kPollInterval, &LeaderElection::poll);
}

void LeaderElection::claim() {
  transport_.send(write(identity_), [this, sentAt = loop_.uptime()](const Response& response) {
    if (!response.ok()) {
      if (response.status != kConflict) spdlog::warn("writing the lease: {}", response.message());
      return later(kPollInterval, &LeaderElection::poll);
    }
    version_ = asText(child(parseJson(response.body), "metadata", "resourceVersion"));
    leaderAddress_.clear();
    later(kRenewInterval, &LeaderElection::claim);
    if (!std::exchange(renewedAt_, sentAt) && !resigned_) settings_.onElected();
  });
}

Request LeaderElection::write(const std::string& holder) const {
  const Json lease{{"apiVersion", "coordination.k8s.io/v1"},
                   {"kind", "Lease"},
                   {"metadata",
                    {{"name", settings_.name},
                     {"resourceVersion", version_},
                     {"annotations", {{kAddressAnnotation, settings_.address}}}}},
                   {"spec",
                    {{"holderIdentity", holder},
                     {"leaseDurationSeconds", kLeaseTime.count()},
                     {"leaseTransitions", transitions_},
                     {"acquireTime", formatMicroTime(acquiredAt_)},
                     {"renewTime", formatMicroTime(loop_.now())}}}};
  return {.method = version_.empty() ? "POST" : "PUT",
          .path = collectionPath(settings_.ns) + (version_.empty() ? "" : "/" + settings_.name),
          .body = dumpJson(lease),
          .silenceTimeout = kRequestTimeout};
}

void LeaderElection::resign(const std::function<void()>& done) {
  const bool held = leading();
  resigned_ = true;
  if (!held) return done();
  transport_.send(write(""), [this, done, sent = version_](const Response& response) {
    // A renewal was in flight, and got there first.
    if (response.status == kConflict && version_ != sent)
      return transport_.send(write(""), [done](const Response&) { done(); });
    done();
  });
}

}  // namespace trainingjob::kube
