#include "cli/manifest_file.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <cstdlib>

#include "base/text.h"
#include "kube/connection.h"

namespace trainingjob::cli {
namespace {

// Aliases can refer to themselves, or multiply a few lines into gigabytes.
constexpr int kMaxDepth = 100;
constexpr int kMaxNodes = 1'000'000;

// By YAML 1.1, which kubectl follows: an unquoted `no` is false, and 010 is eight.
Json resolvePlain(const std::string& text) {
  static const RE2 yes("y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON");
  static const RE2 no("n|N|no|No|NO|false|False|FALSE|off|Off|OFF");
  static const RE2 integer("[-+]?(0x[0-9a-fA-F_]{1,15}|0[0-7_]{0,20}|[1-9][0-9_]{0,17})");
  static const RE2 real(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?)");
  if (RE2::FullMatch(text, yes)) return true;
  if (RE2::FullMatch(text, no)) return false;
  std::string digits = text;
  std::erase(digits, '_');
  if (RE2::FullMatch(text, integer)) return std::strtoll(digits.c_str(), nullptr, 0);
  if (RE2::FullMatch(text, real)) return std::strtod(text.c_str(), nullptr);
  return text;
}

// The parser's own words for these point nowhere.
std::string invisibleCause(const std::string& text) {
  if (contains(text, "\n\t")) return "; YAML cannot be indented with tabs";
  if (contains(text, "\xc2\xa0")) return "; the file has a non-breaking space where YAML may need a plain one";
  return contains(text, "```") ? "; remove the Markdown fence" : "";
}

class Converter {
 public:
  Json convert(const YAML::Node& node, int depth) {
    if (depth > kMaxDepth || ++nodes_ > kMaxNodes) throw YAML::Exception(node.Mark(), "it nests or repeats too much");
    if (node.IsScalar()) return node.Tag() == "?" ? resolvePlain(node.Scalar()) : Json(node.Scalar());
    if (node.IsMap()) return convertMap(node, depth);
    if (!node.IsSequence()) return nullptr;
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(convert(item, depth + 1));
    return list;
  }

 private:
  Json convertMap(const YAML::Node& node, int depth) {
    Json object = Json::object();
    Json merged = Json::array();
    for (const auto& entry : node) {
      const YAML::Node& key = entry.first;
      if (!key.IsScalar())
        throw YAML::Exception(key.Mark(), "a key must be text; is this a template that was not filled in?");
      Json value = convert(entry.second, depth + 1);
      if (key.Scalar() == "<<" && key.Tag() == "?") {
        for (const Json& source : value.is_array() ? value : Json::array({value})) {
          if (!source.is_object()) throw YAML::Exception(key.Mark(), "<< must merge a mapping");
          merged.push_back(source);
        }
      } else if (!object.emplace(key.Scalar(), std::move(value)).second) {
        throw YAML::Exception(key.Mark(), "the key " + printable(key.Scalar(), 64) + " is given twice");
      }
    }
    for (const Json& source : merged) object.insert(source.begin(), source.end());
    return object;
  }

  int nodes_ = 0;
};

}  // namespace

std::vector<Manifest> parseManifests(const std::string& text, const std::string& name) {
  std::vector<Manifest> manifests;
  try {
    Converter converter;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (document.IsNull()) continue;
      if (!document.IsMap()) throw YAML::Exception(document.Mark(), "this is not a Kubernetes object");
      const Json object = converter.convert(document, 0);
      const std::string place = fmt::format("{}:{}", name, document.Mark().line + 1);
      const bool list = asText(child(object, "kind")).ends_with("List");
      for (const Json& item : list ? asArray(child(object, "items")) : Json::array_t{object})
        manifests.push_back({item, place});
    }
  } catch (const YAML::Exception& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", name, error.mark.line + 1, printable(error.msg, 200)) +
                             invisibleCause(text));
  }
  return manifests;
}

std::vector<Manifest> readManifests(const std::string& path) {
  const bool standardInput = path == "-";
  return parseManifests(kube::readFile(standardInput ? "/dev/stdin" : path), standardInput ? "standard input" : path);
}

}  // namespace trainingjob::cli
