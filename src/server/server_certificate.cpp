#include "server/server_certificate.h"

#include <spdlog/spdlog.h>

#include <boost/asio/ssl/context.hpp>

namespace trainingjob {
namespace {

namespace ssl = boost::asio::ssl;

constexpr std::chrono::seconds kReloadInterval{5};

}  // namespace

ServerCertificate::ServerCertificate(std::string certificateFile, std::string keyFile)
    : certificateFile_(std::move(certificateFile)), keyFile_(std::move(keyFile)) {
  load();
}

void ServerCertificate::load() {
  loadedAt_ = std::chrono::steady_clock::now();
  auto context = std::make_shared<ssl::context>(ssl::context::tls_server);
  SSL_CTX* native = context->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // No client resumes a session, and each would be kept.
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  // A connection that waits then holds no buffers, which are 34 KiB.
  SSL_CTX_set_mode(native, SSL_MODE_RELEASE_BUFFERS);
  const bool certificateRead = SSL_CTX_use_certificate_chain_file(native, certificateFile_.c_str()) == 1;
  const bool keyFits = SSL_CTX_use_PrivateKey_file(native, keyFile_.c_str(), SSL_FILETYPE_PEM) == 1 &&
                       SSL_CTX_check_private_key(native) == 1;
  ERR_clear_error();
  if (!certificateRead) throw std::runtime_error("cannot read a PEM certificate from " + certificateFile_);
  if (!keyFits) throw std::runtime_error("cannot read the key of that certificate from " + keyFile_);
  context_ = std::move(context);
}

std::shared_ptr<ssl::context> ServerCertificate::current() {
  try {
    if (std::chrono::steady_clock::now() - loadedAt_ >= kReloadInterval) load();
  } catch (const std::runtime_error& error) {
    spdlog::warn("keeping the last certificate: {}", error.what());
  }
  return context_;
}

}  // namespace trainingjob
