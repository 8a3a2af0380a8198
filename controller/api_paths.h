#pragma once

#include <fmt/core.h>

#include "api/job.h"

namespace trainingjob {

inline std::string corePath(const Job& job, std::string_view resource) {
  return fmt::format("/api/v1/namespaces/{}/{}", job.ns, resource);
}

inline std::string jobPath(const Job& job) {
  return fmt::format("/apis/{}/namespaces/{}/trainingjobs/{}", kApiVersion, job.ns, job.name);
}

}  // namespace trainingjob
