#include "render/notifier.h"

#include "render/operator_container.h"
#include "render/pod_parts.h"

namespace trainingjob {

Json notifierPodOf(const Job& job, const SupervisorImage& image) {
  constexpr const char* kSecretFolder = "/webhook";
  if (image.name.empty()) throw InvalidTemplate("spec.notify needs the controller's --supervisor-image");
  Json spec{{"restartPolicy", "Never"}, {"automountServiceAccountToken", false}, {"terminationGracePeriodSeconds", 1}};
  // On a cluster whose nodes are all tainted, it can then run wherever the chief can.
  const Json chief = job.templateOf(job.spec.chief().role);
  for (const char* key : {"tolerations", "imagePullSecrets"}) {
    if (const Json& value = child(chief, "spec", key); !value.is_null()) spec[key] = value;
  }
  Json container = operatorContainer("notifier", {}, image, spec);
  container["command"] = {"/usr/local/bin/trainingjob-notifier", kSecretFolder,
                          literal(job.status.records.notices.waiting.at(0))};
  container["resources"] = smallResources();
  spec["containers"].push_back(std::move(container));
  // Optional, so that a missing Secret is reported at once.
  mount(spec, "webhook", {{"secret", {{"secretName", job.spec.notify.secretName}, {"optional", true}}}},
        {{"mountPath", kSecretFolder}, {"readOnly", true}});
  // A mesh's sidecar would keep it from ending.
  return {{"metadata", {{"labels", {{"sidecar.istio.io/inject", "false"}}}}}, {"spec", std::move(spec)}};
}

}  // namespace trainingjob
