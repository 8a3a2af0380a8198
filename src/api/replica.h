#pragma once

#include <array>
#include <compare>
#include <map>
#include <string>

#include "api/enum_names.h"
#include "base/text.h"

namespace trainingjob {

// In rank order.
enum class Role { Chief, Worker, Ps, Evaluator };
inline constexpr std::array kRoles{Role::Chief, Role::Worker, Role::Ps, Role::Evaluator};
template <>
inline constexpr auto kNames<Role> = std::array{"chief", "worker", "ps", "evaluator"};

template <class Value>
using ByRole = std::map<Role, Value>;

enum class OnFailure { RestartJob, RestartReplica };
template <>
inline constexpr auto kNames<OnFailure> = std::array{"RestartJob", "RestartReplica"};

struct RoleTraits {
  // Training needs it. A role that does not train only looks on: no other waits for it, its steps are not the job's,
  // it queues by itself, and it never fails the job.
  bool trains;
  bool hasRank;         // in the framework's collective
  OnFailure onFailure;  // unless the spec says otherwise
};

inline constexpr RoleTraits traitsOf(Role role) {
  constexpr std::array<RoleTraits, kRoles.size()> kTraits{{
      /* chief     */ {.trains = true, .hasRank = true, .onFailure = OnFailure::RestartJob},
      /* worker    */ {.trains = true, .hasRank = true, .onFailure = OnFailure::RestartJob},
      /* ps        */ {.trains = true, .hasRank = false, .onFailure = OnFailure::RestartJob},
      /* evaluator */ {.trains = false, .hasRank = false, .onFailure = OnFailure::RestartReplica},
  }};
  return kTraits.at(static_cast<std::size_t>(role));
}

// A place in the job, which one pod fills at a time.
struct Replica {
  Role role = Role::Chief;
  int index = 0;

  std::string name() const { return nameOf(role) + "-" + std::to_string(index); }
  bool trains() const { return traitsOf(role).trains; }
  auto operator<=>(const Replica&) const = default;
};

// In a job with these roles, which are the keys of a map.
Replica chiefAmong(const auto& roles) { return {roles.contains(Role::Chief) ? Role::Chief : Role::Worker, 0}; }

inline std::optional<Replica> parseReplica(std::string_view name) {
  const auto parts = split(name, '-');
  if (parts.size() != 2) return std::nullopt;
  const auto role = fromName<Role>(parts[0]);
  const auto index = parseNumber<int>(parts[1]);
  return role && index ? std::optional(Replica{*role, *index}) : std::nullopt;
}

}  // namespace trainingjob
