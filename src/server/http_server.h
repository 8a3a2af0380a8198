#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "server/http.h"
#include "server/server_certificate.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace trainingjob {

// Serves HTTP/1.1 on every address, IPv4 and IPv6, on the context's thread. It must outlive the context's run.
// No client can make it hold more than a bounded request. Admission says what happens when it is full.
class HttpServer {
 public:
  struct Limits {
    std::size_t bodyBytes = 0;
    std::size_t connections = 0;  // parked ones come on top
  };

  // Port 0 picks a free one. With a certificate it speaks TLS only. Throws std::runtime_error when it cannot listen.
  HttpServer(boost::asio::io_context& context, int port, Limits limits, HttpHandler handler,
             std::optional<ServerCertificate> certificate = std::nullopt);
  ~HttpServer();

  int port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace trainingjob
