#pragma once

#include "controller/context.h"

namespace trainingjob {

// The body of a DELETE that spares any later object of the same name.
std::string deleteOptions(const std::string& uid, std::optional<Seconds> grace = std::nullopt);

// For an object that is not watched. `done` gets the last answer.
void deleteIfOwned(Context& context, const Job& job, const std::string& path, const kube::Transport::Done& done);

}  // namespace trainingjob
