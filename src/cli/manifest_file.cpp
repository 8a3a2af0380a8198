#include "cli/manifest_file.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>
#include <sstream>
#include <utility>

#include "access/connection.h"
#include "base/text.h"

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
  if (const auto wide = parseNumber<std::int64_t>(text)) return *wide;
  if (RE2::FullMatch(text, real)) return std::strtod(text.c_str(), nullptr);
  return text;
}

// The parser's own words for these point nowhere.
std::string invisibleCause(const std::string& text) {
  if (contains(text, "\n\t") && !contains(text, "{\n\t")) return "; YAML cannot be indented with tabs";
  if (contains(text, "\xc2\xa0")) return "; the file has a non-breaking space where YAML may need a plain one";
  return contains(text, "```") ? "; remove the Markdown fence" : "";
}

// At a comma between documents, yaml-cpp finds empty ones until memory runs out.
class StrayCommaCheck : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(lastStart_, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray comma or other sign");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int lastStart_ = -1;
};

std::vector<YAML::Node> loadDocuments(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  StrayCommaCheck check;
  while (parser.HandleNextDocument(check)) {
  }
  return YAML::LoadAll(text);
}

class Converter {
 public:
  Json convert(const YAML::Node& node, int depth) {
    if (depth > kMaxDepth || ++nodes_ > kMaxNodes) throw YAML::Exception(node.Mark(), "it nests or repeats too much");
    // yaml-cpp also reads two escapes as bytes of Latin-1.
    if (node.IsScalar() && !isUtf8(node.Scalar()))
      throw YAML::Exception(node.Mark(),
                            R"(this is not UTF-8; save the file as that, and write \u00a0 for \_ and \u0085 for \N)");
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
      convert(key, depth + 1);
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

int lineOf(const YAML::Node& node, std::span<const std::string> path, int nearest) {
  if (path.empty()) return nearest;
  if (node.IsMap()) {
    for (const auto& entry : node) {
      if (entry.first.Scalar() == path[0]) return lineOf(entry.second, path.subspan(1), entry.first.Mark().line + 1);
    }
  }
  const auto index = parseNumber<std::size_t>(path[0]);
  if (!node.IsSequence() || !index || *index >= node.size()) return nearest;
  return lineOf(node[*index], path.subspan(1), node[*index].Mark().line + 1);
}

using PlaceOf = std::function<std::string(const FieldPath&)>;

// Adds the object, or the items of a List.
void addManifests(const Json& object, const PlaceOf& placeOf, std::vector<Manifest>& manifests) {
  if (!asText(child(object, "kind")).ends_with("List") || !object.contains("items"))
    return manifests.push_back({object, placeOf({}), placeOf});
  for (std::size_t index = 0; index < asArray(object["items"]).size(); ++index) {
    const auto placeInItem = [=](FieldPath field) {
      field.insert(field.begin(), {"items", std::to_string(index)});
      return placeOf(field);
    };
    manifests.push_back({object["items"][index], placeInItem({}), placeInItem});
  }
}

// Empty unless the text is one JSON object with no key given twice, which nests no deeper than YAML may. Any other text
// is read as YAML, which says what is wrong with it.
std::optional<Json> asJsonObject(const std::string& text) {
  bool isFaulty = false;
  std::vector<std::set<std::string>> keys(kMaxDepth + 2);
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    isFaulty |= depth > kMaxDepth;
    if (isFaulty) return false;
    if (event == Json::parse_event_t::object_start) keys.at(depth + 1).clear();
    if (event == Json::parse_event_t::key) isFaulty = !keys.at(depth).insert(asText(value)).second;
    return true;
  };
  Json json = Json::parse(text, check, /*allow_exceptions=*/false);
  return json.is_object() && !isFaulty ? std::optional(std::move(json)) : std::nullopt;
}

}  // namespace

std::vector<Manifest> parseManifests(const std::string& text, const std::string& name) {
  std::vector<Manifest> manifests;
  if (const auto object = asJsonObject(text)) {
    addManifests(*object, [name](const FieldPath&) { return name; }, manifests);
    return manifests;
  }
  try {
    Converter converter;
    for (const YAML::Node& document : loadDocuments(text)) {
      if (document.IsNull()) continue;
      if (!document.IsMap()) throw YAML::Exception(document.Mark(), "this is not a Kubernetes object");
      const auto placeOf = [=](const FieldPath& field) {
        return fmt::format("{}:{}", name, lineOf(document, field, document.Mark().line + 1));
      };
      addManifests(converter.convert(document, 0), placeOf, manifests);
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
