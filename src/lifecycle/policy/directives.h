#pragma once

#include "api/names.h"
#include "protocol/directive.h"

namespace trainingjob {

// What the stored status asks of a pod's supervisor, without the values of a run or a scan.
Directive directiveFor(const Job& job, const PodId& id);

// What every rank of the current attempt starts with.
RunValues runValuesOf(const Status& status);

}  // namespace trainingjob
