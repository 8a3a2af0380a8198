#include "mirror/manifest.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "api/codec.h"
#include "api/scan_result.h"
#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/names.h"

namespace trainingjob::mirror {
namespace {

template <class Manifest>
std::optional<Manifest> parseManifest(std::string_view text) {
  const Json json = parseJson(text);
  auto manifest = json.is_object() ? codec::tryDecode<Manifest>(json) : std::nullopt;
  const auto isSafe = [](const auto& entry) { return isSafeName(entry.first) && isSafeName(entry.second.object); };
  return manifest && std::ranges::all_of(manifest->files, isSafe) ? manifest : std::nullopt;
}

bool allPodsHave(const Index& index, const Term& term, const auto& answers) {
  std::set<int> ranks;
  int pods = 1;
  for (const PartName& part : index.parts) {
    if (!part.isOf(term) || !answers(part)) continue;
    ranks.insert(part.rank);
    pods = part.pods;
  }
  return std::ssize(ranks) >= pods;
}

}  // namespace

std::string pathOf(const ImageName& name) {
  const auto& [job, attempt, jobUid] = name.term;
  return fmt::format("{}/image-{}-{}-{}-{}", kHiddenFolder, job, attempt, name.round, jobUid);
}

std::string pathOf(const PartName& name) {
  return fmt::format("{}/part-{}-{}-{}of{}-{}{}", kHiddenFolder, name.attempt, name.round, name.rank, name.pods,
                     name.jobUid, name.isLast ? ".last" : "");
}

std::string fencePathOf(const Term& term) {
  return fmt::format("{}/fence-{}-{}-{}", kHiddenFolder, term.job, term.attempt, term.jobUid);
}

std::string closedPathOf(const Term& term) {
  return fmt::format("{}/closed-{}-{}-{}", kHiddenFolder, term.job, term.attempt, term.jobUid);
}

std::string filesFolderOf(const std::string& jobUid, int attempt) {
  return fmt::format("{}/files-{}-{}", kHiddenFolder, jobUid, attempt);
}

std::string objectPrefixOf(const PartName& part) {
  return fmt::format("{}/{}-{}-", filesFolderOf(part.jobUid, part.attempt), part.round, part.rank);
}

std::string objectPathOf(const PartName& part, std::size_t number, std::string_view fileName) {
  // The name is only for people, and a file system allows 255 bytes in all.
  constexpr std::size_t kMostCharacters = 48;
  return fmt::format("{}{}-{}", objectPrefixOf(part), number, trim(firstCharacters(fileName, kMostCharacters)));
}

Index::Index(const std::vector<std::string>& names) {
  static const RE2 kMark(R"((fence|closed)-(\d{1,4})-(\d+)-([\w-]+))"),
      kImage(R"(image-(\d{1,4})-(\d+)-(\d+)-([\w-]+))"), kPart(R"(part-(\d+)-(\d+)-(\d+)of(\d+)-([\w-]+)(\.last)?)");
  for (const std::string& name : names) {
    std::string word;
    if (Term term; RE2::FullMatch(name, kMark, &word, &term.job, &term.attempt, &term.jobUid)) {
      fences.push_back(term);
      if (word == "closed") closed.push_back(term);
    } else if (int round = 0; RE2::FullMatch(name, kImage, &term.job, &term.attempt, &round, &term.jobUid)) {
      images.push_back({term, round});
    } else if (PartName part;
               RE2::FullMatch(name, kPart, &part.attempt, &part.round, &part.rank, &part.pods, &part.jobUid, &word)) {
      part.isLast = !word.empty();
      parts.push_back(part);
    } else if (name.starts_with("files-")) {
      filesFolders.push_back(fmt::format("{}/{}", kHiddenFolder, name));
    }
  }
  std::ranges::sort(fences);
  std::ranges::sort(images);
  std::ranges::sort(parts);
}

Term Index::termOf(const std::string& jobUid, int attempt) const {
  const Term last = fences.empty() ? Term() : fences.back();
  return {last.jobUid == jobUid ? last.job : last.job + 1, attempt, jobUid};
}

std::vector<PartName> Index::partsOf(const Term& term, int round) const {
  std::vector<PartName> found;
  std::ranges::copy_if(parts, std::back_inserter(found),
                       [&](const PartName& part) { return part.isOf(term) && part.round == round; });
  return found;
}

bool Index::isComplete(const Term& term, int round) const {
  return allPodsHave(*this, term,
                     [&](const PartName& part) { return part.round == round || (part.isLast && part.round < round); });
}

bool Index::isFinal(const Term& term, int round) const {
  return allPodsHave(*this, term, [&](const PartName& part) { return part.isLast && part.round <= round; });
}

bool isSafeName(const std::string& name) {
  return isValidCheckpointPath("/" + name + "/") && !name.empty() && plainPath("/" + name) == "/" + name &&
         liesUnder("/" + name, "/");
}

Image applyRound(Image image, const Term& term, const std::vector<Part>& parts, bool isFinal) {
  for (const Part& part : parts) {
    for (const std::string& path : part.removed) {
      image.files.erase(path);
      // In ASCII, '0' follows '/'.
      image.files.erase(image.files.lower_bound(path + "/"), image.files.lower_bound(path + "0"));
    }
  }
  bool replacesState = false;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    for (const auto& [name, file] : part->files) {
      replacesState |= image.files.contains(name) && checkpoints::mayHoldState(name);
      (image.files[name] = file).era = term.era();
    }
  }
  const bool isSpoilt = std::ranges::any_of(parts, &Part::isSpoilt);
  image.save = parts.empty() ? std::nullopt : parts.front().save;
  const auto isOwnState = [&](const auto& entry) {
    return entry.second.era == term.era() && checkpoints::mayHoldState(entry.first);
  };
  // Only a save of its own replaces one that an earlier attempt has left in doubt.
  const bool isExact = isFinal && (image.doubtfulSince == term.era() || std::ranges::any_of(image.files, isOwnState));
  if ((image.save && !isSpoilt) || isExact) image.doubtfulSince = 0;
  // The pods send their parts at different moments, so a round that no save has caused can catch them in mid-save.
  const bool mayBeMixed = replacesState && !image.save && !isFinal && parts.size() > 1;
  if (isSpoilt || mayBeMixed) image.doubt(term.era());
  return image;
}

std::string format(const Part& part) { return dumpJson(codec::encode(part)); }
std::string format(const Image& image) { return dumpJson(codec::encode(image)); }
std::optional<Part> parsePart(std::string_view text) { return parseManifest<Part>(text); }
std::optional<Image> parseImage(std::string_view text) { return parseManifest<Image>(text); }

}  // namespace trainingjob::mirror
