#include "protocol/directive.h"

#include "api/codec.h"
#include "api/exit_report.h"

namespace trainingjob {

template <>
struct codec::Fields<ProcessReport> {
  static void list(auto& value, auto&& field) {
    field("attempt", value.attempt);
    field("state", value.state);
    field("exitCode", value.exitCode);
    field("terminationMessage", value.terminationMessage);
    field("sentAt", value.sentAt);
  }
};

template <>
struct codec::Fields<RunValues> {
  static void list(auto& value, auto&& field) {
    field("attempt", value.attempt);
    field("resumeFrom", value.resumeFrom);
    field("keptPods", value.keptPods);
  }
};

Json directiveToJson(const Directive& directive) {
  Json json{{"order", nameOf(directive.order)}, {"attempt", directive.attempt}};
  if (directive.run) json["run"] = codec::encode(*directive.run);
  if (directive.memory) json["memory"] = codec::encode(*directive.memory);
  if (directive.fence) json["fence"] = true;
  if (directive.peerLost) json["peerLost"] = true;
  if (!directive.saveRequest.empty()) json["saveRequest"] = directive.saveRequest;
  if (directive.round.number > 0) json["round"] = codec::encode(directive.round);
  if (!directive.newAddresses.empty()) json["newAddresses"] = directive.newAddresses;
  if (!directive.succeeded.empty()) json["succeeded"] = codec::encode(directive.succeeded);
  if (directive.jobEnds) json["jobEnds"] = true;
  if (directive.delay > 0s) json["delayMs"] = directive.delay.count();
  return json;
}

std::optional<Directive> directiveFromJson(const Json& json) {
  const auto order = fromName<Directive::Order>(asText(child(json, "order")));
  if (!order) return std::nullopt;
  Directive directive{*order};
  try {
    codec::decodeField(json, "attempt", directive.attempt);
    codec::decodeField(json, "run", directive.run);
    codec::decodeField(json, "memory", directive.memory);
    codec::decodeField(json, "fence", directive.fence);
    codec::decodeField(json, "peerLost", directive.peerLost);
    codec::decodeField(json, "saveRequest", directive.saveRequest);
    codec::decodeField(json, "round", directive.round);
    codec::decodeField(json, "newAddresses", directive.newAddresses);
    codec::decodeField(json, "succeeded", directive.succeeded);
    codec::decodeField(json, "jobEnds", directive.jobEnds);
  } catch (const codec::Error&) {
    return std::nullopt;
  }
  directive.delay = std::clamp<Duration>(Duration(asInteger(child(json, "delayMs")).value_or(0)), 0s, 10s);
  if (directive.run && directive.run->attempt != directive.attempt) return std::nullopt;
  return directive;
}

Json processToJson(const ProcessReport& process) { return codec::encode(process); }

std::optional<ProcessReport> processFromJson(const Json& json) {
  auto process = codec::tryDecode<ProcessReport>(json);
  if (process) process->terminationMessage = std::string(lastBytes(process->terminationMessage, kMaxTerminationBytes));
  return process;
}

}  // namespace trainingjob
