#include "cli/run/code_store.h"

#include <fmt/format.h>

#include "api/names.h"
#include "cli/amounts.h"
#include "cli/run/folder.h"
#include "net/encoding.h"

namespace trainingjob::cli {
namespace {

// A ConfigMap holds 1 MiB.
constexpr std::size_t kPartBytes = 1'000'000;
constexpr std::size_t kMaxCodeOfANamespace = std::size_t{64} << 20;
constexpr const char* kCodeLabel = "trainingjob.dev/code";
constexpr const char* kBytesAnnotation = "trainingjob.dev/bytes";

}  // namespace

CodeSpec codeSpecOf(const std::string& packed) {
  CodeSpec code{.parts = static_cast<int>((packed.size() + kPartBytes - 1) / kPartBytes)};
  for (const unsigned char byte : net::sha256(packed).substr(0, 16)) code.digest += fmt::format("{:02x}", byte);
  return code;
}

void checkRoomForCode(Session& session, const std::string& packed) {
  const std::string digest = codeSpecOf(packed).digest;
  std::size_t others = 0;
  for (const Json& part :
       session.list({.path = session.corePath("configmaps?labelSelector=") + kube::encodeQuery(kCodeLabel),
                     .headers = {{"Accept", kube::kOnlyMetadataOfList}}})) {
    if (child(part, "metadata", "labels", kCodeLabel) == digest) return;
    others +=
        parseNumber<std::size_t>(asText(child(part, "metadata", "annotations", kBytesAnnotation))).value_or(kPartBytes);
  }
  if (others + packed.size() <= kMaxCodeOfANamespace) return;
  throw std::runtime_error(fmt::format(
      "the jobs of the namespace {} have {} of code already, and may have {}. Delete those that you no longer need; "
      "`kubectl trainingjob list` shows them",
      session.ns(), sizeText(others), sizeText(kMaxCodeOfANamespace)));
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
