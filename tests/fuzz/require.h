#pragma once

#include <cstdlib>

namespace trainingjob {

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace trainingjob
