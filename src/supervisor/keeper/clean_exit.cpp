#include "supervisor/keeper/clean_exit.h"

#include <filesystem>

#include "supervisor/observer/output_reader.h"
#include "supervisor/process_tree.h"
#include "supervisor/trainers.h"

namespace trainingjob {

namespace {

std::optional<std::string> shellScriptOf(const std::vector<std::string>& command) {
  if (command.front().ends_with(".sh")) return readSmallFile(command.front());
  if (!isNameOfShell(std::filesystem::path(command.front()).filename().native())) return std::nullopt;
  for (std::size_t i = 1; i + 1 < command.size(); ++i) {
    if (command[i].starts_with('-') && command[i].ends_with('c')) return command[i + 1];
  }
  const auto file = std::ranges::find_if(command, [](const std::string& word) { return word.ends_with(".sh"); });
  return file != command.end() ? readSmallFile(*file) : "";
}

}  // namespace

CleanExit examineCleanExit(const SupervisorOptions& options, const SharedState& shared, bool oomKilled) {
  CleanExit exit{.processes = parseNotes(shared.hook.read(HookFile::Notes)),
                 .time = wallNow(),
                 .shellScript = shellScriptOf(options.command),
                 .oomKilled = oomKilled};
  std::erase_if(exit.processes, [](const NotedProcess& noted) {
    const ProcessInfo process = noted.endedAt ? ProcessInfo() : readProcess(noted.pid);
    return process.pid != 0 && process.state != 'Z';
  });
  // The observer may be some lines behind.
  OutputReader output(shared, options.pattern.empty() ? Pattern() : Pattern(options.pattern), options.secrets);
  output.catchUp();
  exit.endOfOutput = output.tail();
  if (const ParsedProgress& progress = output.progress(); progress.totalSteps)
    exit.reachedTotal = progress.step >= progress.totalSteps;
  if (const Time printed = output.lastStepNotBefore(); printed != Time()) {
    exit.lastStep = {printed, printed + 4 * kRelayNap};
  } else if (const Time heardOf = shared.lastStepNotBefore; heardOf != Time()) {
    exit.lastStep = {heardOf, heardOf + kHeartbeatInterval + kTimeToAnswer};
  }
  return exit;
}

}  // namespace trainingjob
