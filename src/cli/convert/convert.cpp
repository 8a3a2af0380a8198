#include "cli/convert/convert.h"

#include <re2/re2.h>

#include <ostream>

#include "cli/convert/train_job.h"
#include "cli/convert/training_job.h"
#include "cli/yaml_writer.h"

namespace trainingjob::cli {
namespace {

void checkDocument(const Field& document) {
  for (const char* key : {"apiVersion", "kind"}) {
    if (document[key].text().empty()) document[key].fail("is missing, so this is not a Kubernetes object");
  }
}

// Other documents are searched too, since a Service may select the job's pods.
void warnOfKubeflowNames(const Field& document, const std::vector<std::string>& hostPrefixes) {
  document.walk([&](const Field& field) {
    const std::string& text = asText(field.json());
    if (contains(field.key(), "training.kubeflow.org/") || contains(text, "training.kubeflow.org/"))
      field.warn("pods have no training.kubeflow.org labels; use trainingjob.dev/job, /role and /index");
    static const RE2 rankFromName(R"(\$\{HOSTNAME[#%]|\$\(hostname[ )]|`hostname[ `]|\$HOSTNAME *\||gethostname\(|)"
                                  R"(JOB_COMPLETION_INDEX|job-completion-index)");
    if (RE2::PartialMatch(text, rankFromName) || (field.key() == "fieldPath" && text == "metadata.name"))
      field.warn("a pod's name and host name end in its attempt, so they give no rank; use TRAINING_INDEX");
    if (contains(text, "/etc/mpi/") || contains(text, "discover_hosts.sh"))
      field.warn(
          "nothing is in /etc/mpi; the hostfile is $(TRAINING_MPI_HOSTFILE), and the hosts change only between "
          "attempts");
    for (const std::string& prefix : hostPrefixes) {
      if (contains(text, prefix + "0"))
        field.warn("no pod is named " + prefix + "0; the chief is at $(TRAINING_CHIEF_HOST)");
    }
  });
}

void addHostPrefixes(const KubeflowJob& job, std::vector<std::string>& prefixes) {
  for (const auto& [role, replica] : job.roles) {
    prefixes.push_back(job.root["metadata"]["name"].text() + "-" + lowerCase(replica.type) + "-");
  }
}

// Empty for a document that is no job of Kubeflow's.
std::optional<Json> convertDocument(const Field& document, std::span<const Field> all,
                                    std::vector<std::string>& hostPrefixes) {
  if (isTrainJob(document)) {
    hostPrefixes.push_back(document["metadata"]["name"].text() + "-node-");
    return trainJobToTrainingJob(document, all);
  }
  if (const auto job = readKubeflowJob(document)) {
    addHostPrefixes(*job, hostPrefixes);
    return toTrainingJob(*job);
  }
  if (contains(document["apiVersion"].text(), "kubeflow.org/"))
    document["kind"].warn(document["kind"].text() + " cannot be converted, and is passed through");
  return std::nullopt;
}

// An AppWrapper stands for its components. Kueue queues a TrainingJob by a label alone, so they get the wrapper's.
void handDownMetadata(Json& document) {
  if (child(document, "kind") != "AppWrapper" || !child(document, "spec", "components").is_array()) return;
  const Json wrapper = child(document, "metadata");
  for (Json& component : document["spec"]["components"]) {
    if (!child(component, "template", "metadata").is_object()) continue;
    Json& metadata = component["template"]["metadata"];
    Json merged = Json::object();
    for (const char* key : {"namespace", "labels"}) {
      if (wrapper.contains(key)) merged[key] = wrapper[key];
    }
    merged.update(metadata, true);
    metadata = std::move(merged);
  }
}

std::vector<Field> unwrapped(const Field& document) {
  if (document["kind"].text() != "AppWrapper") return {document};
  document["kind"].warn(
      "an AppWrapper is left out, and its components stand by themselves, with its namespace and labels");
  document["spec"].warnOfAllBut({"components"});
  std::vector<Field> components;
  for (const Field& component : document["spec"]["components"].items())
    checkDocument(components.emplace_back(component["template"]));
  return components;
}

}  // namespace

void convert(const std::vector<std::string>& files, std::ostream& out, std::ostream& warnings) {
  std::vector<Manifest> manifests;
  for (const std::string& file : files) std::ranges::move(readManifests(file), std::back_inserter(manifests));
  for (Manifest& manifest : manifests) handDownMetadata(manifest.object);
  std::vector<std::vector<Warning>> found(manifests.size());
  std::vector<Field> documents;
  for (std::size_t index = 0; index < manifests.size(); ++index)
    checkDocument(documents.emplace_back(manifests[index], found[index]));

  std::vector<std::string> hostPrefixes;
  std::string yaml;
  bool converted = false;
  for (const Field& document : documents) {
    // Its templates become part of the jobs that name it.
    if (isTrainingRuntime(document)) continue;
    for (const Field& part : unwrapped(document)) {
      const auto job = convertDocument(part, documents, hostPrefixes);
      converted |= job.has_value();
      yaml += (yaml.empty() ? "" : "---\n") + toYaml(job.value_or(part.json()));
    }
  }
  if (!converted) {
    throw std::runtime_error(
        printable(manifests.empty() ? files.front() + ":1" : manifests[0].place, 400) +
        ": found no TFJob, PyTorchJob, JAXJob, XGBoostJob, MXJob, MPIJob or TrainJob of kubeflow.org");
  }
  for (std::size_t index = 0; index < manifests.size(); ++index) {
    warnOfKubeflowNames(documents[index], hostPrefixes);
    for (const Warning& warning : found[index])
      warnings << "warning: " << warning.where << ": " << warning.message << '\n';
  }
  out << yaml;
}

}  // namespace trainingjob::cli
