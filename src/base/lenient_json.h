#pragma once

#include "base/json.h"

namespace trainingjob {

// Also reads the bare NaN, Infinity and -Infinity that Python's json module writes, as strings.
Json parseLenientJson(std::string_view text);

// A number, or a string that holds one, such as "0.4" or "NaN".
std::optional<double> asNumber(const Json& json);

}  // namespace trainingjob
