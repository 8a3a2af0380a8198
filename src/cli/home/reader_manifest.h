#pragma once

#include "cli/home/home.h"

namespace trainingjob::cli {

// Marks the short-lived job in whose pod the plugin reads a home.
inline constexpr const char* kReaderLabel = "trainingjob.dev/reader";

// A job, since a user need have no right to make pods, and does not know the operator's image. It has the chief's
// identity, and ends by itself once nothing is read in it. Pure.
Json readerManifest(const Home& home, const HomeFlags& flags);

}  // namespace trainingjob::cli
