#pragma once

#include <string>

#include "cli/session.h"

// Command lines for the user to type. Pure.
namespace trainingjob::cli {

// In quotes, unless a shell would read it as one plain word anyway.
std::string shellWord(const std::string& text);

// The flags that say where the job is, each after a space.
std::string flagsOf(const Target& target);

}  // namespace trainingjob::cli
