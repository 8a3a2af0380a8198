#pragma once

// FIELD declares a member of a struct that is stored as JSON, under the member's name. The codec and the CRD's schema
// both find it from this one declaration:
//
//   FIELD(int, restarts, "How often the whole group was restarted.") = 0;
//
// The description is for fields that users read. Give a type with a comma an alias, and each field a line of its own.
#define FIELD(type, name, ...) FIELD_AS(#name, type, name, __VA_ARGS__)

// FIELD_AS is for a key that users know by another name than the member's.
#define FIELD_AS(key, type, name, ...)                                                   \
  static void listFields(::trainingjob::FieldLine<__LINE__>, auto& owner, auto& visit) { \
    ::trainingjob::listFieldsAbove<__LINE__>(owner, visit);                              \
    visit(key, owner.name, "" __VA_ARGS__);                                              \
  }                                                                                      \
  type name /* NOLINT(bugprone-macro-parentheses) */

namespace trainingjob {

inline constexpr int kMostLinesWithFields = 300;

// A FieldLine converts to any earlier one, and best to the nearest. So overload resolution finds the field above a
// line.
template <int Number>
struct FieldLine : FieldLine<Number - 1> {
  static_assert(Number <= kMostLinesWithFields, "split the file");
};
template <>
struct FieldLine<0> {};

// Calls visit(key, member, description) for each field that is declared above that line.
template <int Number = kMostLinesWithFields>
void listFieldsAbove(auto& owner, auto& visit) {
  if constexpr (requires { owner.listFields(FieldLine<Number - 1>{}, owner, visit); })
    owner.listFields(FieldLine<Number - 1>{}, owner, visit);
}

}  // namespace trainingjob
