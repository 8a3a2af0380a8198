#pragma once

#include <vector>

#include "net/http.h"
#include "net/wire.h"

namespace trainingjob::net {

// Where a server is, and how to reach it.
struct Endpoint {
  Url server;
  std::optional<Url> proxy;
  std::optional<Url> address;  // connects to this host and port in the server's place
  std::string tlsName;         // that the certificate must hold, if it is not the server's
  std::shared_ptr<SSL_CTX> tls;
};

// The one blocking HTTP client. It needs no shared library, and follows no redirect. Each thread needs its own.
class HttpClient {
 public:
  // Also called once a second with no data. Returns whether to go on.
  using OnData = std::function<bool(std::string_view)>;

  struct Options {
    Patience patience;
    std::vector<std::pair<std::string, std::string>> moreHeaders;  // an empty value leaves the header out
    std::size_t mostBodyBytes = std::size_t{1} << 40;
    OnData onData;  // gets a successful answer's body as it arrives, which is then not in the response
  };

  explicit HttpClient(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  // Throws std::runtime_error for a header that holds a line break.
  Response send(const Request& request, const Options& options);

 private:
  std::unique_ptr<Wire> open(const Patience& patience) const;
  std::string format(const Request& request, const Options& options) const;
  // Throws Wire::Broken.
  Response exchange(const Request& request, const Options& options);

  Endpoint endpoint_;
  std::unique_ptr<Wire> wire_;  // between requests, only if it can take another
  bool answerHasBegun_ = false;
};

}  // namespace trainingjob::net
