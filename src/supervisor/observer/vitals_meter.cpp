#include "supervisor/observer/vitals_meter.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "supervisor/observer/tcp_sockets.h"
#include "supervisor/termination_message.h"
#include "supervisor/trainers.h"

namespace trainingjob {
namespace {

// The watchdog and heartbeat threads of a hung framework stay well below these.
constexpr double kIdleCores = 0.05;
constexpr double kIdleBytesPerSecond = 100'000;
constexpr Duration kShortestMeasurement = 2s;
// Less than the time for which training must have gone on before the controller judges it.
constexpr Duration kProbeInterval = 4s;

std::int64_t numberAt(std::string_view line, std::size_t index) {
  auto words = split(line, ' ');
  std::erase(words, "");
  return index < words.size() ? parseNumber<std::int64_t>(words[index]).value_or(0) : 0;
}

std::int64_t cpuTicksOf(const std::vector<ProcessInfo>& processes) {
  std::int64_t ticks = readProcess(getppid()).reapedCpuTicks;
  for (const ProcessInfo& process : processes) ticks += process.cpuTicks;
  return ticks;
}

// The kernel leaves send() and recv() out of these.
std::int64_t fileBytesOf(const std::vector<ProcessInfo>& processes) {
  std::int64_t bytes = 0;
  for (const ProcessInfo& process : processes) {
    const std::string counters = readSmallFile("/proc/" + std::to_string(process.pid) + "/io");
    for (const std::string_view line : split(counters, '\n')) {
      if (line.starts_with("rchar:") || line.starts_with("wchar:")) bytes += numberAt(line, 1);
    }
  }
  return bytes;
}

std::int64_t bytesOnAllInterfaces() {
  std::int64_t bytes = 0;
  const std::string interfaces = readSmallFile("/proc/self/net/dev");
  for (std::string_view line : split(interfaces, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    line.remove_prefix(colon + 1);
    bytes += numberAt(line, 0) + numberAt(line, 8);
  }
  return bytes;
}

std::int64_t changeOf(std::int64_t now, std::int64_t& before) { return std::abs(now - std::exchange(before, now)); }

}  // namespace

// The keeper's count of CPU time includes earlier attempts.
VitalsMeter::VitalsMeter(const std::optional<MeetingPlace>& place, int saveSignal)
    : cpuTicks_(cpuTicksOf(supervisedProcesses())), meetingPort_(place ? place->port : 0), saveSignal_(saveSignal) {
  if (place) probe_.emplace(*place);
}

VitalsMeter::NetworkBytes VitalsMeter::newNetworkBytes(const std::vector<ProcessInfo>& processes) {
  const auto sockets = readTcpSockets(socketsOf(processes));
  // This may count the traffic of others, but to miss a hang is better than to stop a download.
  if (!sockets) {
    const std::int64_t all = changeOf(bytesOnAllInterfaces(), interfaceBytes_);
    return {all, 0, all};
  }
  auto before = std::exchange(bytesBySocket_, {});
  NetworkBytes bytes;
  for (const TcpSocket& socket : *sockets) {
    const std::int64_t added = std::max<std::int64_t>(socket.bytes - before[socket.inode], 0);
    bytes.all += added;
    if (socket.localPort == meetingPort_ || socket.remotePort == meetingPort_) {
      bytes.atMeetingPort += added;
    } else {
      bytes.mostOfASocket = std::max(bytes.mostOfASocket, added);
    }
    bytesBySocket_[socket.inode] = socket.bytes;
  }
  return bytes;
}

void VitalsMeter::measure(Vitals& vitals) {
  vitals.sharedMemory = measureSharedMemory();
  if (const Duration elapsed = since(measuredAt_); elapsed >= kShortestMeasurement) {
    measuredAt_ = steadyNow();
    const auto processes = supervisedProcesses();
    const auto perSecond = [&](std::int64_t amount) { return static_cast<double>(amount) / toSeconds(elapsed); };
    vitals.stoppedProcess = std::ranges::any_of(processes, [](const auto& process) { return process.state == 'T'; });
    vitals.cpuCores = perSecond(changeOf(cpuTicksOf(processes), cpuTicks_)) / static_cast<double>(sysconf(_SC_CLK_TCK));
    if (steadyNow() >= probeAt_) {
      if (probe_) vitals.group = probe_->measure(processes);
      if (saveSignal_ != 0) vitals.handlesSaveSignal = !findSaveHandlers(processes, saveSignal_).pids.empty();
      vitals.savesOnRequest = canAskToSave(processes);
      probeAt_ = measuredAt_ + kProbeInterval;
    }
    const std::int64_t fileBytes = changeOf(fileBytesOf(processes), fileBytes_);
    // Sockets cost most to look at, so they come last, and once at most.
    std::optional<NetworkBytes> network;
    const auto networkBytes = [&] { return network ? *network : network.emplace(newNetworkBytes(processes)); };
    // With no process in sight, nothing is known. A long download, upload or copy takes little CPU, but is not idle.
    if (processes.empty() || vitals.cpuCores > kIdleCores ||
        perSecond(fileBytes + networkBytes().all) > kIdleBytesPerSecond)
      busyAt_ = measuredAt_;
    const auto traffic = [&] {
      return Traffic{perSecond(fileBytes), perSecond(networkBytes().all - networkBytes().atMeetingPort),
                     perSecond(networkBytes().mostOfASocket)};
    };
    ranks_.measure(processes, traffic, vitals);
  }
  vitals.idle = std::chrono::floor<Duration>(measuredAt_ - busyAt_);
}

}  // namespace trainingjob
