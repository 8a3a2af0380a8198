#include "checkpoints/survey.h"

#include <algorithm>

#include "checkpoints/names.h"
#include "checkpoints/series.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::size_t kAlwaysDatedOfASeries = 4;
constexpr std::size_t kMostAlwaysDated = 48;
constexpr Duration kLongestOptionalDating = 250ms;
// No script saves twice in this time, so it is a copy's doing or the file system's coarse clock.
constexpr Duration kSameMoment = 50ms;

// A folder's own date does not change when its files are written again, and in a bucket it never does.
void date(Storage& storage, Surveyed& surveyed, bool keepsContents) {
  Contents contents = listContents(storage, surveyed.save);
  const SavedFile* lead = contents.lead();
  if (const auto status = lead != nullptr ? storage.statusOf(contents.folder() + lead->name) : std::nullopt)
    surveyed.date = status->modified;
  if (keepsContents) surveyed.contents = std::move(contents);
}

// Saves of one series that were written in one go are ordered by their numbers.
void orderBatchesByNumber(std::vector<Surveyed>& all) {
  for (auto first = all.begin(); first != all.end() && first->date;) {
    const std::string series = seriesOf(first->save.path);
    const auto last = std::ranges::adjacent_find(first, all.end(), [&](const Surveyed& a, const Surveyed& b) {
      return !b.date || a.origin.era != b.origin.era || *a.date - *b.date > kSameMoment ||
             seriesOf(b.save.path) != series;
    });
    const auto end = last == all.end() ? last : std::next(last);
    std::multimap<TrainingOrder, Surveyed, std::greater<>> batch;
    for (auto each = first; each != end; ++each)
      batch.emplace(trainingOrderOf({each->save.path, each->save.step}), *each);
    for (auto& [order, surveyed] : batch) *first++ = std::move(surveyed);
  }
}

}  // namespace

std::vector<Surveyed> surveySaves(Storage& storage, const std::string& directory, std::vector<Save> saves,
                                  const Journal& journal, const std::string& jobUid,
                                  const std::vector<std::string>& required) {
  std::vector<Surveyed> all;
  all.reserve(saves.size());
  for (Save& save : saves) {
    const Origin origin = journal.originOf(pathBelow(directory, save), std::nullopt, jobUid);
    all.push_back({std::move(save), origin});
  }
  std::ranges::stable_sort(all, std::greater(), [](const Surveyed& each) {
    return std::tuple(!each.save.step, each.origin.era, each.save.step);
  });
  std::vector<Surveyed*> queue, optional;
  std::map<std::string, std::size_t> queuedOf;
  for (Surveyed& each : all) {
    const bool isLikely =
        queue.size() < kMostAlwaysDated && ++queuedOf[seriesOf(each.save.path)] <= kAlwaysDatedOfASeries;
    const bool isRequired = std::ranges::find(required, loadablePath(each.save.path)) != required.end();
    (isLikely || isRequired ? queue : optional).push_back(&each);
  }
  storage.forEach(queue.size(), [&](std::size_t index) { date(storage, *queue[index], /*keepsContents=*/true); });
  const Duration deadline = storage.uptime() + kLongestOptionalDating;
  storage.forEach(optional.size(), [&](std::size_t index) {
    if (storage.uptime() < deadline) date(storage, *optional[index], /*keepsContents=*/false);
  });

  for (Surveyed& each : all) {
    const std::string path = pathBelow(directory, each.save);
    each.origin = journal.originOf(path, each.date, jobUid);
    if (const auto* line = journal.lineOf(path, each.date); line != nullptr && !each.date) each.date = line->date;
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const Surveyed& each) { return std::tuple(each.origin.era, each.date, each.save.step); });
  orderBatchesByNumber(all);
  return all;
}

}  // namespace trainingjob::checkpoints
