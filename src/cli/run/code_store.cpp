#include "cli/run/code_store.h"

#include <fmt/format.h>

#include <thread>

#include "api/names.h"
#include "cli/amounts.h"
#include "cli/interruption.h"
#include "cli/run/folder.h"
#include "net/encoding.h"

namespace trainingjob::cli {
namespace {

// A ConfigMap holds 1 MiB.
constexpr std::size_t kPartBytes = 1'000'000;
constexpr std::size_t kMaxCodeOfANamespace = std::size_t{64} << 20;
constexpr const char* kCodeLabel = "trainingjob.dev/code";
constexpr const char* kBytesAnnotation = "trainingjob.dev/bytes";

std::vector<Json> withCodeLabel(Session& session, const std::string& path) {
  return session.list({.path = path + "?labelSelector=" + kube::encodeQuery(kCodeLabel),
                       .headers = {{"Accept", kube::kOnlyMetadataOfList}}});
}

std::string digestOn(const Json& object) { return asText(child(object, "metadata", "labels", kCodeLabel)); }

std::size_t bytesOn(const Json& object) {
  return parseNumber<std::size_t>(asText(child(object, "metadata", "annotations", kBytesAnnotation)))
      .value_or(kPartBytes);
}

std::size_t sumOf(const std::map<std::string, std::size_t>& bytesByDigest) {
  std::size_t sum = 0;
  for (const auto& [digest, bytes] : bytesByDigest) sum += bytes;
  return sum;
}

}  // namespace

CodeSpec codeSpecOf(const std::string& packed) {
  CodeSpec code{.parts = static_cast<int>((packed.size() + kPartBytes - 1) / kPartBytes)};
  for (const unsigned char byte : net::sha256(packed).substr(0, 16)) code.digest += fmt::format("{:02x}", byte);
  return code;
}

void askRoomForCode(const std::string& packed, Json& manifest) {
  manifest["metadata"]["labels"][kCodeLabel] = codeSpecOf(packed).digest;
  manifest["metadata"]["annotations"][kBytesAnnotation] = std::to_string(packed.size());
}

Json patchOnceCodeIsStored() {
  return {{"metadata", {{"labels", {{kCodeLabel, nullptr}}}, {"annotations", {{kBytesAnnotation, nullptr}}}}}};
}

void awaitRoomForCode(Session& session, const Job& job, std::size_t bytes) {
  const auto placeInLine = [](const Json& asker) {
    return std::pair(asText(child(asker, "metadata", "creationTimestamp")), asText(child(asker, "metadata", "name")));
  };
  const std::string& digest = job.spec.code.digest;
  for (const Time givesUpAt = timeNow() + kLongestOutage / 2;; std::this_thread::sleep_for(kCheckInterval / 2)) {
    DeferredInterruption::check();
    // In this order, the code of a job that stops asking in between is still counted.
    std::vector<Json> askers = withCodeLabel(session, session.jobsPath());
    std::map<std::string, std::size_t> stored;
    for (const Json& part : withCodeLabel(session, session.corePath("configmaps")))
      stored[digestOn(part)] += bytesOn(part);
    if (stored.contains(digest)) return;
    std::ranges::sort(askers, {}, placeInLine);
    auto all = stored, upToOurs = stored;
    bool isEarlier = true;
    for (const Json& asker : askers) {
      const std::string theirs = digestOn(asker);
      all[theirs] = std::max(all[theirs], bytesOn(asker));
      if (isEarlier || stored.contains(theirs)) upToOurs[theirs] = all[theirs];
      isEarlier &= child(asker, "metadata", "uid") != job.uid;
    }
    all[digest] = upToOurs[digest] = bytes;
    if (sumOf(all) <= kMaxCodeOfANamespace) return;
    if (sumOf(upToOurs) <= kMaxCodeOfANamespace && timeNow() < givesUpAt) continue;
    throw std::runtime_error(fmt::format(
        "the jobs of the namespace {} have or are storing {} of code, and may have {}. Delete those that you no longer "
        "need; `kubectl trainingjob list` shows them",
        session.ns(), sizeText(sumOf(all) - bytes), sizeText(kMaxCodeOfANamespace)));
  }
}

void storeCodePart(Session& session, const Job& job, const std::string& packed, int part) {
  const std::string name = codePartName(job.spec.code, part);
  const kube::Request share{
      "PATCH",
      session.corePath("configmaps/" + name),
      dumpJson(coOwnership(job)),
      {{"Content-Type", "application/strategic-merge-patch+json"}, {"Accept", kube::kOnlyMetadata}}};
  kube::Response response = session.http().send(share);
  if (response.status == kube::kNotFound && !packed.empty()) {
    const std::string bytes = packed.substr(part * kPartBytes, kPartBytes);
    Json object = coOwnership(job);
    object["metadata"].update({{"name", name},
                               {"labels", {{kCodeLabel, job.spec.code.digest}}},
                               {"annotations", {{kBytesAnnotation, std::to_string(bytes.size())}}}});
    object.update({{"immutable", true}, {"binaryData", {{kCodeKey, net::encodeBase64(bytes)}}}});
    response = session.http().send(
        {"POST", session.corePath("configmaps"), dumpJson(object), {{"Accept", kube::kOnlyMetadata}}});
    // Another job of the same sweep was quicker.
    if (response.status == kube::kConflict) response = session.http().send(share);
  }
  session.check(response);
}

}  // namespace trainingjob::cli
