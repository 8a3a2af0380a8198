#pragma once

#include <filesystem>
#include <map>
#include <string>

// A replica that restarts alone keeps its name, and DNS caches its old address for 30 s. So its peers' supervisors put
// the new one into /etc/hosts, which is asked first.
namespace trainingjob {

// Makes the copy that any user can write, and that the training container mounts in its place.
void copyHostsFileBeside(const std::filesystem::path& program);

// Replaces the entries of the last call. The keys are host names within the Service.
void showAddresses(const std::map<std::string, std::string>& addresses, const std::string& service);

// Empty unless such an entry names the host.
std::string addressShownFor(const std::string& host);

}  // namespace trainingjob
