#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming)

namespace trainingjob {

// Speaks TLS to one host, and trusts only the authorities in one file.
class TlsClient {
 public:
  TlsClient(std::string host, const std::string& caFile);

  // Sends the request on a connected socket, and reads until the server closes it. Empty on any failure.
  std::string exchange(int socket, const std::string& request) const;

 private:
  std::string host_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace trainingjob
