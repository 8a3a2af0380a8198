#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kube/client.h"

namespace trainingjob::kube {

// What a pod's projected token says of itself. Nothing in it is to be believed before a review.
struct TokenClaims {
  std::string podUid;
  Time expiry;
};

// Empty unless the text has the form of a pod's token for the audience.
std::optional<TokenClaims> readClaims(const std::string& token, const std::string& audience);

struct TokenReview {
  bool answered = false;  // false when the API server could not be asked
  std::string podUid;     // empty unless the token is valid
};

void reviewToken(Client& client, const std::string& lane, const std::string& token, const std::string& audience,
                 std::function<void(const TokenReview&)> done);

}  // namespace trainingjob::kube
