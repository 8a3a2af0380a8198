#include "server/tls_sealer.h"

#include <openssl/err.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <memory>

namespace trainingjob {
namespace {

constexpr std::size_t kRecordHeaderBytes = 5;
constexpr std::size_t kNonceBytes = 12;
constexpr int kTagBytes = 16;

TlsSealer& sealerOf(const SSL* tls) { return *static_cast<TlsSealer*>(SSL_get_app_data(tls)); }

}  // namespace

void TlsSealer::follow(SSL* tls) {
  SSL_set_app_data(tls, this);
  // The key log is OpenSSL's only way to give out a traffic secret.
  SSL_CTX_set_keylog_callback(SSL_get_SSL_CTX(tls),
                              [](const SSL* each, const char* line) { sealerOf(each).noteKeyLogLine(line); });
  SSL_set_msg_callback(tls, [](int sent, int, int kind, const void*, std::size_t, SSL* each, void*) {
    if (sent != 0 && kind == SSL3_RT_HEADER) sealerOf(each).forgetSecret();
  });
}

void TlsSealer::noteKeyLogLine(std::string_view line) {
  if (!line.starts_with("SERVER_TRAFFIC_SECRET_0 ")) return;
  const char* hex = &line[line.rfind(' ') + 1];
  if (OPENSSL_hexstr2buf_ex(secret_.data(), secret_.size(), &secretSize_, hex, '\0') != 1) forgetSecret();
}

void TlsSealer::forgetSecret() {
  OPENSSL_cleanse(secret_.data(), secret_.size());
  secretSize_ = 0;
}

bool TlsSealer::takeOver(const SSL* tls) {
  if (secretSize_ == 0 || SSL_get_key_update_type(tls) != SSL_KEY_UPDATE_NONE) return false;
  if (SSL_SESSION_get_max_fragment_length(SSL_get_session(tls)) != TLSEXT_max_fragment_length_DISABLED) return false;
  suite_ = SSL_get_current_cipher(tls);
  const int cipher = SSL_CIPHER_get_cipher_nid(suite_);
  return cipher == NID_aes_128_gcm || cipher == NID_aes_256_gcm || cipher == NID_chacha20_poly1305;
}

// HKDF-Expand-Label of RFC 8446, section 7.1, with no context. Keys and nonces are shorter than one hash.
bool TlsSealer::derive(std::string_view label, std::span<unsigned char> into) const {
  const std::string name = "tls13 " + std::string(label);
  const std::string info =
      std::string{'\0', static_cast<char>(into.size()), static_cast<char>(name.size())} + name + '\0' + '\1';
  std::array<unsigned char, EVP_MAX_MD_SIZE> block{};
  const bool made =
      HMAC(SSL_CIPHER_get_handshake_digest(suite_), secret_.data(), static_cast<int>(secretSize_),
           reinterpret_cast<const unsigned char*>(info.data()), info.size(), block.data(), nullptr) != nullptr;
  std::copy_n(block.begin(), into.size(), into.begin());
  OPENSSL_cleanse(block.data(), block.size());
  return made;
}

// RFC 8446, sections 5.2 and 5.3.
std::string TlsSealer::seal(std::string_view text) {
  const std::size_t length = text.size() + 1 + kTagBytes;
  std::string record{SSL3_RT_APPLICATION_DATA, TLS1_2_VERSION_MAJOR, TLS1_2_VERSION_MINOR,
                     static_cast<char>(length >> 8), static_cast<char>(length)};
  record.append(text).append(1, SSL3_RT_APPLICATION_DATA).append(kTagBytes, '\0');
  auto* const header = reinterpret_cast<unsigned char*>(record.data());
  unsigned char* const content = header + kRecordHeaderBytes;
  const int contentSize = static_cast<int>(length) - kTagBytes;

  const EVP_CIPHER* cipher = EVP_get_cipherbynid(SSL_CIPHER_get_cipher_nid(suite_));
  std::array<unsigned char, EVP_MAX_KEY_LENGTH> key{};
  std::array<unsigned char, kNonceBytes> nonce{};
  const bool derived = derive("key", std::span(key).first(EVP_CIPHER_get_key_length(cipher))) && derive("iv", nonce);
  const std::uint64_t sequence = recordsSealed_++;
  for (std::size_t i = 0; i < sizeof(sequence); ++i) nonce[kNonceBytes - 1 - i] ^= (sequence >> (8 * i)) & 0xff;

  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> aead(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int written = 0;
  const bool sealed = derived && aead &&
                      EVP_EncryptInit_ex(aead.get(), cipher, nullptr, key.data(), nonce.data()) == 1 &&
                      EVP_EncryptUpdate(aead.get(), nullptr, &written, header, kRecordHeaderBytes) == 1 &&
                      EVP_EncryptUpdate(aead.get(), content, &written, content, contentSize) == 1 &&
                      EVP_EncryptFinal_ex(aead.get(), content + contentSize, &written) == 1 &&
                      EVP_CIPHER_CTX_ctrl(aead.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, content + contentSize) == 1;
  OPENSSL_cleanse(key.data(), key.size());
  ERR_clear_error();
  if (!sealed) return "";
  return record;
}

}  // namespace trainingjob
