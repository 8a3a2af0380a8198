#include "kube/token_review.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "net/encoding.h"

namespace trainingjob::kube {
namespace {

bool lists(const Json& list, const std::string& text) {
  return std::ranges::any_of(asArray(list), [&](const Json& item) { return asText(item) == text; });
}

}  // namespace

std::optional<TokenClaims> readClaims(const std::string& token, const std::string& audience) {
  const auto parts = split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  const Json claims = parseJson(net::decodeBase64(parts[1]).value_or(""));
  const std::string& podUid = asText(child(claims, "kubernetes.io", "pod", "uid"));
  const std::int64_t expiry = asInteger(child(claims, "exp")).value_or(0);
  if (podUid.empty() || !lists(child(claims, "aud"), audience) || !std::in_range<std::uint32_t>(expiry)) {
    return std::nullopt;
  }
  return TokenClaims{podUid, Time(Seconds(expiry))};
}

void reviewToken(Client& client, const std::string& lane, const std::string& token, const std::string& audience,
                 std::function<void(const TokenReview&)> done) {
  const Json review{{"apiVersion", "authentication.k8s.io/v1"},
                    {"kind", "TokenReview"},
                    {"spec", {{"token", token}, {"audiences", Json::array({audience})}}}};
  client.send(lane, {"POST", "/apis/authentication.k8s.io/v1/tokenreviews", dumpJson(review)},
              [audience, done = std::move(done)](const Response& response) {
                if (!response.ok()) {
                  spdlog::warn("reviewing a token: {}", response.message());
                  return done({});
                }
                const Json answer = parseJson(response.body);
                const Json& status = child(answer, "status");
                const auto& uids = asArray(child(status, "user", "extra", "authentication.kubernetes.io/pod-uid"));
                const bool valid = child(status, "authenticated") == true &&
                                   lists(child(status, "audiences"), audience) && uids.size() == 1;
                done({true, valid ? asText(uids.front()) : ""});
              });
}

}  // namespace trainingjob::kube
