#include "controller/job_cache.h"

#include "base/json.h"

namespace trainingjob {

void JobCache::apply(const Json& object) {
  Job job = jobFromJson(object);
  const std::string key = job.key();
  if (listed_) listed_->insert(key);
  if (const auto runner = find(key); runner && runner->job().uid == job.uid) return runner->update(std::move(job));
  retire(key);
  runners_[key] = std::make_shared<JobRunner>(context_, std::move(job));
  context_.queue.add(key);
}

void JobCache::remove(const Json& object) {
  retire(asText(child(object, "metadata", "namespace")) + "/" + asText(child(object, "metadata", "name")));
}

void JobCache::endList(std::uint64_t /*resourceVersion*/) {
  std::vector<std::string> missing;
  for (const auto& [key, runner] : runners_) {
    if (!listed_->contains(key)) missing.push_back(key);
  }
  for (const std::string& key : missing) retire(key);
  listed_.reset();
  onListed_();
}

std::shared_ptr<JobRunner> JobCache::find(const std::string& key) const {
  const auto found = runners_.find(key);
  return found != runners_.end() ? found->second : nullptr;
}

void JobCache::retire(const std::string& key) {
  const auto entry = runners_.extract(key);
  if (!entry) return;
  entry.mapped()->retire();
  for (const PodKind kind : {PodKind::Replica, PodKind::TensorBoard})
    context_.pods.forgetAllGone({key, entry.mapped()->job().uid, kind});
  context_.queue.resetBackoff(key);
}

}  // namespace trainingjob
