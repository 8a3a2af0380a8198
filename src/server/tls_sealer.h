#pragma once

#include <openssl/ssl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace trainingjob {

// Encrypts what a server still has to send on a TLS 1.3 connection, so that OpenSSL's state can be freed early.
// That state is about 15 KiB, which 10,000 waiting connections cannot afford. A sealer cannot decrypt.
//
// It takes over only if OpenSSL has sent no record under the same key, so no nonce can be used twice.
class TlsSealer {
 public:
  static constexpr std::size_t kMaxRecordBytes = 16384;

  TlsSealer() = default;
  TlsSealer(const TlsSealer&) = delete;
  TlsSealer& operator=(const TlsSealer&) = delete;
  ~TlsSealer() { forgetSecret(); }

  // Call it before the handshake. The sealer must outlive `tls`.
  void follow(SSL* tls);
  // If it returns true, `tls` must never write again.
  bool takeOver(const SSL* tls);
  // After takeOver(): the next record, for at most kMaxRecordBytes. Empty if OpenSSL fails.
  std::string seal(std::string_view text);

 private:
  void noteKeyLogLine(std::string_view line);
  void forgetSecret();
  bool derive(std::string_view label, std::span<unsigned char> into) const;

  std::array<unsigned char, EVP_MAX_MD_SIZE> secret_{};
  std::size_t secretSize_ = 0;  // 0 while there is none
  const SSL_CIPHER* suite_ = nullptr;
  std::uint64_t recordsSealed_ = 0;
};

}  // namespace trainingjob
