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
    if (child(rule, "action").is_null()) throw std::runtime_error(path + " needs an action: Fail or Restart");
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

std::string detailOf(Cause cause, const std::optional<MatchedRule>& rule) {
  if (rule) return fmt::format(", by spec.recovery.rules[{}]", rule->index);
  if (usualAction(cause) == Action::Fail) return ", unless the attempt saved a newer checkpoint";
  if (cause == Cause::SharedMemory) return ", with a larger /dev/shm";
  if (cause == Cause::Hardware) return ", on another node";
  return cause == Cause::Preempted ? ", spending no limit" : "";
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
  const std::string action = nameOf(rule ? rule->action : usualAction(diagnosis.cause));
  if (!options.json) {
    out << fmt::format("cause:  {}\nline:   {}\naction: {}{}\n", nameOf(diagnosis.cause), diagnosis.message, action,
                       detailOf(diagnosis.cause, rule));
    return;
  }
  Json answer{{"cause", nameOf(diagnosis.cause)}, {"line", diagnosis.message}, {"action", action}};
  if (rule) answer["rule"] = rule->index;
  out << dumpJson(answer) << '\n';
}

}  // namespace trainingjob::cli
