#include "supervisor/stacks/hook_files.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace trainingjob {

std::string HookPaths::of(HookFile file) const {
  return "/proc/" + std::to_string(owner) + "/fd/" + std::to_string(descriptors.at(static_cast<std::size_t>(file)));
}

std::string HookPaths::read(HookFile file) const {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  std::ifstream source(of(file), std::ios::binary | std::ios::ate);
  std::string content(std::clamp<std::streamoff>(source.tellg(), 0, kMostBytes), '\0');
  source.seekg(0).read(content.data(), std::ssize(content));
  return content;
}

HookFiles::HookFiles()
    : files_{Descriptor(memfd_create("trainingjob-starts", MFD_CLOEXEC)),
             Descriptor(memfd_create("trainingjob-notes", MFD_CLOEXEC)),
             Descriptor(memfd_create("trainingjob-steps", MFD_CLOEXEC))} {}

HookPaths HookFiles::paths() const { return {getpid(), {files_[0].get(), files_[1].get(), files_[2].get()}}; }

std::optional<std::int64_t> stepsAfter(Time time, std::string_view stepTimes) {
  // As in torch_hooks.py.
  constexpr std::int64_t kMostStepsKept = 65536;
  if (stepTimes.empty()) return std::nullopt;
  std::int64_t later = 0;
  for (std::int64_t milliseconds = 0; stepTimes.size() >= sizeof(milliseconds);
       stepTimes.remove_prefix(sizeof(milliseconds))) {
    stepTimes.copy(reinterpret_cast<char*>(&milliseconds), sizeof(milliseconds));
    // A file's date comes from a clock that ticks only every few milliseconds.
    later += Duration(milliseconds) > (time + 4ms).time_since_epoch() ? 1 : 0;
  }
  return later < kMostStepsKept ? std::optional(later) : std::nullopt;
}

}  // namespace trainingjob
