#pragma once

#include <string>

#include "base/times.h"

// A bucket behind a mount shows what other nodes have written only once its cached listing has run out.
namespace trainingjob {

// `rclone mount` keeps a listing for five minutes, which is the longest of the usual mounts.
inline constexpr Duration kLongestCachedListing = 330s;

// Whether the save lies on such a mount, and does not show there. It blocks for as long as the storage does.
bool mayBeHiddenByCache(const std::string& save);

// Returns once the save shows, or no cache can explain that it does not. Says so in the log if it waits.
void awaitSaveInSight(const std::string& save);

}  // namespace trainingjob
