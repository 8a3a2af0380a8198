// A job's code lies in immutable ConfigMaps. Each job that uses them is an owner, so the cluster removes them with the
// last.
#pragma once

#include "api/job.h"
#include "cli/session.h"

namespace trainingjob::cli {

// Names packed code by its content.
CodeSpec codeSpecOf(const std::string& packed);

// A job asks for room by being created with these marks. The patch lifts them, once its code is stored.
void askRoomForCode(const std::string& packed, Json& manifest);
Json patchOnceCodeIsStored();

// Returns when the namespace has room for the job's code and for all other code that is on its way. Throws
// std::runtime_error if there is not enough, so that the jobs which asked earlier get it.
void awaitRoomForCode(Session& session, const Job& job, std::size_t bytes);

// Makes the job an owner of one part of its code, and stores that first if it is not there. `packed` is empty for code
// that must be there already.
void storeCodePart(Session& session, const Job& job, const std::string& packed, int part);

}  // namespace trainingjob::cli
