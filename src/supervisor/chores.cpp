#include "supervisor/chores.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "api/names.h"
#include "bundle/bundle.h"
#include "checkpoints/choice.h"
#include "checkpoints/disk.h"
#include "checkpoints/scan.h"
#include "logs/kept_logs.h"
#include "mirror/retrieval.h"
#include "protocol/entrypoint.h"
#include "supervisor/bucket/bucket.h"
#include "supervisor/hosts_file.h"
#include "supervisor/mirroring/results.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

bool succeeds(const auto& chore) {
  try {
    chore();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "trainingjob-supervisor: %s\n", error.what());
    return false;
  }
}

ScanResult scanWithoutWriting(const checkpoints::ScanRequest& request) {
  checkpoints::Disk disk;
  ScanResult scanResult = checkpoints::scanAndRestore(disk, request, [] { return false; });
  if (const std::string error = disk.takeError(); !error.empty()) throw std::runtime_error(error);
  return scanResult;
}

}  // namespace

bool installSelf(const std::filesystem::path& destination) {
  namespace fs = std::filesystem;
  copyHostsFileBeside(destination);
  return succeeds([&] {
    fs::copy_file("/proc/self/exe", destination, fs::copy_options::overwrite_existing);
    fs::copy_file(fs::path(ownProgram()).replace_filename(kEntrypointLibrary),
                  destination.parent_path() / kEntrypointLibrary, fs::copy_options::overwrite_existing);
  });
}

void makeFolder(const std::filesystem::path& folder) {
  const mode_t mask = umask(0);
  std::filesystem::path path;
  struct stat last{.st_mode = S_IRWXU};
  for (const auto& part : folder) {
    path /= part;
    if (stat(path.c_str(), &last) == 0) continue;
    if (mkdir(path.c_str(), (last.st_mode & ALLPERMS) | S_IRWXU) == 0 || errno == EEXIST) continue;
    std::fprintf(stderr, "trainingjob-supervisor: cannot make %s: %s\n", path.c_str(), std::strerror(errno));
    break;
  }
  umask(mask);
}

bool unpackCode(const std::filesystem::path& parts, const std::filesystem::path& destination) {
  return succeeds([&] {
    std::ostringstream packed;
    for (int part = 0; std::filesystem::exists(parts / std::to_string(part)); ++part)
      packed << std::ifstream(parts / std::to_string(part), std::ios::binary).rdbuf();
    bundle::writeOut(bundle::unpack(packed.view()), destination);
  });
}

bool printKeptLogs(const std::string& folder, std::span<const std::string_view, 4> query) {
  return succeeds([&] {
    logs::readKeptLogs(*storageAt(folder), folder,
                       {query[0] == "-" ? "" : std::string(query[0]), parseReplica(query[1]),
                        parseNumber<int>(query[2]), parseNumber<int>(query[3])},
                       [](const logs::LogLine& line) {
                         const std::string text = logs::formatLine(line) + '\n';
                         std::fwrite(text.data(), 1, text.size(), stdout);
                       });
  });
}

bool printFolder(const std::string& folder, bool onlyNewestSave) {
  return succeeds([&] { sendFolder(folder, onlyNewestSave); });
}

bool printResults() { return succeeds(sendResults); }

bool fetchSave(const std::string& uri, const std::string& folder) {
  checkpoints::Disk disk;
  return succeeds([&] { mirror::fetchEarlierSave(*storageAt(uri), uri, disk, folder); });
}

// Every rank asks by itself, so the answer depends on nothing but the folder, and that is left as it is.
bool printNewestSave(const std::string& folder) {
  return succeeds([&] {
    const ScanResult scanResult = scanWithoutWriting({.directory = folder, .enoughWhole = 1, .onlyLastAttempt = true});
    const auto isWhole = [](const SeenSave& save) { return save.integrity == Integrity::Whole && !save.isByProduct; };
    if (const auto newest = std::ranges::find_if(scanResult.saves, isWhole); newest != scanResult.saves.end())
      std::puts(newest->path.c_str());
  });
}

int refuseSavesFromBefore(const std::string& folder, Time start) {
  ScanResult scanResult;
  if (!succeeds([&] { scanResult = scanWithoutWriting({.directory = folder, .memory = {.isFirstScan = true}}); }))
    return 1;
  const std::string refusal = refusalOfExistingSaves(scanResult, start);
  if (refusal.empty()) return 0;
  std::puts(refusal.c_str());
  return kFoundExistingSaves;
}

void idleFor(unsigned seconds) {
  // Process 1 ignores a signal that has no handler.
  std::signal(SIGTERM, [](int) { _exit(0); });
  sleep(seconds);
}

}  // namespace trainingjob
