#include "supervisor/stacks/python_hook.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "launch/launch.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr std::string_view kHookSource =
#include "sitecustomize.py.inc"
    ;

constexpr std::string_view kSavesSource =
#include "saves.py.inc"
    ;

constexpr std::string_view kLightningSource =
#include "stop_lightning.py.inc"
    ;

bool writeSource(const std::filesystem::path& file, std::string_view source) {
  if (std::ofstream(file) << source << std::flush) return true;
  std::fprintf(stderr, "trainingjob-supervisor: cannot write %s\n", file.c_str());
  return false;
}

std::filesystem::path hookBeside(const std::filesystem::path& program) {
  return program.parent_path() / "python" / "sitecustomize.py";
}

}  // namespace

bool installPythonHook(const std::filesystem::path& program) {
  const std::filesystem::path hook = hookBeside(program);
  std::error_code ignored;
  std::filesystem::create_directory(hook.parent_path(), ignored);
  return writeSource(hook, kHookSource) && writeSource(hook.parent_path() / "saves.py", kSavesSource) &&
         writeSource(hook.parent_path() / "stop_lightning.py", kLightningSource);
}

void enablePythonHook(const std::string& checkpointFolder, const std::string& startsFile) {
  std::error_code error;
  const std::filesystem::path hook = hookBeside(std::filesystem::read_symlink("/proc/self/exe", error));
  if (variable("TRAINING_STACKS") == "off" || !std::filesystem::exists(hook, error)) return;
  // The hook tells by the slash that the path was empty.
  const std::string given = variable("PYTHONPATH");
  setenv("PYTHONPATH", (hook.parent_path().native() + (given.empty() ? "/" : ":" + given)).c_str(), 1);
  if (checkpointFolder.empty()) return;
  setenv("TRAININGJOB_SAVES", checkpointFolder.c_str(), 1);
  if (startsFile.empty()) return;
  setenv("TRAININGJOB_GIVEN_SAVE", variable(kResumeVariable).c_str(), 1);
  setenv("TRAININGJOB_STARTS", startsFile.c_str(), 1);
}

}  // namespace trainingjob
