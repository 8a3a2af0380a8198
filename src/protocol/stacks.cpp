#include "protocol/stacks.h"

#include <set>

#include "api/codec.h"
#include "api/timing.h"
#include "base/text.h"

namespace trainingjob {

template <>
struct codec::Fields<ProcessStack> {
  static void list(auto& value, auto&& field) {
    field("kind", value.kind);
    field("count", value.count);
    field("rank", value.rank);
    field("place", value.place);
    field("waitsIn", value.waitsIn);
    field("stopped", value.stopped);
    field("frames", value.frames);
    field("deadEnd", value.deadEnd);
  }
};

template <>
struct codec::Fields<StackReport> {
  static void list(auto& value, auto&& field) {
    field("askedAt", value.askedAt);
    field("stacks", value.stacks);
  }
};

namespace {

constexpr std::size_t kMaxFramesKept = 256;
constexpr int kMaxAlikeInAPod = 10'000;

std::string printableLines(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) {
    const std::string clean = printable(line, 2 * kMaxPlaceBytes);
    if (lines.size() + clean.size() >= kMaxFramesBytes) break;
    if (!clean.empty()) lines += clean + "\n";
  }
  return lines;
}

}  // namespace

Json stacksToJson(const StackReport& report) { return codec::encode(report); }

std::optional<StackReport> stacksFromJson(const Json& json) {
  auto report = codec::tryDecode<StackReport>(json);
  if (!report) return report;
  report->stacks.resize(std::min(report->stacks.size(), kMaxStacksOfAPod));
  for (ProcessStack& stack : report->stacks) {
    stack.count = std::clamp(stack.count, 1, kMaxAlikeInAPod);
    stack.place = printable(stack.place, kMaxPlaceBytes);
    stack.waitsIn = printable(stack.waitsIn, kMaxPlaceBytes / 4);
    stack.deadEnd = printable(stack.deadEnd, 2 * kMaxPlaceBytes);
    stack.frames = printableLines(stack.frames);
  }
  return report;
}

void StackCollection::ask(StackRequest request) {
  request_ = std::move(request);
  std::set<std::uint64_t> inUse;
  for (const auto& [replica, answer] : answers_) {
    for (const Entry& entry : answer.entries) inUse.insert(entry.digest);
  }
  std::erase_if(frames_, [&](const auto& frames) { return !inUse.contains(frames.first); });
}

bool StackCollection::awaits(Replica replica) const {
  return request_ && answerOf(replica, request_->askedAt) == nullptr;
}

void StackCollection::add(Replica replica, StackReport report) {
  if (!request_ || report.askedAt != request_->askedAt) return;
  Answer answer{report.askedAt};
  for (ProcessStack& stack : report.stacks) {
    std::string frames = std::exchange(stack.frames, {});
    const std::uint64_t digest = stableHash(frames);
    if (frames_.size() < kMaxFramesKept) frames_.try_emplace(digest, std::move(frames));
    answer.ranks += stack.rank ? stack.count : 0;
    answer.entries.push_back({std::move(stack), digest});
  }
  Answer& known = answers_[replica];
  // A timeout has just ended some ranks, and where they waited is what the blame for it needs.
  const bool hasLostRanks = answer.ranks < known.ranks && answer.askedAt - known.askedAt < kLongestOutage;
  if (request_->isRoutine && hasLostRanks) answer.entries = std::move(known.entries);
  known = std::move(answer);
}

const std::vector<StackCollection::Entry>* StackCollection::answerOf(Replica replica, Time since) const {
  const auto found = answers_.find(replica);
  return found != answers_.end() && found->second.askedAt >= since ? &found->second.entries : nullptr;
}

const std::string& StackCollection::framesOf(const Entry& entry) const {
  const auto found = frames_.find(entry.digest);
  return found != frames_.end() ? found->second : entry.stack.place;
}

}  // namespace trainingjob
