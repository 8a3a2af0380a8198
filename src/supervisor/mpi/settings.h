#pragma once

#include "base/text.h"
#include "launch/mpi.h"
#include "supervisor/peers/key.h"

namespace trainingjob::mpi {

using peers::Channel;
using peers::Kind;

inline peers::Port jobPort() { return parseNumber<peers::Port>(variable(kMpiPortVariable)).value_or(0); }
// Some launchers have workers start each other, so every pod keeps the key.
inline std::string keyPath() { return std::string(kMpiFolder) + "/key"; }

}  // namespace trainingjob::mpi
