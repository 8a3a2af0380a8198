#include "controller/node_leases.h"

#include "api/timing.h"
#include "base/json.h"
#include "base/json_pruning.h"

namespace trainingjob {
namespace {

// A kubelet renews four times in this.
constexpr Seconds kUsualLeaseDuration = 40s;

}  // namespace

Json NodeLeases::parse(std::string_view text) const {
  return parseJson(withEmptyArrays(text, {"managedFields", "ownerReferences"}));
}

bool NodeLeases::hearsRenewals() const { return loop_.uptime() - heardAt_ < kUsualLeaseDuration / 4 + kTimeToAnswer; }

void NodeLeases::apply(const Json& object) {
  if (!hearsRenewals()) {
    for (auto& [node, lease] : leases_) lease.heardAt = loop_.uptime();
  }
  heardAt_ = loop_.uptime();
  const std::string& node = asText(child(object, "metadata", "name"));
  const std::string& renewTime = asText(child(object, "spec", "renewTime"));
  Lease& lease = leases_[node];
  if (lease.renewTime == renewTime && !renewTime.empty()) return;
  const Duration duration =
      std::max(kUsualLeaseDuration, Seconds(asInteger(child(object, "spec", "leaseDurationSeconds")).value_or(0)));
  // Two renewals are missing, and half of the time to a third has passed.
  if (std::exchange(lease, {renewTime, heardAt_, duration * 5 / 8}).hasLapsed) onChange_(node, false);
}

void NodeLeases::remove(const Json& object) { leases_.erase(asText(child(object, "metadata", "name"))); }

void NodeLeases::keepChecking() {
  for (auto& [node, lease] : leases_) {
    if (lease.hasLapsed || !hearsRenewals() || loop_.uptime() - lease.heardAt < lease.lapsesAfter) continue;
    lease.hasLapsed = true;
    onChange_(node, true);
  }
  loop_.after(kCheckInterval, [this] { keepChecking(); });
}

}  // namespace trainingjob
