#include "controller/deletion.h"

#include "base/json.h"

namespace trainingjob {

std::string deleteOptions(const std::string& uid, std::optional<Seconds> grace) {
  Json options{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", {{"uid", uid}}}};
  if (grace) options["gracePeriodSeconds"] = grace->count();
  return dumpJson(options);
}

void deleteIfOwned(Context& context, const Job& job, const std::string& path, const kube::Transport::Done& done) {
  context.client.send(job.ns, {.path = path}, [&context, job, path, done](const kube::Response& response) {
    const Json object = parseJson(response.body);
    if (!ownedBy(object, job)) return done(response);
    context.client.send(job.ns, {"DELETE", path, deleteOptions(asText(child(object, "metadata", "uid")))}, done);
  });
}

}  // namespace trainingjob
