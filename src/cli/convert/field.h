#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "base/text.h"
#include "cli/manifest_file.h"

namespace trainingjob::cli {

struct Warning {
  std::string where;
  std::string message;
};

// A value in a manifest that can say where it is. An absent one reads as empty, and one of the wrong type throws.
// The manifest and the warnings must outlive it.
class Field {
 public:
  Field(const Manifest& manifest, std::vector<Warning>& warnings)
      : manifest_(&manifest), warnings_(&warnings), json_(&manifest.object) {}

  const Json& json() const { return *json_; }
  bool present() const { return !json_->is_null(); }
  std::string key() const { return path_.empty() ? "" : path_.back(); }

  Field operator[](const std::string& key) const {
    expect(json_->is_object(), "must be a mapping");
    return inner(key, child(*json_, key));
  }

  std::vector<Field> members() const {
    expect(json_->is_object(), "must be a mapping");
    std::vector<Field> fields;
    for (const auto& [key, value] : asObject(*json_)) fields.push_back(inner(key, value));
    return fields;
  }

  std::vector<Field> items() const {
    expect(json_->is_array(), "must be a list");
    std::vector<Field> fields;
    for (const Json& item : asArray(*json_)) fields.push_back(inner(std::to_string(fields.size()), item));
    return fields;
  }

  std::string text() const {
    expect(json_->is_string(), "must be text; put it in quotes");
    return asText(*json_);
  }

  bool flag() const {
    expect(json_->is_boolean(), "must be true or false, without quotes");
    return *json_ == true;
  }

  std::optional<int> number(int least, int most = std::numeric_limits<int>::max()) const {
    if (!present()) return std::nullopt;
    const auto value = asInteger(*json_);
    if (!value) fail("must be a whole number, without quotes");
    if (*value < least || *value > most) fail("must be from " + std::to_string(least) + " to " + std::to_string(most));
    return static_cast<int>(*value);
  }

  // Visits this field and all inside it.
  void walk(const std::function<void(const Field&)>& visit) const {
    visit(*this);
    if (!json_->is_structured()) return;
    for (const Field& field : json_->is_array() ? items() : members()) field.walk(visit);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(where() + ": " + printable(cause, kMaxBytes));
  }

  // Roles are often copies of each other, so a message is given once.
  void warn(const std::string& message) const {
    const std::string safe = printable(message, kMaxBytes);
    if (std::ranges::count(*warnings_, safe, &Warning::message) == 0) warnings_->push_back({where(), safe});
  }

  void warnOfAllBut(std::initializer_list<std::string_view> converted) const {
    for (const Field& member : members()) {
      if (member.present() && std::ranges::count(converted, member.key()) == 0)
        warnings_->push_back({member.where(), "has no equal in a TrainingJob, and is left out"});
    }
  }

 private:
  static constexpr std::size_t kMaxBytes = 400;

  Field inner(const std::string& key, const Json& value) const {
    Field field = *this;
    field.path_.push_back(key);
    field.json_ = &value;
    return field;
  }

  void expect(bool rightType, const char* cause) const {
    if (present() && !rightType) fail(cause);
  }

  std::string where() const {
    std::string name;
    for (const std::string& step : path_)
      name += parseNumber<int>(step) ? "[" + step + "]" : (name.empty() ? ": " : ".") + step;
    return printable(manifest_->placeOf(path_) + name, kMaxBytes);
  }

  const Manifest* manifest_;
  std::vector<Warning>* warnings_;
  const Json* json_;
  FieldPath path_;
};

}  // namespace trainingjob::cli
