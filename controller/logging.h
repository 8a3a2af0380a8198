#pragma once

#include "controller/options.h"

namespace trainingjob {

void configureLogging(const Options& options);

}  // namespace trainingjob
