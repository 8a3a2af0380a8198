#pragma once

#include <map>
#include <string>
#include <vector>

// A process that is started in the container from outside gets the variables of the pod's first attempt. So the keeper
// shows it the present ones.
namespace trainingjob {

// Has such processes wait for the first variables.
void promiseVariables();
void showVariables(const std::map<std::string, std::string>& variables);

// Returns once the container's keeper shows its variables, which is after the pod's setup. Empty if it has no keeper.
std::map<std::string, std::string> awaitPresentVariables();

[[noreturn]] void executeWithPresentVariables(std::vector<std::string> words);

}  // namespace trainingjob
