#pragma once

#include <array>
#include <compare>
#include <string>

#include "api/enum_names.h"
#include "base/text.h"

namespace trainingjob {

// In rank order. TensorBoard labels a pod, but is no role of a replica.
enum class Role { Chief, Worker, Ps, Evaluator, TensorBoard };
inline constexpr std::array kRoles{Role::Chief, Role::Worker, Role::Ps, Role::Evaluator};
template <>
inline constexpr auto kNames<Role> = std::array{"chief", "worker", "ps", "evaluator", "tensorboard"};

// A place in the job, which a new pod fills in each attempt.
struct Replica {
  Role role = Role::Chief;
  int index = 0;

  std::string name() const { return nameOf(role) + "-" + std::to_string(index); }
  auto operator<=>(const Replica&) const = default;
};

inline std::optional<Replica> parseReplica(std::string_view name) {
  const auto parts = split(name, '-');
  if (parts.size() != 2) return std::nullopt;
  const auto role = fromName<Role>(parts[0]);
  const auto index = parseNumber<int>(parts[1]);
  return role && index ? std::optional(Replica{*role, *index}) : std::nullopt;
}

}  // namespace trainingjob
