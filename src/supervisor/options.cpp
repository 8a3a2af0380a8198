#include "supervisor/options.h"

#include <getopt.h>

#include <array>
#include <filesystem>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {

void takeRank(SupervisorOptions& options, const RunValues& run) {
  PodIdentity& identity = options.settings->identity;
  identity.replica = *replicaIn(identity, run);
  if (!identity.spare || identity.replica == identity.chief()) return;
  options.watchedDirectory.clear();
  options.recordDirectories.clear();
}

std::optional<SupervisorOptions> parseRunOptions(int argc, char** argv) {
  const std::array<option, 10> known{{{"termination-log", required_argument, nullptr, 't'},
                                      {"termination-bytes", required_argument, nullptr, 'b'},
                                      {"keep-logs", required_argument, nullptr, 'k'},
                                      {"pattern", required_argument, nullptr, 'p'},
                                      {"watch", required_argument, nullptr, 'w'},
                                      {"records", required_argument, nullptr, 'r'},
                                      {"meeting-port", required_argument, nullptr, 'm'},
                                      {"directed", required_argument, nullptr, 'd'},
                                      {"wait-for", required_argument, nullptr, 'h'},
                                      {}}};
  SupervisorOptions options;
  for (int found = 0; (found = getopt_long(argc, argv, "+", known.data(), nullptr)) != -1;) {
    switch (found) {
      case 't': options.terminationLog = optarg; break;
      case 'b': options.terminationBytes = parseNumber<std::size_t>(optarg); break;
      case 'k': options.keptLogsFolder = optarg; break;
      case 'p': options.pattern = optarg; break;
      case 'w': options.watchedDirectory = optarg; break;
      case 'h': options.awaitedHosts.emplace_back(optarg); break;
      case 'r': options.recordDirectories.emplace_back(optarg); break;
      case 'm': options.meetingPort = parseNumber<int>(optarg).value_or(0); break;
      case 'd':
        options.settings = parsePodSettings(optarg);
        if (!options.settings || options.settings->identity.jobUrl.empty()) return std::nullopt;
        break;
      default: return std::nullopt;
    }
  }
  options.command.assign(argv + optind, argv + argc);
  if (options.command.empty()) return std::nullopt;
  options.startedAt = wallNow() - kKernelTick;
  std::error_code ignored;
  if (options.settings) options.settings->ownDisk.workingFolder = std::filesystem::current_path(ignored);
  options.secrets = Secrets(ownVariables(), options.settings ? options.settings->secrets : SecretSources());
  return options;
}

}  // namespace trainingjob
