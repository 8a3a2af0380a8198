#include "net/encoding.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

namespace trainingjob::net {
namespace {

const unsigned char* bytesOf(std::string_view text) { return reinterpret_cast<const unsigned char*>(&*text.begin()); }
unsigned char* bytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string standard;
  for (const char c : text) {
    if (c != '=' && c != ' ' && c != '\r' && c != '\n') standard += c == '-' ? '+' : c == '_' ? '/' : c;
  }
  const std::size_t length = standard.size() * 3 / 4;
  standard.append((4 - standard.size() % 4) % 4, '=');
  std::string decoded(standard.size(), '\0');
  if (EVP_DecodeBlock(bytesOf(decoded), bytesOf(standard), static_cast<int>(standard.size())) < 0) return std::nullopt;
  decoded.resize(length);
  return decoded;
}

std::string encodeBase64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return text;
}

std::string sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytesOf(text), text.size(), bytesOf(digest));
  return digest;
}

}  // namespace trainingjob::net
