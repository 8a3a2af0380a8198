#pragma once

#include <filesystem>

#include "supervisor/stacks/hook_files.h"

// Gets sitecustomize.py into the command's Python processes. A reader from outside, such as py-spy, would need a
// capability wherever Yama restricts ptrace.
namespace trainingjob {

// Writes it into a folder beside the installed program. Prints why if it cannot.
bool installPythonHook(const std::filesystem::path& program);

// Whether it is installed, and the user has not turned it off.
bool pythonHookIsOn();

// Whether the process runs Python with a path or a flag that leaves the hook out.
bool runsPythonWithoutHook(pid_t pid);

// Call it in the process that is about to become the command. The folder is empty unless the job saves in one.
// `renewsSave` lets the hook change TRAINING_RESUME_FROM in a process that is started again.
void enablePythonHook(const HookPaths& files, const std::string& checkpointFolder, bool renewsSave);

}  // namespace trainingjob
