#include "cli/history.h"

#include <fmt/core.h>

#include "api/codec.h"
#include "cli/job_client.h"
#include "cli/table.h"
#include "progress/history.h"

namespace trainingjob::cli {
namespace {

Json costToJson(const AttemptCost& cost) {
  Json json = codec::encode(cost.record);
  if (!cost.ended) json.erase("endTime");
  if (cost.stepsRedone) json["stepsRedone"] = *cost.stepsRedone;
  if (cost.lost) json["lostSeconds"] = cost.lost->count();
  if (!cost.parts.empty()) json["lostSecondsByPart"] = codec::encode(cost.parts);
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

void printParts(const std::vector<AttemptCost>& costs, std::ostream& out) {
  std::vector<Row> rows{{"LOST-AFTER", "NOTICING", "STOPPING", "WAITING-FOR-PODS", "STARTING-UP", "REDOING"}};
  for (const AttemptCost& cost : costs) {
    if (cost.parts.empty()) continue;
    Row& row = rows.emplace_back(Row{fmt::format("attempt {}", cost.record.attempt)});
    for (std::size_t part = 0; part < kNames<LostTo>.size(); ++part)
      row.push_back(formatDuration(LostTime(cost.parts)[static_cast<LostTo>(part)]));
  }
  if (rows.size() > 1) printColumns(std::move(rows), out << '\n');
}

}  // namespace

void showHistory(const Target& target, bool asJson, std::ostream& out) {
  const JobClient client(target);
  Json all = Json::array();
  std::vector<Row> rows{
      {"ATTEMPT", "STARTED", "RAN", "FROM-STEP", "TO-STEP", "STEPS-REDONE", "MINUTES-LOST", "ENDED-BY"}};
  std::int64_t redone = 0;
  bool someAreUnknown = false;
  Seconds lost{};
  const auto costs = costsOfAttempts(client.job().status, timeNow());
  for (const AttemptCost& cost : costs) {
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
  printParts(costs, out);
  const std::string steps = !someAreUnknown ? std::to_string(redone)
                            : redone > 0    ? fmt::format("at least {}", redone)
                                            : "an unknown number of";
  out << fmt::format("\nIn these attempts, {} steps were redone and {} minutes lost.\n", steps, minutesText(lost));
}

}  // namespace trainingjob::cli
