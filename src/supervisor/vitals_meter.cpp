#include "supervisor/vitals_meter.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cmath>

#include "base/text.h"
#include "supervisor/process_tree.h"

namespace trainingjob {
namespace {

// The watchdog and heartbeat threads of a hung framework stay well below these.
constexpr double kIdleCores = 0.05;
constexpr double kIdleBytesPerSecond = 100'000;
constexpr Duration kShortestMeasurement = 2s;

std::int64_t numberAt(std::string_view line, std::size_t index) {
  auto words = split(line, ' ');
  std::erase(words, "");
  return index < words.size() ? parseNumber<std::int64_t>(words[index]).value_or(0) : 0;
}

// A long download, upload or copy takes little CPU, but is not idle.
std::int64_t bytesMovedBy(const std::vector<ProcessInfo>& processes) {
  std::int64_t bytes = 0;
  const std::string interfaces = readSmallFile("/proc/self/net/dev");
  for (std::string_view line : split(interfaces, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    line.remove_prefix(colon + 1);
    bytes += numberAt(line, 0) + numberAt(line, 8);
  }
  for (const ProcessInfo& process : processes) {
    const std::string counters = readSmallFile("/proc/" + std::to_string(process.pid) + "/io");
    for (const std::string_view line : split(counters, '\n')) {
      if (line.starts_with("rchar:") || line.starts_with("wchar:")) bytes += numberAt(line, 1);
    }
  }
  return bytes;
}

}  // namespace

SharedMemoryUse measureSharedMemory() {
  struct statvfs space{};
  if (statvfs("/dev/shm", &space) != 0) return {};
  return {static_cast<std::int64_t>((space.f_blocks - space.f_bfree) * space.f_frsize),
          static_cast<std::int64_t>(space.f_blocks * space.f_frsize)};
}

void VitalsMeter::measure(Vitals& vitals) {
  vitals.sharedMemory = measureSharedMemory();
  if (const Duration elapsed = since(measuredAt_); elapsed >= kShortestMeasurement) {
    measuredAt_ = steadyNow();
    const auto processes = descendantsOf(getppid(), getpid());
    std::int64_t ticks = readProcess(getppid()).reapedCpuTicks;
    vitals.stoppedProcess = false;
    for (const ProcessInfo& process : processes) {
      ticks += process.cpuTicks;
      vitals.stoppedProcess |= process.state == 'T';
    }
    const std::int64_t bytes = bytesMovedBy(processes);
    const auto rate = [&](std::int64_t now, std::int64_t& before) {
      return std::abs(static_cast<double>(now - std::exchange(before, now))) / toSeconds(elapsed);
    };
    vitals.cpuCores = rate(ticks, cpuTicks_) / static_cast<double>(sysconf(_SC_CLK_TCK));
    const double bytesPerSecond = rate(bytes, bytesMoved_);
    // With no process in sight, nothing is known.
    if (processes.empty() || vitals.cpuCores > kIdleCores || bytesPerSecond > kIdleBytesPerSecond)
      busyAt_ = measuredAt_;
  }
  vitals.idle = std::chrono::floor<Duration>(measuredAt_ - busyAt_);
}

}  // namespace trainingjob
