#include "lifecycle/observe/stack_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxStackGroups = 10;
constexpr std::size_t kMaxPlacesInASummary = 4;
constexpr std::size_t kMaxReplicasListed = 4;

// Ranks or threads that are alike.
struct Crowd {
  const StackCollection::Entry* first = nullptr;
  std::vector<const Member*> members;
  int count = 0;

  const ProcessStack& stack() const { return first->stack; }
  void add(const Member& member, const StackCollection::Entry& entry) {
    if (first == nullptr) first = &entry;
    if (members.empty() || members.back() != &member) members.push_back(&member);
    count += entry.stack.count;
  }
};

// The likeliest culprit first. Of two that are equally odd, rank 0 is the less likely to have strayed.
std::vector<Crowd> byOddness(const auto& crowds) {
  std::vector<Crowd> sorted;
  sorted.reserve(crowds.size());
  for (const auto& [key, crowd] : crowds) sorted.push_back(crowd);
  std::ranges::sort(sorted, {}, [](const Crowd& crowd) {
    const ProcessStack& stack = crowd.stack();
    return std::tuple(stack.kind, !stack.stopped, stack.deadEnd.empty(), !stack.waitsIn.empty(), crowd.count,
                      -crowd.members.front()->replica.index, -static_cast<int>(crowd.members.front()->role()),
                      crowd.first->digest);
  });
  return sorted;
}

std::string whatItDoes(const ProcessStack& stack, bool plural, bool withPlace) {
  if (stack.stopped) return fmt::format("{} frozen: {}", plural ? "are" : "is", stack.place);
  if (stack.waitsIn.empty()) return fmt::format("{} in {}", plural ? "are" : "is", stack.place);
  return fmt::format("{} in {}{}", plural ? "wait" : "waits", stack.waitsIn, withPlace ? ", at " + stack.place : "");
}

std::string nameOfFirstRank(const Crowd& crowd, bool podsHaveSeveral) {
  const auto rank = crowd.stack().rank;
  return crowd.members.front()->name() + (podsHaveSeveral && rank ? fmt::format(" (rank {})", *rank) : "");
}

std::string summaryOfPlaces(const std::vector<Crowd>& places, int pods) {
  int ranks = 0;
  for (const Crowd& crowd : places) ranks += crowd.count;
  const Crowd& odd = places.front();
  if (places.size() == 1 && ranks > 1)
    return fmt::format("all {} ranks {}", ranks, whatItDoes(odd.stack(), true, true));
  std::string text = nameOfFirstRank(odd, ranks > pods);
  if (odd.count > 1) text += fmt::format(" and {} more", odd.count - 1);
  text += " " + whatItDoes(odd.stack(), odd.count > 1, true);
  for (std::size_t i = 1; i < places.size() && i < kMaxPlacesInASummary; ++i) {
    const Crowd& crowd = places[i];
    const std::string who = crowd.count == 1
                                ? nameOfFirstRank(crowd, ranks > pods)
                                : fmt::format("{}{} ranks", places.size() == 2 ? "the other " : "", crowd.count);
    // Two calls of one collective are told apart only by their places.
    text += fmt::format("; {} {}", who,
                        whatItDoes(crowd.stack(), crowd.count > 1, crowd.stack().waitsIn == odd.stack().waitsIn));
  }
  return text;
}

Proof proofIn(const std::vector<Crowd>& places) {
  const ProcessStack& odd = places.front().stack();
  if (odd.stopped) return odd.deadEnd.empty() ? Proof::None : Proof::Frozen;
  const auto mayGetOn = [](const Crowd& crowd) {
    return crowd.stack().deadEnd.empty() && crowd.stack().waitsIn.empty();
  };
  if (std::ranges::any_of(places, mayGetOn)) return Proof::None;
  if (!odd.deadEnd.empty()) return Proof::DeadEnd;
  return places.size() > 1 ? Proof::Mismatch : Proof::None;
}

std::string whoIsIn(const Crowd& crowd) {
  constexpr std::array kNouns{"rank", "DataLoader worker", "other thread"};
  std::string text = fmt::format("{} {}{} in ", crowd.count, kNouns.at(static_cast<std::size_t>(crowd.stack().kind)),
                                 crowd.count > 1 ? "s" : "");
  const std::size_t pods = crowd.members.size();
  for (std::size_t i = 0; i < pods && i < kMaxReplicasListed; ++i)
    text += (i > 0 ? ", " : "") + crowd.members[i]->name();
  if (pods > kMaxReplicasListed) text += fmt::format(" and {} more pods", pods - kMaxReplicasListed);
  return text;
}

}  // namespace

bool stacksAreIn(const Situation& s, const Group& group, const StackRequest* request) {
  const Progress& progress = s.seen.progress;
  const auto owesAnswer = [&](const Member& member) {
    if (!member.trains() || member.state != ReplicaState::Running) return false;
    const auto* heard = progress.heartbeatOf(member.replica);
    // A new leader has heard nobody yet.
    if (heard == nullptr) return member.pod->supervised && !s.reached(s.seen.listeningSince + kHeartbeatExpiry);
    if (s.now - heard->time > kHeartbeatExpiry) return false;
    return request == nullptr || progress.stacks().awaits(member.replica);
  };
  return std::ranges::none_of(group, owesAnswer) ||
         (request != nullptr && s.reached(request->askedAt + kTimeToTakeStacks));
}

StackComparison compareStacks(const Situation& s, const Group& group, Time since) {
  StackComparison result{{.time = wholeSeconds(s.now), .attempt = s.status.attempt, .step = s.status.progress.step}};
  const StackCollection& collection = s.seen.progress.stacks();
  std::map<std::tuple<bool, std::string, std::string, std::string>, Crowd> ranksByPlace;
  std::map<std::pair<StackKind, std::uint64_t>, Crowd> byFrames;
  int pods = 0;
  for (const Member& member : group) {
    const auto* answer = collection.answerOf(member.replica, since);
    if (answer == nullptr && result.unheard == nullptr && member.trains() && member.active()) result.unheard = &member;
    if (answer == nullptr) continue;
    // A parameter server is always unlike the rest.
    const bool hasRanks = member.role() != Role::Ps;
    pods += hasRanks ? 1 : 0;
    for (const StackCollection::Entry& entry : *answer) {
      const ProcessStack& stack = entry.stack;
      byFrames[{stack.kind, entry.digest}].add(member, entry);
      if (stack.kind == StackKind::Rank && (hasRanks || stack.stopped))
        ranksByPlace[{stack.stopped, stack.waitsIn, stack.place, stack.deadEnd}].add(member, entry);
      if (!stack.deadEnd.empty() && !stack.stopped) result.inDeadEnds.insert(member.replica);
    }
  }
  if (ranksByPlace.empty()) return result;

  const std::vector<Crowd> places = byOddness(ranksByPlace);
  const ProcessStack& odd = places.front().stack();
  const std::string why = odd.deadEnd.empty() || odd.stopped ? "" : "; " + odd.deadEnd;
  result.record.summary = printable(summaryOfPlaces(places, pods) + why, kMaxMessageBytes * 3 / 4);
  result.record.place = places.front().stack().place;
  if (result.unheard == nullptr) result.proof = proofIn(places);
  if (places.size() > 1) result.oddOne = places.front().members.front();
  for (const Crowd& crowd : byOddness(byFrames)) {
    if (result.record.groups.size() < kMaxStackGroups)
      result.record.groups.push_back({whoIsIn(crowd), collection.framesOf(*crowd.first)});
  }
  return result;
}

}  // namespace trainingjob
