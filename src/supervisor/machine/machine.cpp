#include "supervisor/machine/machine.h"

#include <algorithm>
#include <csignal>

#include "supervisor/machine/transition.h"

namespace trainingjob::keeper {

State initialState(std::optional<PodSettings> pod, Instant now) {
  if (!pod || !pod->standsBy) return {.pod = pod, .command = {.attempt = pod ? pod->firstAttempt : 0}};
  const int before = pod->firstAttempt - 1;
  const End end{.exitCode = exitCodeOfSignal(SIGTERM), .toldToStop = true, .stoppedByDirective = true};
  return {std::move(pod), Standby{now}, {.attempt = before, .exists = false, .end = end}, {.stoppedThrough = before}};
}

std::vector<Action> step(State& state, const Event& event, Instant now) {
  Transition transition(state, now);
  std::visit([&](const auto& each) { transition.on(each); }, event);
  return std::move(transition.actions);
}

bool runsUndisturbed(const State& state) {
  return std::holds_alternative<Running>(state.stage) && !state.command.stoppedByDirective &&
         state.command.lastStopSignal == 0;
}

bool needsProcesses(const State& state) {
  if (const auto* holding = std::get_if<Holding>(&state.stage)) return holding->mustAsk;
  if (std::holds_alternative<Running>(state.stage)) return state.command.end.has_value();
  return std::holds_alternative<Ending>(state.stage) || std::holds_alternative<Killing>(state.stage);
}

Duration timeToNextTick(const State& state, Instant now) {
  const auto& save = state.command.save;
  if (state.command.question) return kPollInterval / 5;
  if (save && save->moment && save->step < SaveStep::Signalled)
    return std::clamp<Duration>(*save->moment - now, 1ms, kPollInterval);
  const bool isBusy = std::holds_alternative<Holding>(state.stage) || needsProcesses(state);
  return isBusy || (save && std::holds_alternative<Running>(state.stage)) ? kPollInterval : 1s;
}

Goal* Transition::goal() const {
  if (auto* holding = std::get_if<Holding>(&state_.stage)) return &holding->goal;
  if (auto* ending = std::get_if<Ending>(&state_.stage)) return &ending->goal;
  auto* killing = std::get_if<Killing>(&state_.stage);
  return killing != nullptr ? &killing->goal : nullptr;
}

}  // namespace trainingjob::keeper
