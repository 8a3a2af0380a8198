#include "mirror/archive.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "api/names.h"
#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "checkpoints/series.h"

namespace trainingjob::mirror {
namespace {

constexpr std::size_t kLargestRecord = std::size_t{256} << 20;

std::optional<SeenSave> bestSaveOf(const ScanResult& scanResult) {
  std::optional<SeenSave> best;
  for (const SeenSave& save : scanResult.saves) {
    if (!save.isByProduct && (!best || save.integrity > best->integrity)) best = save;
  }
  return best;
}

bool isHidden(const std::string& name) { return name.starts_with(std::string(kHiddenFolder) + "/"); }

}  // namespace

void Archive::check() const {
  if (std::string error = home_.takeError(); !error.empty()) throw Trouble(error);
}

Index Archive::index() const {
  const auto entries = home_.list(pathOf(kHiddenFolder));
  check();
  if (!entries) throw Trouble(pathOf(kHiddenFolder) + " cannot be listed");
  std::vector<std::string> names;
  std::ranges::transform(*entries, std::back_inserter(names), &checkpoints::Entry::name);
  return Index(names);
}

std::string Archive::readText(const std::string& name) const {
  return home_.open(pathOf(name))->read(0, kLargestRecord);
}

std::optional<Image> Archive::read(const ImageName& name) const {
  const std::string text = readText(mirror::pathOf(name));
  check();
  return parseImage(text);
}

std::optional<std::vector<Part>> Archive::read(const std::vector<PartName>& names) const {
  std::vector<Part> parts(names.size());
  std::atomic<bool> allAreThere = true;
  home_.forEach(names.size(), [&](std::size_t i) {
    auto part = parsePart(readText(mirror::pathOf(names[i])));
    if (part) parts[i] = std::move(*part);
    if (!part) allAreThere = false;
  });
  check();
  return allAreThere ? std::optional(std::move(parts)) : std::nullopt;
}

void Archive::write(const std::string& name, std::string_view bytes) const {
  if (home_.write(pathOf(name), bytes)) return;
  check();
  // A try before this one may have written some of it, or all.
  if (readText(name) == bytes) return;
  home_.remove(pathOf(name));
  if (!home_.write(pathOf(name), bytes)) throw Trouble(pathOf(name) + " cannot be written");
}

void Archive::copy(const std::vector<std::pair<std::string, std::string>>& paths) const {
  std::atomic<const std::string*> failed = nullptr;
  const auto goesOn = [&] { return failed == nullptr; };
  home_.forEach(paths.size(), [&](std::size_t i) {
    const auto& [from, to] = paths[i];
    if (goesOn() && !home_.replace(from, to, goesOn) && goesOn()) failed = &to;
  });
  check();
  if (failed != nullptr) throw Trouble(*failed + " cannot be written; its disk may be full, or the original gone");
}

void Archive::remove(const std::vector<std::string>& names) const {
  home_.forEach(names.size(), [&](std::size_t i) { home_.remove(pathOf(names[i])); });
  // Storage that forbids deleting only keeps more than it need.
  home_.takeError();
}

Image Archive::plainFiles() const {
  const auto found = checkpoints::listFiles(home_, layout_.directory ? layout_.home : pathOf(kWorkingFolderName));
  check();
  Image image;
  for (const auto& [path, status] : found) {
    const std::string name = path.substr(layout_.home.size() + 1);
    if (isSafeName(name)) image.files[name] = {static_cast<std::int64_t>(status.size), status.modified, name};
  }
  return image;
}

std::vector<Image> Archive::history(const Index& index) const {
  std::vector<Image> images;
  ImageName newest;
  for (auto name = index.images.rbegin(); name != index.images.rend(); ++name) {
    // What an attempt has written after a later one ended the job is of no use.
    const bool isOver = std::ranges::any_of(index.closed, [&](const Term& closed) { return closed > name->term; });
    if (isOver || (!images.empty() && name->term != newest.term)) break;
    auto image = read(*name);
    if (image && images.empty()) newest = *name;
    if (image) images.push_back(std::move(*image));
  }
  if (images.empty()) return {plainFiles()};
  // The chief may have gone before it could join the last parts.
  bool isComplete = true;
  for (int round = newest.round + 1; !index.partsOf(newest.term, round).empty(); ++round) {
    const auto parts = read(index.partsOf(newest.term, round));
    if (!parts) break;
    Image next = applyRound(images.front(), newest.term, *parts, index.isFinal(newest.term, round));
    isComplete &= index.isComplete(newest.term, round);
    // Only the round's own chief can tell that the shares of a save that is written over are of one writing.
    const bool mayBeMixed = next.save && parts->size() > 1 && !index.isFinal(newest.term, round) &&
                            !checkpoints::isUsedOnce(checkpoints::baseNameOf(next.save->path));
    if (!isComplete || mayBeMixed) next.doubt(newest.term.era());
    images.insert(images.begin(), std::move(next));
  }
  return images;
}

ScanResult Archive::scan(const Image& image, const std::string& jobUid, const SaveMemory& memory,
                         const ScanResult& directory) const {
  ScanResult result = View(home_, layout_, image, jobUid).scan(memory, directory);
  check();
  return result;
}

Image Archive::best(std::vector<Image> images, const std::string& jobUid, const SaveMemory& memory) const {
  Image* chosen = &images.front();
  if (images.size() == 1) return std::move(*chosen);
  std::optional<SeenSave> best = bestSaveOf(scan(*chosen, jobUid, memory));
  for (Image& older : std::span(images).subspan(1)) {
    const bool bestIsWhole = best && best->integrity == Integrity::Whole;
    if (bestIsWhole && older.save && older.save->stamp &&
        std::pair(older.save->attempt, older.save->stamp->modified) <= std::pair(best->attempt, best->stamp.modified))
      break;
    const auto save = bestSaveOf(scan(older, jobUid, memory));
    const auto worth = [](const SeenSave& each) {
      return std::tuple(each.integrity, each.attempt, each.stamp.modified);
    };
    if (!save || (best && worth(*save) <= worth(*best))) continue;
    // A script that deletes its newest saves and leaves older ones has rolled back on purpose.
    const bool wasRolledBack = bestIsWhole && seriesOf(save->path) == seriesOf(best->path) &&
                               !View(home_, layout_, *chosen, jobUid).statusOf(save->path);
    if (wasRolledBack) break;
    chosen = &older;
    best = save;
  }
  return std::move(*chosen);
}

std::pair<ImageName, Image> Archive::open(const std::string& jobUid, int attempt, const SaveMemory& memory) const {
  Index listed = index();
  const Term term = listed.termOf(jobUid, attempt);
  // An earlier chief lists before it removes anything. So either it sees this fence, or this listing shows what it
  // keeps.
  if (!listed.isFenced(term) && std::ranges::count(listed.fences, term) == 0) {
    write(fencePathOf(term), "\n");
    listed = index();
  }
  if (listed.isFenced(term)) throw Fenced{listed.fences.back()};
  for (auto name = listed.images.rbegin(); name != listed.images.rend() && name->term == term; ++name) {
    if (auto image = read(*name)) return {*name, std::move(*image)};
  }
  Image image = best(history(listed), jobUid, memory);
  write(mirror::pathOf(ImageName{term}), format(image));
  return {ImageName{term}, std::move(image)};
}

void Archive::collect(const Index& index, const ImageName& settled, const std::map<int, Image>& kept) const {
  const Term& term = settled.term;
  std::set<std::string> needed;
  for (const auto& [round, image] : kept) {
    for (const auto& [name, file] : image.files) needed.insert(file.object);
  }
  std::vector<std::string> records;
  std::set<std::string> objects;
  for (const ImageName& name : index.images) {
    if (name > settled || (name.term == term && kept.contains(name.round))) continue;
    records.push_back(mirror::pathOf(name));
    // The script's deletions reach plain files too.
    const auto image = name.term == term ? read(name) : std::nullopt;
    for (const auto& [path, file] : image.value_or(Image()).files) {
      if (!isHidden(file.object)) objects.insert(file.object);
    }
  }
  for (const PartName& part : index.parts) {
    if (!part.isOf(term) || (part.round <= settled.round && !part.isLast)) records.push_back(mirror::pathOf(part));
  }
  for (const Term& fence : index.fences) {
    if (fence < term) records.insert(records.end(), {fencePathOf(fence), closedPathOf(fence)});
  }
  for (const std::string& folder : index.filesFolders) {
    const bool isOwn = folder == filesFolderOf(term.jobUid, term.attempt);
    const auto firstNeeded = needed.lower_bound(folder + "/");
    if (!isOwn && (firstNeeded == needed.end() || !firstNeeded->starts_with(folder + "/"))) {
      objects.insert(folder);
      continue;
    }
    for (const auto& entry : home_.list(pathOf(folder)).value_or(std::vector<checkpoints::Entry>())) {
      const auto round = parseNumber<int>(std::string_view(entry.name).substr(0, entry.name.find('-')));
      if (!isOwn || round <= settled.round) objects.insert(folder + "/" + entry.name);
    }
  }
  remove(records);
  std::vector<std::string> unneeded;
  std::ranges::set_difference(objects, needed, std::back_inserter(unneeded));
  remove(unneeded);
}

void Archive::makePlain(const Files& files) const {
  std::vector<std::pair<std::string, std::string>> moves, copies;
  for (const auto& [name, file] : files) {
    if (file.object != name) moves.emplace_back(pathOf(file.object), pathOf(name));
  }
  std::vector<char> linked(moves.size());
  home_.forEach(moves.size(), [&](std::size_t i) { linked[i] = home_.link(moves[i].first, moves[i].second) ? 1 : 0; });
  for (std::size_t i = 0; i < moves.size(); ++i) {
    if (linked[i] == 0) copies.push_back(moves[i]);
  }
  copy(copies);
}

void Archive::publish(const Index& index, const Term& term, const Image& image) const {
  makePlain(image.files);
  std::vector<std::string> deleted, records, objects;
  for (const ImageName& name : index.images) {
    for (const auto& [path, file] : (name.term == term ? read(name) : std::nullopt).value_or(Image()).files) {
      if (!isHidden(file.object) && !image.files.contains(path)) deleted.push_back(path);
    }
  }
  std::set<std::string> joined;
  for (const PartName& part : index.parts) {
    records.push_back(mirror::pathOf(part));
    if (part.isOf(term)) joined.insert(objectPrefixOf(part));
  }
  for (const Term& fence : index.fences) {
    records.push_back(fencePathOf(fence));
    if (fence < term) records.push_back(closedPathOf(fence));
  }
  // A pod that is still sending its part needs its own files.
  const int settled = index.images.empty() ? 0 : index.images.back().round;
  const bool allHaveEnded = index.isFinal(term, std::numeric_limits<int>::max());
  for (const std::string& folder : index.filesFolders) {
    if (allHaveEnded || folder != filesFolderOf(term.jobUid, term.attempt)) {
      objects.push_back(folder);
      continue;
    }
    for (const auto& entry : home_.list(pathOf(folder)).value_or(std::vector<checkpoints::Entry>())) {
      const std::size_t dash = entry.name.find('-');
      const std::string sender = folder + "/" + entry.name.substr(0, entry.name.find('-', dash + 1) + 1);
      if (parseNumber<int>(entry.name.substr(0, dash)) <= settled || joined.contains(sender))
        objects.push_back(folder + "/" + entry.name);
    }
  }
  // The newest image goes last, and its bytes after it, so that an end at any point leaves a sound folder.
  for (const ImageName& name : index.images) {
    home_.remove(pathOf(mirror::pathOf(name)));
    if (!home_.takeError().empty()) return;
  }
  remove(deleted);
  remove(records);
  remove(objects);
}

void Archive::publishLate(const std::vector<PartName>& names) const {
  // The chief has seen a part that is gone.
  const auto parts = read(names);
  if (!parts) return;
  Files files;
  std::vector<std::string> objects, records;
  for (const Part& part : *parts) {
    for (const auto& [name, file] : part.files) {
      objects.push_back(file.object);
      const auto plain = home_.statusOf(pathOf(name));
      if (!plain || plain->modified < file.modified) files[name] = file;
    }
  }
  makePlain(files);
  std::ranges::transform(names, std::back_inserter(records), [](const PartName& name) { return mirror::pathOf(name); });
  remove(records);
  remove(objects);
}

void fetchFiles(const Archive& archive, checkpoints::Storage& disk, const std::map<std::string, File>& files) {
  std::vector<std::pair<std::string, std::string>> copies;
  copies.reserve(files.size());
  for (const auto& [path, file] : files)
    copies.emplace_back(archive.pathOf(file.object),
                        checkpoints::parentOf(path) + "/.trainingjob-fetched-" + shortHash(path, 12));
  archive.copy(copies);
  auto copy = copies.begin();
  for (const auto& [path, file] : files) {
    const auto& [object, fetched] = *copy++;
    if (!std::cmp_equal(disk.statusOf(fetched).value_or(checkpoints::FileStatus()).size, file.size))
      throw Trouble(object + " is not as large as it was written");
    // A mounted bucket keeps no dates.
    disk.setDate(fetched, file.modified);
    if (!disk.move(fetched, path)) throw Trouble(path + " cannot be written");
  }
}

}  // namespace trainingjob::mirror
