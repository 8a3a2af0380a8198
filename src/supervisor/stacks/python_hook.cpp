#include "supervisor/stacks/python_hook.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "base/text.h"
#include "launch/launch.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

struct HookPart {
  const char* name;
  std::string_view source;
};

constexpr std::array kHookParts{
    HookPart{
        "sitecustomize.py",
#include "sitecustomize.py.inc"
    },
    HookPart{
        "dead_end.py",
#include "dead_end.py.inc"
    },
    HookPart{
        "notes.py",
#include "notes.py.inc"
    },
    HookPart{
        "saves.py",
#include "saves.py.inc"
    },
    HookPart{
        "trainers.py",
#include "trainers.py.inc"
    },
    HookPart{
        "torch_hooks.py",
#include "torch_hooks.py.inc"
    },
    HookPart{
        "warm.py",
#include "warm.py.inc"
    },
    HookPart{
        "warm_ranks.py",
#include "warm_ranks.py.inc"
    },
};

bool writeSource(const std::filesystem::path& file, std::string_view source) {
  if (std::ofstream(file) << source << std::flush) return true;
  std::fprintf(stderr, "trainingjob-supervisor: cannot write %s\n", file.c_str());
  return false;
}

std::filesystem::path hookBeside(const std::filesystem::path& program) {
  return program.parent_path() / "python" / "sitecustomize.py";
}

std::filesystem::path ownHook() { return hookBeside(ownProgram()); }

}  // namespace

bool installPythonHook(const std::filesystem::path& program) {
  const std::filesystem::path hook = hookBeside(program);
  std::error_code ignored;
  std::filesystem::create_directory(hook.parent_path(), ignored);
  return std::ranges::all_of(
      kHookParts, [&](const HookPart& part) { return writeSource(hook.parent_path() / part.name, part.source); });
}

bool pythonHookIsOn() {
  std::error_code error;
  return variable("TRAINING_STACKS") != "off" && std::filesystem::exists(ownHook(), error);
}

bool runsPythonWithoutHook(pid_t pid) {
  static const RE2 kIsolating(R"(^[^\x00]*(\x00-\w+)*?\x00-[a-zB]*[IES][a-zA-Z]*\x00)", RE2::Latin1);
  const std::string folder = "/proc/" + std::to_string(pid);
  std::error_code gone;
  if (!std::filesystem::read_symlink(folder + "/exe", gone).filename().native().starts_with("python")) return false;
  const std::string variables = readSmallFile(folder + "/environ");
  const std::string hook = ownHook().parent_path();
  const bool isOffPath =
      contains(variables, "PATH=") && !contains(variables, hook) && !contains(variables, "TRAINING_STACKS=off");
  return isOffPath || RE2::PartialMatch(readSmallFile(folder + "/cmdline"), kIsolating);
}

void enablePythonHook(const HookPaths& files, const std::string& checkpointFolder, bool renewsSave) {
  if (!pythonHookIsOn()) return;
  const std::filesystem::path hook = ownHook();
  // The hook tells by the slash that the path was empty.
  const std::string given = variable("PYTHONPATH");
  setenv("PYTHONPATH", (hook.parent_path().native() + (given.empty() ? "/" : ":" + given)).c_str(), 1);
  setenv("TRAININGJOB_NOTES", files.of(HookFile::Notes).c_str(), 1);
  setenv("TRAININGJOB_STEPS", files.of(HookFile::Steps).c_str(), 1);
  if (checkpointFolder.empty()) return;
  setenv("TRAININGJOB_SAVES", checkpointFolder.c_str(), 1);
  if (!renewsSave) return;
  setenv("TRAININGJOB_GIVEN_SAVE", variable(kResumeVariable).c_str(), 1);
  setenv("TRAININGJOB_STARTS", files.of(HookFile::Starts).c_str(), 1);
}

}  // namespace trainingjob
