#include "controller/pod_groups.h"

#include "controller/deletion.h"

namespace trainingjob {

std::string podGroupsPath(const Job& job) {
  return fmt::format("/apis/{}/namespaces/{}/podgroups", podGroupApi(*job.status.records.attempt.pods.podGroup),
                     job.ns);
}

CreateError explainPodGroupRefusal(const Job& job, const kube::Response& refusal) {
  if (refusal.status != 404) return {refusal.message()};
  const Gang gang = *job.status.records.attempt.pods.podGroup;
  const std::string scheduler =
      gang == Gang::Kubernetes ? "Kubernetes 1.37 or later, with its gang scheduling on" : nameOf(gang);
  return {.message = fmt::format("The cluster has no PodGroups of {0}. Install {2}, or suspend the job and change "
                                 "spec.scheduling.gang from {1}",
                                 podGroupApi(gang), nameOf(gang), scheduler),
          .reason = "GangSchedulerMissing"};
}

void deletePodGroup(Context& context, const Job& job, std::function<void(bool)> done) {
  deleteIfOwned(context, job, podGroupsPath(job) + "/" + podGroupName(job),
                [&context, job, done = std::move(done)](const kube::Response& response) {
                  // A refusal must not keep the job from going on. The PodGroup then goes with the job.
                  if (response.status == 403) context.record(job, {true, "DeleteRefused", response.message()});
                  done(!response.transient() && response.status != 401);
                });
}

}  // namespace trainingjob
