#include "controller/pod_reader.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "base/json.h"
#include "base/text.h"
#include "controller/api_paths.h"
#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {
namespace {

constexpr int kTailLines = 1000;
// The server cuts off the end rather than the start, and a progress bar makes one line of megabytes.
// This is above the size at which a kubelet rotates a log.
constexpr int kLimitBytes = 32 << 20;

}  // namespace

void PodReader::readLog(const Job& job, const Pod& pod) {
  if (!pod.exit || pod.exit->log || !asked_.insert(pod.uid).second) return;
  const std::string path = corePath(job, fmt::format("pods/{}/log?container={}&tailLines={}&limitBytes={}", pod.name,
                                                     kube::encodeQuery(pod.exit->container), kTailLines, kLimitBytes));
  const auto tail = std::make_shared<std::string>();
  client_.stream(
      job.key(), {.path = path, .silenceTimeout = 4s},
      [tail](std::string_view data) {
        *tail += data;
        if (tail->size() > 2 * kMaxLogBytes) *tail = lastBytes(*tail, kMaxLogBytes);
      },
      [this, tail, path, uid = pod.uid](const kube::Response& response) {
        if (!response.ok()) spdlog::debug("reading {}: {}", path, response.message());
        pods_.amendExit(uid, [&](Exit& exit) { exit.log = response.ok() ? lastBytes(*tail, kMaxLogBytes) : ""; });
        asked_.erase(uid);
      });
}

void PodReader::confirmExit(const Job& job, const Pod& pod) {
  if (!asked_.insert(pod.uid).second) return;
  client_.send(job.key(), {.path = corePath(job, "pods/" + pod.name)},
               [this, uid = pod.uid](const kube::Response& response) {
                 asked_.erase(uid);
                 const auto fresh = podFromJson(parsePods(response.body), Time());
                 // Any news is left to the watch, which knows the order in which things happened.
                 if (fresh && fresh->pod.uid == uid && !fresh->pod.terminal && !fresh->pod.stoppedByKubelet())
                   pods_.amendExit(uid, [](Exit& exit) { exit.confirmed = true; });
               });
}

}  // namespace trainingjob
