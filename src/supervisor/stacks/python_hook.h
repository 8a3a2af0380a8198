#pragma once

#include <filesystem>

// Gets sitecustomize.py into the command's Python processes. A reader from outside, such as py-spy, would need a
// capability wherever Yama restricts ptrace.
namespace trainingjob {

// Writes it into a folder beside the installed program. Prints why if it cannot.
bool installPythonHook(const std::filesystem::path& program);

// Call it in the process that is about to become the command. Does nothing where the hook is not installed. The
// folder is empty unless the job saves in one. The hook notes in `startsFile` which processes have started, and with
// none it leaves TRAINING_RESUME_FROM alone.
void enablePythonHook(const std::string& checkpointFolder, const std::string& startsFile);

}  // namespace trainingjob
