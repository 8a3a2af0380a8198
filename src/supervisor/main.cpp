#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "base/text.h"
#include "protocol/entrypoint.h"
#include "supervisor/bucket/rclone.h"
#include "supervisor/chores.h"
#include "supervisor/keeper/keeper.h"
#include "supervisor/mpi/pod.h"
#include "supervisor/mpi/remote_shell.h"
#include "supervisor/present_variables.h"
#include "supervisor/ray/pod.h"
#include "supervisor/setup.h"
#include "supervisor/stacks/python_hook.h"
#include "supervisor/system.h"
#include "supervisor/warm/rehearsal.h"

namespace {

constexpr const char* kUsage = R"(Runs a training command, and tells the TrainingJob controller how it is doing.

  trainingjob-supervisor install [--with-rclone] FILE [FOLDER...]
                                                 copy this program there, its Python hook beside it, and make the folders
  trainingjob-supervisor make-folder FOLDER...   make each if it can be, with the mode of the folder above
  trainingjob-supervisor unpack PARTS FOLDER     write a job's code there
  trainingjob-supervisor read-logs FOLDER UID REPLICA ATTEMPT TAIL
                                                 print kept logs; all but the folder may be -
  trainingjob-supervisor refuse-saves FOLDER TIME
                                                 fail if the folder holds a save from before that time
  trainingjob-supervisor newest-save FOLDER      print the newest whole save of the present attempt
  trainingjob-supervisor send-folder FOLDER [--checkpoint]
                                                 write a job's folder, or its newest save, to the output
  trainingjob-supervisor send-results            the same for the files that the chief here has made
  trainingjob-supervisor fetch-save URI FOLDER   copy a save from a bucket into the folder
  trainingjob-supervisor exec COMMAND...         run it with the variables of the container's present attempt
  trainingjob-supervisor await-setup             exit once the container's setup has run
  trainingjob-supervisor idle SECONDS            do nothing for that long
  trainingjob-supervisor mpi [COMMAND...]        be a pod of an MPI job; under the name ssh, start a process in another
  trainingjob-supervisor ray [COMMAND...]        be a pod of a Ray job
  trainingjob-supervisor warm COMMAND...         do a Python command's first imports, and wait for its attempt
  trainingjob-supervisor run [OPTION...] -- COMMAND [ARGUMENT...]

  --termination-log FILE   where to write why the command ended
  --termination-bytes N    how much of that the kubelet keeps
  --keep-logs FOLDER       keep the output there too; needs --directed
  --pattern RE             read progress from the output by this RE2 expression
  --watch DIRECTORY        report the checkpoints that appear there
  --records DIRECTORY      read progress from event files and CSV logs there and beside the command; may be repeated
  --meeting-port PORT      report whether the command has met its group there, at $TRAINING_CHIEF_HOST
  --wait-for HOST          start once this name is in DNS; may be repeated
  --directed JSON          stay when the command fails, and start and stop it as the controller directs

Reports go to the job's URL in that JSON, or else to $TRAINING_REPORT_URL if that is set.
)";

// Otherwise `pgrep -f train.py` would find the supervisor too.
void hideArguments(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) std::memset(argv[i], 0, std::strlen(argv[i]));
}

int run(std::vector<std::string> words) {
  words.insert(words.begin(), "run");
  auto options = trainingjob::parseRunOptions(static_cast<int>(words.size()), trainingjob::pointersTo(words).data());
  if (!options) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  trainingjob::promiseVariables();
  if (const int failure = trainingjob::runSetup(*options)) return failure;
  return trainingjob::supervise(*options);
}

// The library in src/entrypoint has started this program with the entrypoint's own arguments.
int runEntrypoint(int argc, char** argv) {
  auto [words, variables] = trainingjob::superviseEntrypoint({{argv, argv + argc}, trainingjob::ownVariables()});
  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  for (int i = 0; i < argc; ++i) std::memset(argv[i], 0, std::strlen(argv[i]));
  return run(std::move(words));
}

}  // namespace

int main(int argc, char** argv) {
  if (getpid() == 1 && std::getenv(trainingjob::kOptionsVariable) != nullptr) return runEntrypoint(argc, argv);
  if (std::filesystem::path(argv[0]).filename() == "ssh") trainingjob::mpi::runRemoteShell({argv, argv + argc});
  const std::string_view verb = argc > 1 ? argv[1] : "";
  const bool withRclone = verb == "install" && argc > 2 && std::string_view(argv[2]) == "--with-rclone";
  const std::vector<std::string_view> words(argv + std::min(argc, withRclone ? 3 : 2), argv + argc);
  if ((verb == "install" || verb == "make-folder") && !words.empty()) {
    const bool installs = verb == "install";
    for (const std::string_view folder : std::span(words).subspan(installs ? 1 : 0)) trainingjob::makeFolder(folder);
    if (withRclone && !trainingjob::rclone::installBeside(words[0])) return 1;
    return !installs || (trainingjob::installSelf(words[0]) && trainingjob::installPythonHook(words[0])) ? 0 : 1;
  }
  if (verb == "send-folder" && (words.size() == 1 || (words.size() == 2 && words[1] == "--checkpoint")))
    return trainingjob::printFolder(argv[2], words.size() == 2) ? 0 : 1;
  if (verb == "send-results" && words.empty()) return trainingjob::printResults() ? 0 : 1;
  if (verb == "run" || verb == "mpi" || verb == "ray") {
    std::vector<std::string> rest(words.begin(), words.end());
    hideArguments(argc, argv);
    if (verb == "mpi") trainingjob::mpi::runPod(std::move(rest));
    if (verb == "ray") trainingjob::ray::runPod(std::move(rest));
    return run(std::move(rest));
  }
  if (verb == "warm" && !words.empty()) trainingjob::rehearseAndWait({words.begin(), words.end()});
  if (verb == "exec" && !words.empty()) trainingjob::executeWithPresentVariables({words.begin(), words.end()});
  if (verb == "await-setup") {
    trainingjob::awaitPresentVariables();
    return 0;
  }
  if (verb == "fetch-save" && words.size() == 2) return trainingjob::fetchSave(argv[2], argv[3]) ? 0 : 1;
  if (verb == "unpack" && words.size() == 2) return trainingjob::unpackCode(words[0], words[1]) ? 0 : 1;
  if (verb == "newest-save" && words.size() == 1) return trainingjob::printNewestSave(argv[2]) ? 0 : 1;
  if (const auto time = verb == "refuse-saves" && argc == 4 ? trainingjob::parseTime(argv[3]) : std::nullopt)
    return trainingjob::refuseSavesFromBefore(argv[2], *time);
  if (verb == "read-logs" && words.size() == 5)
    return trainingjob::printKeptLogs(argv[2], std::span(words).subspan<1, 4>()) ? 0 : 1;
  if (const auto seconds = verb == "idle" && argc == 3 ? trainingjob::parseNumber<unsigned>(argv[2]) : std::nullopt) {
    trainingjob::idleFor(*seconds);
    return 0;
  }
  std::fputs(kUsage, verb == "--help" ? stdout : stderr);
  return verb == "--help" ? 0 : 2;
}
