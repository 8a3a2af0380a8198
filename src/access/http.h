#pragma once

#include "net/http.h"

// HTTP, as the Kubernetes API speaks it.
namespace trainingjob::kube {

using net::encodeQuery, net::Request, net::Response;
using net::kConflict, net::kForbidden, net::kGone, net::kNotFound, net::kUnauthorized;

// As the Accept header, these spare the contents of an object or of a list.
inline constexpr const char* kOnlyMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
inline constexpr const char* kOnlyMetadataOfList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

}  // namespace trainingjob::kube
