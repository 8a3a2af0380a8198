#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trainingjob::net {

// A connection's certificates, parsed once for all its sockets.
class TlsMaterial {
 public:
  // Trusts the authorities of that PEM alone, or nobody if it is empty. These throw std::runtime_error when a PEM
  // cannot be read.
  explicit TlsMaterial(const std::string& authoritiesPem);
  static TlsMaterial ofSystem();
  void setClientCertificate(const std::string& chainPem, const std::string& keyPem);

  // Returns a context for blocking connections.
  std::shared_ptr<SSL_CTX> context(bool verifies) const;
  // Replaces the context's authorities, so that the system's are not trusted beside the cluster's.
  void applyTo(SSL_CTX* context) const;

 private:
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<std::shared_ptr<X509>> chain_;
  std::shared_ptr<EVP_PKEY> key_;
};

// Keeps each new TLS context from parsing the system's authorities, which takes 33 ms and is then thrown away.
// Call it before any thread starts.
void skipSystemAuthorities();

inline constexpr const char* kAuthoritiesVariable = "SSL_CERT_FILE";
// That variable as it was before skipSystemAuthorities() changed it.
const std::optional<std::string>& givenAuthoritiesFile();

}  // namespace trainingjob::net
