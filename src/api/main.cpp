#include <cstdio>

#include "api/status_schema.h"

// Prints the chart's status-schema.json, for scripts/manifests.
int main() { return std::puts(trainingjob::statusSchema().dump(2).c_str()) < 0 ? 1 : 0; }
