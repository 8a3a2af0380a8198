#include "cli/diagnose.h"

#include <fmt/core.h>

#include <istream>
#include <ostream>
#include <set>

#include "api/job.h"
#include "api/spec_fields.h"
#include "base/text.h"
#include "cli/manifest_file.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/repetition.h"
#include "diagnosis/rules.h"

namespace trainingjob::cli {
namespace {

std::string tailOf(std::istream& input) {
  std::string tail;
  std::string block(kMaxLogBytes, '\0');
  while (input.read(block.data(), kMaxLogBytes) || input.gcount() > 0) {
    tail.append(block, 0, input.gcount());
    tail = lastBytes(tail, kMaxLogBytes);
  }
  return tail;
}

// The API server would refuse these, and here a misspelt test would make a rule match everything.
void checkKeys(const Json& object, const std::string& path, auto known) {
  Json unknown = asObject(object);
  codec::Fields<decltype(known)>::list(known, [&](const char* key, auto&) { unknown.erase(key); });
  if (!unknown.empty())
    throw std::runtime_error(path + " has the unknown field " + printable(unknown.begin().key(), 64));
}

std::vector<Rule> rulesOf(const Json& job) {
  const Json& recovery = child(job, "spec", "recovery");
  checkKeys(recovery, "spec.recovery", RecoverySpec{});
  int index = 0;
  for (const Json& rule : asArray(child(recovery, "rules"))) {
    const std::string path = fmt::format("spec.recovery.rules[{}]", index++);
    checkKeys(rule, path, Rule{});
    if (child(rule, "exitCodes") == Json::array()) throw std::runtime_error(path + ".exitCodes is empty");
    if (child(rule, "action").is_null())
      throw std::runtime_error(path + " needs an action: Fail, Restart or AvoidNode");
  }
  const Job parsed = jobFromJson(job);
  if (!parsed.unreadable.empty()) throw std::runtime_error(parsed.unreadable);
  if (const std::string fault = invalidPattern(parsed.spec); !fault.empty()) throw std::runtime_error(fault);
  return parsed.spec.recovery.rules;
}

std::vector<Rule> rulesIn(const std::string& file) {
  auto jobs = readManifests(file);
  std::erase_if(jobs, [](const Manifest& manifest) { return asText(child(manifest.object, "kind")) != kKind; });
  if (jobs.size() != 1)
    throw std::runtime_error(
        fmt::format("{} must hold one object with `kind: TrainingJob`, and holds {}", file, jobs.size()));
  try {
    return rulesOf(jobs.front().object);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(jobs.front().place + ": " + printable(error.what(), kMaxMessageBytes));
  }
}

struct Outlook {
  Action action = Action::Restart;
  Action ifRepeated = Action::Restart;  // with no progress between
  std::string detail;
};

Outlook outlookOf(const Diagnosis& diagnosis, int exitCode, const std::optional<MatchedRule>& rule) {
  using enum Action;
  if (rule) return {rule->action, rule->action, fmt::format(", by spec.recovery.rules[{}]", rule->index)};
  if (cannotPass(diagnosis.cause, exitCode, diagnosis.message))
    return {Fail, Fail, ", unless the attempt saved a newer checkpoint"};
  if (tendsToRecur(diagnosis.cause)) return {Restart, Fail, " once; the job fails if it comes again with no progress"};
  switch (diagnosis.cause) {
    case Cause::SharedMemory: return {.detail = ", with a larger /dev/shm"};
    case Cause::Hardware: return {.detail = ", on another node"};
    case Cause::Preempted: return {.detail = ", spending no limit"};
    case Cause::Transient: return {.detail = ", for as long as spec.recovery.patienceSeconds allows"};
    default: return {.detail = ", as often as spec.recovery.maxRestartsWithoutProgress allows"};
  }
}

}  // namespace

void diagnose(const DiagnoseOptions& options, std::istream& log, std::ostream& out) {
  const std::vector<Rule> rules = options.jobFile.empty() ? std::vector<Rule>{} : rulesIn(options.jobFile);
  const std::string tail = tailOf(log);
  Pod pod{.exit = Exit{.code = options.exitCode, .reason = options.reason, .message = tail, .unprompted = true}};
  // These are a pod's reasons rather than a container's, but kubectl shows both in one column.
  const std::set<std::string> rejections{"Evicted",  "Terminated", "NodeShutdown",
                                         "NodeLost", "Preempting", "UnexpectedAdmissionError"};
  if (rejections.contains(options.reason))
    pod = {.rejection = Explanation{options.reason, printable(tail, kMaxMessageBytes)}};
  const Diagnosis diagnosis = trainingjob::diagnose(pod, /*attempt=*/0);
  const auto rule = matchRule(rules, diagnosis.cause, options.exitCode, tail + "\n" + diagnosis.message);
  const Outlook outlook = outlookOf(diagnosis, options.exitCode, rule);
  if (!options.json) {
    out << fmt::format("cause:  {}\nline:   {}\naction: {}{}\n", nameOf(diagnosis.cause), diagnosis.message,
                       nameOf(outlook.action), outlook.detail);
    return;
  }
  Json answer{{"cause", nameOf(diagnosis.cause)},
              {"line", diagnosis.message},
              {"action", nameOf(outlook.action)},
              {"ifRepeated", nameOf(outlook.ifRepeated)}};
  if (rule) answer["rule"] = rule->index;
  out << dumpJson(answer) << '\n';
}

}  // namespace trainingjob::cli
