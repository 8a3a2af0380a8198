#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "api/cause.h"

namespace trainingjob {

// How far the words of a signature can be trusted.
enum class Evidence {
  Certain,     // nothing else in the log explains it away
  Specific,    // names its cause
  LostPeer,    // another process went away
  Connection,  // a lost peer, unless a storage client is in sight
  Symptom,     // follows from a failure that other lines may name
  TypeOnly,    // a kind of exception that usually means a bug
  None,
};

struct SignatureGroup {
  std::string_view printedBy;
  Cause cause;
  Evidence evidence;
  // RE2 patterns, each searched for within one line.
  std::vector<std::string_view> patterns;
};

// Where several groups match one error, the earliest decides.
std::span<const SignatureGroup> signatureTable();

// The earliest group that matches, or null.
const SignatureGroup* findSignature(std::string_view line);

}  // namespace trainingjob
