#pragma once

#include <functional>
#include <memory>
#include <string>

namespace trainingjob {

struct HttpRequest {
  std::string method;
  std::string path;  // without its query
  std::string bearerToken;
  std::string body;
  bool forwarded = false;  // by a follower
  std::string client;      // its IP address
  // A handler calls this once it trusts the client and will hold the answer back for long. The connection then no
  // longer counts against the server's limit, so the handler must bound how many it parks, and answer within a minute.
  // It may be called later, on the server's thread. After the answer it does nothing.
  std::function<void()> park = [] {};
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string contentType = "application/json";
  std::shared_ptr<const std::string> sharedBody;  // follows `body`, and is not copied
  std::string location;                           // of a redirect
};

// Must be called once, on the server's thread, at once or later.
using Respond = std::function<void(HttpResponse)>;
using HttpHandler = std::function<void(const HttpRequest&, const Respond&)>;

inline constexpr const char* kForwardedHeader = "X-Trainingjob-Forwarded";

// {"error": message}
HttpResponse refusal(int status, const std::string& message);

}  // namespace trainingjob
