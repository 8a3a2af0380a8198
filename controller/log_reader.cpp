#include "controller/log_reader.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {
namespace {

constexpr int kTailLines = 1000;
// The server cuts off the end rather than the start, and a progress bar makes one line of megabytes.
// This is above the size at which a kubelet rotates a log.
constexpr int kLimitBytes = 32 << 20;

}  // namespace

void LogReader::read(const Job& job, const Pod& pod) {
  if (!pod.exit || pod.exit->log || !asked_.insert(pod.uid).second) return;
  const std::string path =
      fmt::format("/api/v1/namespaces/{}/pods/{}/log?container={}&tailLines={}&limitBytes={}", job.ns, pod.name,
                  kube::encodeQuery(pod.exit->container), kTailLines, kLimitBytes);
  const auto tail = std::make_shared<std::string>();
  client_.stream(
      job.key(), {.path = path, .silenceTimeout = 4s},
      [tail](std::string_view data) {
        *tail += data;
        if (tail->size() > 2 * kMaxLogBytes) *tail = lastBytes(*tail, kMaxLogBytes);
      },
      [this, tail, path, uid = pod.uid](const kube::Response& response) {
        if (!response.ok()) spdlog::debug("reading {}: {}", path, response.message());
        pods_.storeLog(uid, response.ok() ? std::string(lastBytes(*tail, kMaxLogBytes)) : "");
        asked_.erase(uid);
      });
}

}  // namespace trainingjob
