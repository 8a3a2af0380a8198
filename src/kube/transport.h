#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/times.h"

namespace trainingjob::kube {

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

  bool ok() const { return status >= 200 && status < 300; }
  // Worth sending again, and for a write perhaps carried out all the same.
  bool transient() const { return status == 0 || status == 429 || status >= 500; }
  // This try or an earlier one may have been carried out without its answer saying so.
  bool unclear() const { return followsUnclearTry || (transient() && status != 429 && !unsent); }
  // In the API server's words.
  std::string message() const;
};

// HTTP to one server. Callbacks run on the loop, never before the call has returned, and `done` exactly once.
class Transport {
 public:
  using Done = std::function<void(const Response&)>;
  using OnData = std::function<void(std::string_view)>;

  virtual ~Transport() = default;

  void send(const Request& request, Done done) { stream(request, nullptr, std::move(done)); }
  // Passes on a successful answer's body as it arrives, and reads no more until onData has returned.
  // Without onData, the body is in the response.
  virtual void stream(const Request& request, OnData onData, Done done) = 0;
};

// Escapes text for use in a query.
std::string encodeQuery(std::string_view text);

}  // namespace trainingjob::kube
