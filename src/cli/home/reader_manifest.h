#pragma once

#include "cli/home/home.h"

namespace trainingjob::cli {

// Marks the short-lived job in whose pod the plugin reads a home or opens a shell.
inline constexpr const char* kReaderLabel = "trainingjob.dev/reader";

// The labels and annotations that volumes and workload identity need. Others could put a pod in a queue, or behind a
// Service.
Json identityMarksOf(const Json& metadata);

// A ReadWriteOnce claim can be had only on the node that has it already.
void preferNodeOfJob(const std::string& jobName, Json& podSpec);

// A job, since a user need have no right to make pods, and does not know the operator's image. It has the chief's
// identity, and ends by itself once nothing is read in it. Pure.
Json readerManifest(const Home& home, const HomeFlags& flags);

}  // namespace trainingjob::cli
