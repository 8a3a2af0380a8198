#pragma once

#include <memory>

#include "controller/pod_creator.h"
#include "controller/pod_deleter.h"

namespace trainingjob {

// Carries out the plans for one kind of a job's pods. Each kind has a pace of its own, so that a TensorBoard
// that is refused never slows training.
class PodSet {
 public:
  PodSet(Context& context, PodKind kind)
      : context_(context),
        kind_(kind),
        creator_(std::make_shared<PodCreator>(context, kind)),
        deleter_(std::make_shared<PodDeleter>(context, kind)) {}

  void act(const std::shared_ptr<const Job>& job, const PodActions& actions) {
    deleter_->want(job, actions.remove);
    creator_->want(job, actions.create);
    for (const PodId& id : actions.forget) {
      if (!creator_->isSending(id)) context_.pods.forget({job->key(), job->uid, kind_}, id);
    }
  }

  void keepService() { creator_->keepService(); }
  const PodCreator& creator() const { return *creator_; }

 private:
  Context& context_;
  PodKind kind_;
  std::shared_ptr<PodCreator> creator_;
  std::shared_ptr<PodDeleter> deleter_;
};

}  // namespace trainingjob
