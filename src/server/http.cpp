#include "server/http.h"

#include "base/json.h"

namespace trainingjob {

HttpResponse refusal(int status, const std::string& message) { return {status, dumpJson({{"error", message}}) + "\n"}; }

}  // namespace trainingjob
