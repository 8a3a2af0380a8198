#pragma once

#include "api/enum_names.h"

namespace trainingjob {

// The scheduler that places an attempt's pods all together or not at all.
enum class Gang { None, Volcano, Coscheduling, Kubernetes };
template <>
inline constexpr auto kNames<Gang> = std::array{"None", "Volcano", "Coscheduling", "Kubernetes"};

// The group and version of its PodGroup.
inline const char* podGroupApi(Gang gang) {
  if (gang == Gang::Kubernetes) return "scheduling.k8s.io/v1beta1";
  return gang == Gang::Volcano ? "scheduling.volcano.sh/v1beta1" : "scheduling.x-k8s.io/v1alpha1";
}

}  // namespace trainingjob
