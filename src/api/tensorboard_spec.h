#pragma once

#include <nlohmann/json_fwd.hpp>

#include "api/spec.h"

namespace trainingjob {

// Reads spec.tensorboard, and finds the volume that holds its log directory. The rest of `spec` must have been read.
TensorBoardSpec readTensorBoard(const nlohmann::json& json, const Spec& spec);

}  // namespace trainingjob
