#pragma once

#include <map>
#include <memory>

#include "controller/context.h"
#include "protocol/directive.h"
#include "server/http.h"

namespace trainingjob {

// Tells one job's supervisors what its stored status asks of them. Each may leave one question open, which is
// answered as soon as its directive changes.
class DirectiveServer : public std::enable_shared_from_this<DirectiveServer> {
 public:
  DirectiveServer(Context& context, std::shared_ptr<const Job> job) : context_(context), job_(std::move(job)) {}

  void update(std::shared_ptr<const Job> job);
  // The job is gone.
  void close();
  // The chief has begun that round of the present attempt. It repeats that in each report, so it need not be stored.
  void announce(const MirrorRound& round);

  Directive directiveOf(const PodId& pod) const;
  // Answers once the pod's directive is not the one that it has, or after kLongestDirectiveWait.
  void await(const PodId& pod, const std::optional<Directive>& had, Respond respond);

 private:
  struct Waiter {
    PodId pod;
    Directive had;
    kube::Loop::TimerId timer;
    Respond respond;
  };

  Directive orderOf(const PodId& pod) const;
  bool needsRunValues(const PodId& pod, const Directive& directive) const;
  HttpResponse answerTo(const PodId& pod);
  void release(Replica replica);

  Context& context_;
  std::shared_ptr<const Job> job_;
  bool closed_ = false;
  std::map<Replica, Waiter> waiters_;
  // All get the same values, and writing them out takes time in proportion to the job's size.
  std::string runAnswer_;
  MirrorRound round_;
  std::optional<Duration> saveMoment_;  // in the loop's uptime
};

}  // namespace trainingjob
