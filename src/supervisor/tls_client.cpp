#include "supervisor/tls_client.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

namespace trainingjob {
namespace {

constexpr std::size_t kMaxAnswerBytes = 65536;

}  // namespace

TlsClient::TlsClient(std::string host, const std::string& caFile) : host_(std::move(host)) {
  // The image's own openssl.cnf is for another build, and may name modules that a static program cannot load.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  context_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_load_verify_file(context_.get(), caFile.c_str());
}

std::string TlsClient::exchange(int socket, const std::string& request) const {
  const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context_.get()), SSL_free);
  std::string answer;
  if (tls && SSL_set_fd(tls.get(), socket) == 1 && SSL_set1_host(tls.get(), host_.c_str()) == 1 &&
      SSL_connect(tls.get()) == 1 && SSL_write(tls.get(), request.data(), static_cast<int>(request.size())) > 0) {
    std::array<char, 4096> piece{};
    std::size_t size = 0;
    while (answer.size() < kMaxAnswerBytes && SSL_read_ex(tls.get(), piece.data(), piece.size(), &size) == 1)
      answer.append(piece.data(), size);
  }
  ERR_clear_error();
  return answer;
}

}  // namespace trainingjob
