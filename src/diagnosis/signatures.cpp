#include "diagnosis/signatures.h"

#include "diagnosis/pattern_set.h"

namespace trainingjob {
namespace {

struct Index {
  std::vector<const SignatureGroup*> groups;
  PatternSet patterns;
};

Index buildIndex() {
  std::vector<const SignatureGroup*> groups;
  std::vector<std::string_view> patterns;
  for (const SignatureGroup& group : signatureTable()) {
    patterns.insert(patterns.end(), group.patterns.begin(), group.patterns.end());
    groups.resize(patterns.size(), &group);
  }
  return {.groups = std::move(groups), .patterns = PatternSet(patterns)};
}

}  // namespace

const SignatureGroup* findSignature(std::string_view line) {
  static const Index index = buildIndex();
  const std::vector<int> found = index.patterns.matches(line);
  return found.empty() ? nullptr : index.groups[found.front()];
}

}  // namespace trainingjob
