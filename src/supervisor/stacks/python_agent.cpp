#include "supervisor/stacks/python_agent.h"

#include <re2/re2.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "supervisor/process_tree.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

// As in sitecustomize.py.
constexpr int kSaveSignal = 59, kStopSignal = 60, kDumpSignal = 61, kSampleSignal = 62, kDumpWithoutGilSignal = 63;
// faulthandler writes at most 100 threads of 100 frames, and the main thread last.
constexpr std::size_t kMaxDumpBytes = std::size_t{2} << 20;

std::string scratchFileOf(pid_t pid, const std::string& purpose) {
  return "/dev/shm/trainingjob-" + purpose + "-" + std::to_string(pid) + " (deleted)";
}

// /proc/PID/stat shows only the first 31.
bool catchesRealTimeSignal(pid_t pid, int signal) {
  static const RE2 kCaught(R"(SigCgt:\s*([0-9a-f]+))");
  std::uint64_t caught = 0;
  RE2::PartialMatch(readSmallFile("/proc/" + std::to_string(pid) + "/status"), kCaught, RE2::Hex(&caught));
  return ((caught >> (signal - 1)) & 1) != 0;
}

}  // namespace

std::optional<PythonAgent> PythonAgent::find(pid_t pid) {
  PythonAgent agent(pid);
  for (const OpenFile& file : openFilesOf(pid)) {
    if (file.target == scratchFileOf(pid, "state")) agent.stateDescriptor_ = file.descriptor;
    if (file.target == scratchFileOf(pid, "stacks")) agent.stacksDescriptor_ = file.descriptor;
  }
  return agent.stateDescriptor_.empty() || agent.stacksDescriptor_.empty() ? std::nullopt : std::optional(agent);
}

std::string PythonAgent::pathOf(const std::string& purpose, const std::string& descriptor) const {
  const std::string path = "/proc/" + std::to_string(pid_) + "/fd/" + descriptor;
  std::error_code gone;
  return std::filesystem::read_symlink(path, gone) == scratchFileOf(pid_, purpose) ? path : "";
}

std::optional<AgentState> PythonAgent::state() const {
  const std::string line = readSmallFile(pathOf("state", stateDescriptor_));
  const auto words = split(trim(line), ' ');
  if (words.size() != 8) return std::nullopt;
  const auto number = [&](std::size_t index) { return parseNumber<std::int64_t>(words[index]).value_or(0); };
  return AgentState{.thread = static_cast<pid_t>(number(0)),
                    .rank = number(1) >= 0 ? std::optional(static_cast<int>(number(1))) : std::nullopt,
                    .sampled = Duration(number(2)),
                    .waited = Duration(number(3)),
                    .unmoved = Duration(number(4)),
                    .activity = fromName<Activity>(words[5]).value_or(Activity::Works),
                    .call = std::string(words[6]),
                    .canSave = (number(7) & 1) != 0,
                    .takesStop = (number(7) & 2) != 0};
}

bool PythonAgent::signalAgent(int signal) const {
  const auto present = state();
  return present && tgkill(pid_, present->thread, signal) == 0;
}

void PythonAgent::keepSampling() const { signalAgent(kSampleSignal); }

bool PythonAgent::askToSave() const { return state().value_or(AgentState{}).canSave && signalAgent(kSaveSignal); }

bool PythonAgent::askToStop() const { return state().value_or(AgentState{}).takesStop && signalAgent(kStopSignal); }

bool PythonAgent::askForDump() const {
  return truncate(pathOf("stacks", stacksDescriptor_).c_str(), 0) == 0 && signalAgent(kDumpSignal);
}

bool PythonAgent::askForDumpWithoutGil() const {
  return !pathOf("stacks", stacksDescriptor_).empty() && catchesRealTimeSignal(pid_, kDumpWithoutGilSignal) &&
         signalAgent(kDumpWithoutGilSignal);
}

std::string PythonAgent::dump() const {
  const std::string path = pathOf("stacks", stacksDescriptor_);
  std::error_code gone;
  const std::uintmax_t size = std::filesystem::file_size(path, gone);
  std::string text(gone ? 0 : std::min<std::uintmax_t>(size, kMaxDumpBytes), '\0');
  std::ifstream(path).read(text.data(), std::ssize(text));
  return text;
}

}  // namespace trainingjob
