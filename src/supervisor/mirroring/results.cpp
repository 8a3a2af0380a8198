#include "supervisor/mirroring/results.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "api/timing.h"
#include "base/paths.h"
#include "bundle/file_stream.h"
#include "checkpoints/disk.h"
#include "checkpoints/listing.h"
#include "mirror/retrieval.h"
#include "supervisor/bucket/bucket.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

// In the working folder. Its date says when the plugin was last at work.
constexpr const char* kListForPickUp = ".trainingjob-results";
constexpr Duration kLongestWaitForPlugin = 30s;

// `sources` are the paths of the files' bytes.
void stream(checkpoints::Storage& storage, const std::vector<bundle::StreamedFile>& files,
            const std::vector<std::string>& sources, const std::function<void()>& onPiece) {
  constexpr std::size_t kPieceBytes = 16 << 20;
  std::unique_ptr<checkpoints::InputFile> file;
  const auto readPiece = [&](std::size_t index, std::uint64_t offset) {
    if (offset == 0) file = storage.open(sources[index]);
    std::string piece = file->read(offset, kPieceBytes);
    if (const std::string error = storage.takeError(); !error.empty()) throw std::runtime_error(error);
    onPiece();
    return piece;
  };
  bundle::sendFiles(files, readPiece, [](std::string_view bytes) {
    if (!writeAll(STDOUT_FILENO, bytes)) throw std::runtime_error("the plugin has gone");
  });
}

}  // namespace

Results gatherResults(checkpoints::Storage& disk, const mirror::Layout& layout, Time since, ResultsBound bound) {
  const std::string& folder = *layout.workingFolder;
  const std::string leftOutPath = folder + "/trainingjob-left-out.txt";
  std::multimap<Time, Results::value_type, std::greater<>> made;
  for (const auto& entry : checkpoints::listFiles(disk, folder, layout.elsewhere)) {
    const std::string name = entry.first.substr(folder.size());
    const bool isCache = contains(name, "/.") || contains(name, "/__pycache__/");
    if (entry.second.changed >= since && !isCache && entry.first != leftOutPath)
      made.emplace(entry.second.modified, entry);
  }
  Results results;
  std::string leftOut;
  for (const auto& [date, entry] : made) {
    const auto& [path, status] = entry;
    const std::string name = path.substr(folder.size() + 1);
    if (results.size() < bound.files && status.size <= bound.bytes && mirror::isSafeName(name)) {
      bound.bytes -= status.size;
      results.insert(entry);
    } else {
      leftOut += std::to_string(status.size) + " " + printable(name, kMaxCheckpointPathBytes) + "\n";
    }
  }
  if (leftOut.empty()) return results;
  disk.remove(leftOutPath);
  disk.write(leftOutPath,
             "These files were not kept, for their size in bytes, their number or their names:\n" + leftOut);
  if (const auto status = disk.statusOf(leftOutPath)) results[leftOutPath] = *status;
  return results;
}

void awaitPickUp(const std::string& workingFolder, const Results& results, const std::function<void()>& onListed) {
  checkpoints::Disk disk;
  const std::string path = workingFolder + "/" + kListForPickUp;
  std::string names;
  for (const auto& [file, status] : results) names += file.substr(workingFolder.size() + 1) + "\n";
  if (results.empty() || !disk.write(path, names)) return;
  onListed();
  for (auto list = disk.statusOf(path); list && wallNow() < list->modified + kLongestWaitForPlugin;
       list = disk.statusOf(path))
    std::this_thread::sleep_for(kQuickCheckInterval / 2);
}

void sendResults() {
  checkpoints::Disk disk;
  std::ifstream list(kListForPickUp);
  if (!list) throw std::runtime_error("the chief has no files waiting");
  std::vector<bundle::StreamedFile> files;
  std::vector<std::string> sources;
  for (std::string name; std::getline(list, name);) {
    const auto status = disk.statusOf(name);
    if (status) files.push_back({sources.emplace_back(name), status->size, status->modified});
  }
  // The plugin hangs up once it has the last byte.
  for (const int signal : {SIGHUP, SIGPIPE, SIGTERM}) std::signal(signal, SIG_IGN);
  stream(disk, files, sources, [] { utimensat(AT_FDCWD, kListForPickUp, nullptr, 0); });
  unlink(kListForPickUp);
}

void sendFolder(const std::string& folder, bool onlyNewestSave) {
  const std::string home = plainPath(folder);
  const auto storage = storageAt(home);
  std::vector<bundle::StreamedFile> files;
  std::vector<std::string> sources;
  for (const auto& [name, file] : mirror::filesOfJob(*storage, home, onlyNewestSave)) {
    files.push_back({name, static_cast<std::uint64_t>(file.size), file.modified});
    sources.push_back(home + "/" + file.object);
  }
  if (files.empty())
    throw std::runtime_error(onlyNewestSave ? "the job's folder holds no save" : "the job's folder is empty");
  stream(*storage, files, sources, [] {});
}

}  // namespace trainingjob
