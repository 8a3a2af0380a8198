#pragma once

#include <string>
#include <vector>

// A warm start does a Python command's first imports before its attempt begins. warm.py is the part inside the process.
namespace trainingjob {

// Holds the descriptor on which a warm process says that it is ready, and then hears its attempt's words and variables.
inline constexpr const char* kGateVariable = "TRAININGJOB_GATE";

// A command that runs a Python script or module with nothing before it, such as a shell.
struct PythonCommand {
  std::vector<std::string> interpreter;  // with its flags
  std::vector<std::string> target;       // the script, or -m and a module, and then the arguments
};

// Has no target for any other command.
PythonCommand asPythonCommand(const std::vector<std::string>& words, const std::string& searchPath);

// Tries the imports in a process that dies if it touches a device or the network, and that cannot run the script. Then
// becomes the command, whose hook does the imports that passed, and waits at the gate. Exits if none did.
[[noreturn]] void rehearseAndWait(std::vector<std::string> words);

}  // namespace trainingjob
