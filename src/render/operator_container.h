#pragma once

#include "base/json.h"
#include "render/render.h"

// Containers that run the operator's image in a job's namespace.
namespace trainingjob {

// Gives the container that image, and the pod its pull secrets.
void useOperatorImage(const SupervisorImage& image, Json& container, Json& podSpec);

// One that runs the supervisor's program with these arguments. Adds the image's pull secrets to the pod.
Json operatorContainer(const char* name, const std::vector<std::string>& arguments, const SupervisorImage& image,
                       Json& podSpec);

// The same, to run before the pod's first container. It leaves the pod's needs, its QoS class and a quota's verdict as
// they were.
Json operatorInitContainer(const char* name, const std::vector<std::string>& arguments, const SupervisorImage& image,
                           Json& podSpec);

// A kubelet makes a missing subPath as root, with the mode of the volume's top folder. So a user who owns the volume
// cannot write there. Says whether the pod has such a mount of the checkpoints, and names a user other than root.
bool needsOwnCheckpointFolder(const Job& job, const Json& podSpec);
// Has such an init container make that folder and that of the logs first, as that user.
void makeCheckpointFolder(const Job& job, const Json& podSpec, Json& initContainer);

// Gives a container of ours the training container's user and group, if those are named and are not root.
void runAsTrainingUser(const Json& podSpec, Json& initContainer);

}  // namespace trainingjob
