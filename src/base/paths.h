#pragma once

#include <string>

namespace trainingjob {

// Whether the path is the directory or lies under it, with no ".." to lead out again. Both may be URIs.
bool liesUnder(const std::string& path, const std::string& directory);

}  // namespace trainingjob
