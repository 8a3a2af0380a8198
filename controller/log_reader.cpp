#include "controller/log_reader.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {
namespace {

constexpr int kMaxInFlight = 16;
constexpr int kTailLines = 1000;
// The server cuts off the end rather than the start, and a progress bar makes one line of megabytes.
// This is above the size at which a kubelet rotates a log.
constexpr int kLimitBytes = 32 << 20;

}  // namespace

void LogReader::read(const std::string& ns, const Pod& pod) {
  if (!pod.exit || pod.exit->log || !asked_.insert(pod.uid).second) return;
  waiting_.push_back(
      {pod.uid, fmt::format("/api/v1/namespaces/{}/pods/{}/log?container={}&tailLines={}&limitBytes={}", ns, pod.name,
                            kube::encodeQuery(pod.exit->container), kTailLines, kLimitBytes)});
  fetchNext();
}

void LogReader::fetchNext() {
  if (inFlight_ == kMaxInFlight || waiting_.empty()) return;
  const Fetch fetch = std::move(waiting_.front());
  waiting_.pop_front();
  ++inFlight_;
  const auto tail = std::make_shared<std::string>();
  transport_.stream(
      {.path = fetch.path, .silenceTimeout = 4s},
      [tail](std::string_view data) {
        *tail += data;
        if (tail->size() > 2 * kMaxLogBytes) tail->erase(0, tail->size() - kMaxLogBytes);
      },
      [this, tail, fetch](const kube::Response& response) {
        if (!response.ok()) spdlog::debug("reading {}: {}", fetch.path, response.message());
        pods_.storeLog(fetch.podUid,
                       response.ok() ? tail->substr(tail->size() - std::min(tail->size(), kMaxLogBytes)) : "");
        asked_.erase(fetch.podUid);
        --inFlight_;
        fetchNext();
      });
}

}  // namespace trainingjob
