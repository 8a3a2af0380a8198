#include "base/paths.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

std::vector<std::string_view> segmentsOf(std::string_view path) {
  auto segments = split(path, '/');
  std::erase_if(segments, [](std::string_view segment) { return segment.empty() || segment == "."; });
  return segments;
}

}  // namespace

bool liesUnder(const std::string& path, const std::string& directory) {
  const auto inner = segmentsOf(path);
  const auto outer = segmentsOf(directory);
  if (path.starts_with('/') != directory.starts_with('/')) return false;
  const auto [outerRest, innerRest] = std::ranges::mismatch(outer, inner);
  return outerRest == outer.end() && std::find(innerRest, inner.end(), "..") == inner.end();
}

bool isInBucket(std::string_view path) {
  return path.starts_with("s3://") || path.starts_with("gs://") || path.starts_with("az://");
}

std::string plainPath(std::string_view path) {
  if (const std::size_t colon = path.find("://"); colon < path.find('/'))
    return std::string(path.substr(0, colon + 2)) + plainPath(path.substr(colon + 2));
  std::string plain;
  for (const std::string_view segment : segmentsOf(path)) plain.append("/").append(segment);
  return path.starts_with('/') ? plain : plain.erase(0, 1);
}

}  // namespace trainingjob
