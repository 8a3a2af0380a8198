#pragma once

#include "habits.h"

namespace trainingjob::simulation {

// What the user writes into one job. Each option that a user may leave out is left out in most seeds.
struct Options {
  Options() = default;
  Options(Universe& universe, const Habits& habits);

  std::string spec;  // its members, as JSON
  bool isQueued = false;
  bool isSynchronous = false;  // no rank can take a step without the others
  bool isQuick = false;
  bool limitsStalls = false;
  bool limitsLostNodes = false;
  bool isPatient = false;  // maxRestartsWithoutProgress is more than any seed can spend
  int workers = 0;
  int parameterServers = 0;
};

}  // namespace trainingjob::simulation
