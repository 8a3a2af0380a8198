#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace trainingjob {

// Specialised for each enum that is stored as text, with the names in the enum's order.
template <class Enum>
inline constexpr auto kNames = nullptr;

template <class Enum>
std::string nameOf(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> fromName(std::string_view name) {
  for (std::size_t i = 0; i < kNames<Enum>.size(); ++i) {
    if (name == kNames<Enum>[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace trainingjob
