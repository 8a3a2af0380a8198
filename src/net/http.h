#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/times.h"

namespace trainingjob::net {

inline constexpr int kOk = 200;
inline constexpr int kRedirect = 307;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;

struct Request {
  std::string method = "GET";
  std::string path;  // with its query, already encoded
  std::string body;  // JSON, unless a header says otherwise
  std::map<std::string, std::string> headers;
  Seconds silenceTimeout{30};
};

struct Response {
  int status = 0;  // 0 when no whole answer came, and the body then says why
  std::string body;
  std::optional<Seconds> retryAfter;
  bool unsent = false;  // a refusal of our own, such as for want of credentials; the body says why
  bool followsUnclearTry = false;
  std::string location;

  bool ok() const { return status >= 200 && status < 300; }
  // Worth sending again, and for a write perhaps carried out all the same.
  bool transient() const { return status == 0 || status == 429 || status >= 500; }
  // This try or an earlier one may have been carried out without its answer saying so.
  bool unclear() const { return followsUnclearTry || (transient() && status != 429 && !unsent); }
  // In the server's words.
  std::string message() const;
};

// Escapes text for use in a query or a path.
std::string encodeQuery(std::string_view text);

}  // namespace trainingjob::net
