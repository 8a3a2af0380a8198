#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace trainingjob::net {
namespace {

std::shared_ptr<BIO> open(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

std::vector<std::shared_ptr<X509>> certificatesIn(const std::string& pem, const std::string& what) {
  std::vector<std::shared_ptr<X509>> certificates;
  const auto input = open(pem);
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  ERR_clear_error();
  if (certificates.empty()) throw std::runtime_error(what + " holds no PEM certificate");
  return certificates;
}

// A static program runs on systems that keep them elsewhere than its OpenSSL was built for.
std::string systemAuthoritiesFile() {
  if (const auto& given = givenAuthoritiesFile()) return *given;
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(file)) return file;
  }
  return "/etc/ssl/cert.pem";
}

}  // namespace

TlsMaterial::TlsMaterial(const std::string& authoritiesPem) {
  // The system's openssl.cnf is for its own build, and may name modules that a static program cannot load.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  authorities_.reset(X509_STORE_new(), X509_STORE_free);
  if (authoritiesPem.empty()) return;
  for (const auto& authority : certificatesIn(authoritiesPem, "the certificate authority"))
    X509_STORE_add_cert(authorities_.get(), authority.get());
}

TlsMaterial TlsMaterial::ofSystem() {
  TlsMaterial material("");
  X509_STORE_load_file(material.authorities_.get(), systemAuthoritiesFile().c_str());
  return material;
}

void TlsMaterial::setClientCertificate(const std::string& chainPem, const std::string& keyPem) {
  chain_ = certificatesIn(chainPem, "the client certificate");
  key_.reset(PEM_read_bio_PrivateKey(open(keyPem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  if (!key_) throw std::runtime_error("the client key is not a PEM private key");
}

std::shared_ptr<SSL_CTX> TlsMaterial::context(bool verifies) const {
  std::shared_ptr<SSL_CTX> made(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  applyTo(made.get());
  SSL_CTX_set_verify(made.get(), verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  // HTTP itself tells a whole answer from one that was cut.
  SSL_CTX_set_options(made.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_quiet_shutdown(made.get(), 1);
  return made;
}

void TlsMaterial::applyTo(SSL_CTX* context) const {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set1_cert_store(context, authorities_.get());
  if (chain_.empty()) return;
  SSL_CTX_use_certificate(context, chain_.front().get());
  SSL_CTX_use_PrivateKey(context, key_.get());
  for (std::size_t i = 1; i < chain_.size(); ++i) SSL_CTX_add1_chain_cert(context, chain_[i].get());
}

void skipSystemAuthorities() {
  givenAuthoritiesFile();
  setenv(kAuthoritiesVariable, "/dev/null", 1);
}

const std::optional<std::string>& givenAuthoritiesFile() {
  static const char* const given = std::getenv(kAuthoritiesVariable);
  static const auto file = given != nullptr ? std::optional<std::string>(given) : std::nullopt;
  return file;
}

}  // namespace trainingjob::net
