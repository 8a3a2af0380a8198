#include "api/attempt.h"

namespace trainingjob {
namespace {

auto* stopIn(auto& current) {
  if (auto* saving = std::get_if<stage::Saving>(&current)) return &saving->stop;
  if (auto* stopping = std::get_if<stage::Stopping>(&current)) return &stopping->stop;
  auto* waiting = std::get_if<stage::Waiting>(&current);
  return waiting != nullptr && waiting->stop ? &*waiting->stop : nullptr;
}

}  // namespace

const Stop* Attempt::stop() const { return stopIn(stage); }
Stop* Attempt::stop() { return stopIn(stage); }

const Replacement* Attempt::replacementOf(Replica replica) const {
  if (pods.replacements.empty()) return nullptr;
  const auto found = pods.replacements.find(replica.name());
  return found != pods.replacements.end() ? &found->second : nullptr;
}

int Attempt::timesReplaced(Replica replica) const {
  const Replacement* replacement = replacementOf(replica);
  return replacement != nullptr ? replacement->count : 0;
}

bool Attempt::abandoned(Replica replica) const {
  const Replacement* replacement = replacementOf(replica);
  return replacement != nullptr && replacement->abandoned;
}

}  // namespace trainingjob
