#pragma once

#include "access/connection.h"
#include "access/http.h"
#include "net/http_client.h"

namespace trainingjob::kube {

// Sends requests with a Connection's credentials, for a command that does one thing at a time.
class BlockingClient {
 public:
  using OnData = net::HttpClient::OnData;

  // Throws std::runtime_error when the server's or the proxy's URL cannot be read.
  explicit BlockingClient(Connection connection);

  const Connection& connection() const { return connection_; }

  Response send(const Request& request) { return stream(request, nullptr); }
  // Passes on a successful answer's body as it arrives. Without onData, the body is in the response.
  Response stream(const Request& request, const OnData& onData);

 private:
  void renewCredential();

  Connection connection_;
  net::Endpoint endpoint_;
  std::optional<net::HttpClient> http_;  // made anew for each client certificate
};

}  // namespace trainingjob::kube
