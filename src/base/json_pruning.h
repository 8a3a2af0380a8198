#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace trainingjob {

// Empties each array that is the value of one of these keys, at any depth, without parsing anything else. That is far
// cheaper than parsing the array. An array that never ends, or that a space precedes, is left as it is.
std::string withEmptyArrays(std::string_view json, std::initializer_list<std::string_view> keys);

}  // namespace trainingjob
