#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trainingjob::net {

// Either alphabet, padded or not. Empty when malformed.
std::optional<std::string> decodeBase64(std::string_view text);

std::string encodeBase64(const std::string& bytes);

// The 32 bytes of the digest.
std::string sha256(std::string_view text);

}  // namespace trainingjob::net
