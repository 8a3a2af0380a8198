#include "supervisor/present_variables.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "base/text.h"
#include "supervisor/keeper/command.h"
#include "supervisor/process_tree.h"

namespace trainingjob {
namespace {

constexpr const char* kVariablesFile = "trainingjob-variables";

// The keeper is not process 1 in a pod that shares its processes, and under hostPID other pods' keepers are in sight.
std::string findVariablesFile() {
  namespace fs = std::filesystem;
  std::error_code error, gone;
  const fs::path container = fs::read_symlink("/proc/self/ns/mnt", gone);
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto pid = parseNumber<pid_t>(entry->path().filename().native());
    if (!pid || fs::read_symlink(entry->path() / "ns/mnt", gone) != container) continue;
    for (const OpenFile& file : openFilesOf(*pid)) {
      if (file.target.starts_with(std::string("/memfd:") + kVariablesFile))
        return entry->path() / "fd" / file.descriptor;
    }
  }
  return "";
}

const MemoryFile& variablesFile() {
  static const MemoryFile file(kVariablesFile);
  return file;
}

}  // namespace

void promiseVariables() { variablesFile(); }

// An empty entry ends them, so that a reader can tell a file that is being written.
void showVariables(const std::map<std::string, std::string>& variables) {
  std::string entries;
  for (const auto& [name, value] : variables) entries.append(name).append("=").append(value) += '\0';
  variablesFile().replace(entries + '\0');
}

std::map<std::string, std::string> awaitPresentVariables() {
  for (const SteadyTime started = steadyNow();; std::this_thread::sleep_for(kQuickCheckInterval)) {
    std::map<std::string, std::string> variables;
    std::ifstream file(findVariablesFile());
    if (!file && since(started) > kTimeToAnswer) return {};
    for (std::string entry; std::getline(file, entry, '\0');) {
      if (entry.empty()) return variables;
      variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
    }
  }
}

void executeWithPresentVariables(std::vector<std::string> words) {
  // The terminal is the caller's.
  for (const auto& [name, value] : awaitPresentVariables()) setenv(name.c_str(), value.c_str(), name != "TERM" ? 1 : 0);
  executeWords(std::move(words));
}

}  // namespace trainingjob
