#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"

namespace trainingjob::cli {

// Keys, and indexes of lists in decimal.
using FieldPath = std::vector<std::string>;

struct Manifest {
  Json object;
  std::string place;  // "job.yaml:12", or only the name of a file of JSON
  // The place of a field or, if it is absent or merged in, of the nearest one around it.
  std::function<std::string(const FieldPath&)> placeOf;
};

// Reads YAML or JSON as kubectl would: every document, and the items of a List. "-" is standard input.
// Throws std::runtime_error, with the line and the cause.
std::vector<Manifest> readManifests(const std::string& path);
std::vector<Manifest> parseManifests(const std::string& text, const std::string& name);

}  // namespace trainingjob::cli
