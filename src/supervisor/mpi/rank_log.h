// A file in the chief's pod, which says where each rank ran and in what order they ended: lines TIME +RANK HOST and
// TIME -RANK HOST.
#pragma once

#include <string>

#include "api/exit_report.h"

namespace trainingjob::mpi {

std::string rankLogPath();
std::string readRankLog();
// `news` is "+RANK" or "-RANK".
void appendToRankLog(std::string_view news, const std::string& host);

// Sets the culprit of a launcher that has failed: the rank that its output names, or else the first that ended. Pure.
void nameCulprit(std::string_view output, std::string_view rankLog, Time endedAt, ExitReport& words);

}  // namespace trainingjob::mpi
