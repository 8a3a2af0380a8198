#include "render/metadata.h"

#include "api/names.h"

namespace trainingjob {

void claimForJob(const Job& job, const std::string& name, Json& metadata) {
  metadata["name"] = name;
  metadata["namespace"] = job.ns;
  metadata["labels"][kJobLabel] = job.name;
  metadata["ownerReferences"] = Json::array({{{"apiVersion", kApiVersion},
                                              {"kind", kKind},
                                              {"name", job.name},
                                              {"uid", job.uid},
                                              {"controller", true},
                                              {"blockOwnerDeletion", true}}});
  // A template that was copied from a live pod carries these.
  for (const char* key : {"generateName", "uid", "resourceVersion", "managedFields"}) metadata.erase(key);
}

}  // namespace trainingjob
