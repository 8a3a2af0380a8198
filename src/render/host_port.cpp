#include "render/host_port.h"

#include <algorithm>

#include "launch/frameworks/framework.h"

namespace trainingjob {
namespace {

// 0 for a replica that only connects. Any number of those can share a node.
int listeningPort(const Spec& spec, const PodIdentity& identity) {
  const bool listens = conventionsOf(spec.framework).allListen ? identity.replica.trains() : identity.mayBeChief();
  if (!listens) return 0;
  if (const int port = trainingPort(spec); port != 0) return port;
  // Which port a Generic script uses is not known. Any one keeps the chiefs of such groups apart.
  return spec.trainers() > 1 ? conventionsOf(Framework::PyTorch).port : 0;
}

bool declares(const Json& containers, int port) {
  return std::ranges::any_of(asArray(containers), [&](const Json& container) {
    return std::ranges::any_of(asArray(child(container, "ports")), [&](const Json& entry) {
      const std::string& protocol = asText(child(entry, "protocol"));
      return child(entry, "containerPort") == port && (protocol.empty() || protocol == "TCP");
    });
  });
}

}  // namespace

void reserveHostPort(const Spec& spec, const PodIdentity& identity, Json& podSpec) {
  const int port = listeningPort(spec, identity);
  // The API server makes each declared port of such a pod a host port, and refuses one that comes twice.
  if (child(podSpec, "hostNetwork") != true || port == 0 || declares(podSpec["containers"], port)) return;
  podSpec["containers"][0]["ports"].push_back({{"containerPort", port}, {"hostPort", port}});
}

}  // namespace trainingjob
