#include "kube/events.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "base/json.h"

namespace trainingjob::kube {
namespace {

constexpr std::size_t kMaxWaiting = 5000;
constexpr int kMaxWaitingPerObject = 25;
// Few, so that Events never compete with pods.
constexpr int kMaxInFlight = 2;
// How long an Event waits behind a backlog of requests in its namespace.
constexpr Duration kLongestGivingWay = 5s;

}  // namespace

void EventRecorder::record(const ObjectReference& about, bool warning, const std::string& reason,
                           const std::string& message) {
  // The message can quote a tenant's output, which is not for the readers of this log.
  spdlog::info("{}/{}: {}", about.ns, about.name, reason);
  if (waiting_.size() >= kMaxWaiting || waitingAbout_[about.uid] >= kMaxWaitingPerObject) return;
  ++waitingAbout_[about.uid];
  // Names that sort by time keep the Events of one second in order, and make a repeated create harmless.
  lastStamp_ = std::max(lastStamp_ + 1, std::chrono::nanoseconds(loop_.now().time_since_epoch()).count());
  const std::string time = formatTime(wholeSeconds(loop_.now()));
  const Json event{{"apiVersion", "v1"},
                   {"kind", "Event"},
                   {"metadata", {{"name", fmt::format("{}.{:x}", about.name, lastStamp_)}}},
                   {"involvedObject",
                    {{"apiVersion", about.apiVersion},
                     {"kind", about.kind},
                     {"namespace", about.ns},
                     {"name", about.name},
                     {"uid", about.uid}}},
                   {"type", warning ? "Warning" : "Normal"},
                   {"reason", reason},
                   {"message", message},
                   {"source", {{"component", component_}}},
                   {"firstTimestamp", time},
                   {"lastTimestamp", time},
                   {"count", 1}};
  // That is where the Events of an object with no namespace go.
  const std::string ns = about.ns.empty() ? "default" : about.ns;
  waiting_.push_back({ns,
                      about.uid,
                      loop_.uptime() + kLongestGivingWay,
                      {"POST", fmt::format("/api/v1/namespaces/{}/events", ns), dumpJson(event)}});
  sendMore();
}

void EventRecorder::sendMore() {
  while (!pausing_ && inFlight_ < kMaxInFlight && !waiting_.empty()) {
    Waiting& next = waiting_.front();
    pausing_ = client_.backlogged(next.ns) && loop_.uptime() < next.givesWayUntil;
    if (pausing_) {
      loop_.after(100ms, [this] {
        pausing_ = false;
        sendMore();
      });
      return;
    }
    ++inFlight_;
    if (--waitingAbout_[next.uid] == 0) waitingAbout_.erase(next.uid);
    client_.send("/events", std::move(next.request), [this](const Response& response) {
      if (!response.ok() && response.status != kConflict) spdlog::warn("writing an Event: {}", response.message());
      --inFlight_;
      sendMore();
    });
    waiting_.pop_front();
  }
}

}  // namespace trainingjob::kube
