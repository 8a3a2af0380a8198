#include "cli/history.h"

#include <fmt/core.h>

#include "api/codec.h"
#include "cli/job_client.h"
#include "cli/table.h"
#include "progress/history.h"

namespace trainingjob::cli {
namespace {

void addCost(AttemptCost& cost, const AttemptRecord* next, const Status& status, Time now) {
  const AttemptRecord& own = cost.record;
  std::optional<std::int64_t> resumesFrom = status.checkpoint ? status.checkpoint->step : 0;
  if (next != nullptr) resumesFrom = next->fromStep;
  if (own.lastStep && resumesFrom && !own.stepsPerLine)
    cost.stepsRedone = std::max<std::int64_t>(0, *own.lastStep - *resumesFrom);
  if (own.unsavedSteps) cost.stepsRedone = own.unsavedSteps;

  const auto keptUntil = own.savedTime ? own.savedTime : (own.firstStepTime ? own.firstStepTime : own.startTime);
  // The time for which a user has suspended a job is not lost.
  Time until = status.finished() || own.reason == "Suspended" ? own.endTime : now;
  if (next != nullptr && own.reason != "Suspended")
    until = next->firstStepTime.value_or(next->startTime.value_or(next->endTime));
  if (keptUntil) cost.lost = std::max(0s, std::chrono::round<Seconds>(until - *keptUntil));
}

Json costToJson(const AttemptCost& cost) {
  Json json = codec::encode(cost.record);
  if (!cost.ended) json.erase("endTime");
  if (cost.stepsRedone) json["stepsRedone"] = *cost.stepsRedone;
  if (cost.lost) json["lostSeconds"] = cost.lost->count();
  return json;
}

std::string minutesText(Seconds time) { return fmt::format("{:.1f}", toSeconds(time) / 60); }

Row rowOf(const AttemptCost& cost) {
  const AttemptRecord& own = cost.record;
  const auto text = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; };
  return {std::to_string(own.attempt),
          own.startTime ? formatTime(*own.startTime) : "",
          own.startTime ? formatDuration(own.endTime - *own.startTime) : "",
          text(own.fromStep),
          text(own.lastStep),
          text(cost.stepsRedone),
          cost.lost ? minutesText(*cost.lost) : "",
          own.reason + (own.message.empty() ? "" : ": " + own.message)};
}

}  // namespace

std::vector<AttemptCost> costsOfAttempts(const Status& status, Time now) {
  std::vector<AttemptCost> costs;
  costs.reserve(status.history.size() + 1);
  for (const AttemptRecord& record : status.history) costs.push_back({record});
  if (status.attempt > 0 && (costs.empty() || costs.back().record.attempt < status.attempt)) {
    costs.push_back({recordOfAttempt(status, status.completionTime.value_or(now)), status.finished()});
    costs.back().record.reason = nameOf(status.phase);
  }
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (costs[i].ended && costs[i].record.reason != "Succeeded")
      addCost(costs[i], i + 1 < costs.size() ? &costs[i + 1].record : nullptr, status, now);
  }
  return costs;
}

void showHistory(const Target& target, bool asJson, std::ostream& out) {
  const JobClient client(target);
  Json all = Json::array();
  std::vector<Row> rows{
      {"ATTEMPT", "STARTED", "RAN", "FROM-STEP", "TO-STEP", "STEPS-REDONE", "MINUTES-LOST", "ENDED-BY"}};
  std::int64_t redone = 0;
  bool someAreUnknown = false;
  Seconds lost{};
  for (const AttemptCost& cost : costsOfAttempts(client.job().status, timeNow())) {
    all.push_back(costToJson(cost));
    rows.push_back(rowOf(cost));
    if (!cost.ended) rows.back().back() = "(" + cost.record.reason + ")";
    someAreUnknown |= cost.lost && cost.record.lastStep && !cost.stepsRedone;
    redone += cost.stepsRedone.value_or(0);
    lost += cost.lost.value_or(0s);
  }
  if (asJson) {
    out << dumpJson(all) << '\n';
    return;
  }
  printColumns(std::move(rows), out);
  const std::string steps = !someAreUnknown ? std::to_string(redone)
                            : redone > 0    ? fmt::format("at least {}", redone)
                                            : "an unknown number of";
  out << fmt::format("\nIn these attempts, {} steps were redone and {} minutes lost.\n", steps, minutesText(lost));
}

}  // namespace trainingjob::cli
