#include "supervisor/process_tree.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {

ProcessInfo readProcess(pid_t pid) {
  // "pid (name) state ppid ...", where the name may hold anything.
  const std::string stat = readSmallFile("/proc/" + std::to_string(pid) + "/stat");
  const std::size_t open = stat.find('(');
  const std::size_t close = stat.rfind(") ");
  if (close == std::string::npos) return {};
  const auto fields = split(std::string_view(stat).substr(close + 2), ' ');
  if (fields.size() < 32) return {};
  const auto number = [&](std::size_t index) { return parseNumber<std::int64_t>(fields[index]).value_or(0); };
  constexpr std::int64_t kForkedWithoutExec = 0x40;
  const std::int64_t reaped = number(13) + number(14);
  return {pid,          static_cast<pid_t>(number(1)),        stat.substr(open + 1, close - open - 1),
          fields[0][0], number(11) + number(12) + reaped,     reaped,
          number(31),   (number(6) & kForkedWithoutExec) != 0};
}

std::string waitChannelOf(pid_t pid) {
  const std::string name = readSmallFile("/proc/" + std::to_string(pid) + "/wchan");
  return name == "0" ? "" : name;
}

std::int64_t wakeUpsOf(pid_t pid) {
  std::int64_t count = 0;
  const std::string status = readSmallFile("/proc/" + std::to_string(pid) + "/status");
  for (const std::string_view line : split(status, '\n')) {
    if (contains(line, "ctxt_switches:"))
      count += parseNumber<std::int64_t>(trim(line.substr(line.find(':') + 1))).value_or(0);
  }
  return count;
}

bool readsOwnPipe(pid_t pid) {
  std::error_code ignored;
  const std::string input = std::filesystem::read_symlink("/proc/" + std::to_string(pid) + "/fd/0", ignored);
  return input.starts_with("pipe:") && input != std::filesystem::read_symlink("/proc/self/fd/0", ignored);
}

std::atomic<pid_t>& warmProcess() {
  static void* const memory = mmap(nullptr, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *static_cast<std::atomic<pid_t>*>(memory);
}

std::vector<ProcessInfo> descendantsOf(pid_t root, const std::set<pid_t>& leftOut) {
  std::multimap<pid_t, ProcessInfo> byParent;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto pid = parseNumber<pid_t>(entry->path().filename().native());
    if (!pid || leftOut.contains(*pid) || *pid == warmProcess()) continue;
    ProcessInfo process = readProcess(*pid);
    if (process.pid != 0) byParent.emplace(process.parent, std::move(process));
  }
  std::vector<ProcessInfo> tree;
  for (std::size_t next = 0;; root = tree[next++].pid) {
    while (auto child = byParent.extract(root)) tree.push_back(std::move(child.mapped()));
    if (next == tree.size()) return tree;
  }
}

std::vector<ProcessInfo> supervisedProcesses() { return descendantsOf(getppid(), {getpid()}); }

std::vector<OpenFile> openFilesOf(pid_t pid) {
  std::vector<OpenFile> files;
  std::error_code error, closed;
  for (std::filesystem::directory_iterator entry("/proc/" + std::to_string(pid) + "/fd", error), end; entry != end;
       entry.increment(error)) {
    files.push_back({entry->path().filename(), std::filesystem::read_symlink(entry->path(), closed)});
  }
  return files;
}

}  // namespace trainingjob
