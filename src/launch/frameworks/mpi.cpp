#include "launch/mpi.h"

#include <algorithm>
#include <ranges>

#include "launch/frameworks/framework.h"

namespace trainingjob {
namespace {

const Variables kLauncherSettings{
    {"TRAINING_MPI_HOSTFILE", kMpiHostfile},
    // Open MPI 4. Version 5 reads some of these, and has names of its own for the rest.
    {"OMPI_MCA_orte_default_hostfile", kMpiHostfile},
    {"OMPI_MCA_plm_rsh_agent", kMpiRemoteShell},
    {"OMPI_MCA_orte_keep_fqdn_hostnames", "true"},
    // So that the chief sees each rank start and end.
    {"OMPI_MCA_plm_rsh_no_tree_spawn", "true"},
    {"OMPI_MCA_orte_leave_session_attached", "true"},
    // Each pod on a node would bind its first rank to the same core, and a rank's data loaders need more than one.
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"PRTE_MCA_prte_default_hostfile", kMpiHostfile},
    {"PRTE_MCA_plm_ssh_agent", kMpiRemoteShell},
    {"PRTE_MCA_prte_keep_fqdn_hostnames", "true"},
    {"PRTE_MCA_plm_ssh_no_tree_spawn", "true"},
    {"PRTE_MCA_prte_leave_session_attached", "true"},
    // MPICH and Intel MPI.
    {"HYDRA_HOST_FILE", kHydraHostfile},
    {"HYDRA_LAUNCHER", "ssh"},
    {"HYDRA_LAUNCHER_EXEC", kMpiRemoteShell},
    {"I_MPI_HYDRA_HOST_FILE", kHydraHostfile},
    {"I_MPI_HYDRA_BOOTSTRAP", "ssh"},
    {"I_MPI_HYDRA_BOOTSTRAP_EXEC", kMpiRemoteShell},
    {"I_MPI_HYDRA_BRANCH_COUNT", "0"}};

}  // namespace

Variables mpiVariables(const Topology& topology) {
  const PodIdentity& identity = topology.identity;
  if (!topology.rank()) return {};
  int processes = 0;
  for (const auto& [role, slots] : identity.slots) processes += identity.replicasOf(role) * slots;
  Variables variables{{kMpiOwnHostVariable, topology.host(identity.replica)},
                      {kMpiPortVariable, std::to_string(identity.port)},
                      {"TRAINING_NUM_PROCESSES", std::to_string(processes)}};
  if (!identity.mayBeChief()) return variables;
  std::string hosts;
  for (const auto& [role, slots] : identity.slots) {
    for (int index = 0; slots > 0 && index < identity.replicasOf(role); ++index)
      hosts += (hosts.empty() ? "" : ",") + topology.host({role, index}) + ":" + std::to_string(slots);
  }
  variables.emplace_back(kMpiHostsVariable, hosts);
  // Intel MPI passes over the counts in a hostfile, and would start a rank for each core.
  const int mostSlots = std::ranges::max(identity.slots | std::views::values);
  variables.emplace_back("I_MPI_PERHOST", std::to_string(mostSlots));
  variables.insert(variables.end(), kLauncherSettings.begin(), kLauncherSettings.end());
  return variables;
}

}  // namespace trainingjob
