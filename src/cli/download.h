#pragma once

#include "cli/home/home.h"
#include "cli/session.h"

namespace trainingjob::cli {

struct DownloadOptions {
  std::string folder;
  bool onlyCheckpoint = false;
  HomeFlags home;
};

// Copies a job's folder, or its newest save, from its claim or its bucket into a local folder.
void download(const Target& target, const DownloadOptions& options);

}  // namespace trainingjob::cli
