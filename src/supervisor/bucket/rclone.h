#pragma once

#include <filesystem>
#include <map>

#include "net/http.h"

// rclone speaks to the clouds, and finds their credentials. One runs for each process that asks, and ends with it.
namespace trainingjob::rclone {

// Copies rclone and the certificates that it needs from the operator's image. Prints why if it cannot.
bool installBeside(const std::filesystem::path& program);

// Returns rclone's environment, given the training container's. Pure.
std::map<std::string, std::string> variablesFrom(std::map<std::string, std::string> given);

// Sends a request to its remote control, and starts it first if need be. Thread-safe.
net::Response call(net::Request request, Duration limit);

}  // namespace trainingjob::rclone
