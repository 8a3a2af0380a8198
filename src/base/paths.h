#pragma once

#include <string>
#include <string_view>

namespace trainingjob {

// Whether the path is the directory or lies under it, with no ".." to lead out again. Both may be URIs.
bool liesUnder(const std::string& path, const std::string& directory);

// Whether the path is a URI of S3, Google Cloud Storage or Azure's Blob Storage.
bool isInBucket(std::string_view path);

// Without doubled and final slashes, and without "." segments. The root is empty. A URI keeps its "://".
std::string plainPath(std::string_view path);
inline bool isSamePath(std::string_view a, std::string_view b) { return plainPath(a) == plainPath(b); }

}  // namespace trainingjob
