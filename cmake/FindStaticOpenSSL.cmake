# OpenSSL's archives, for a static program. CMake's own module finds either these or the shared libraries, not both.
find_library(StaticOpenSSL_SSL libssl.a)
find_library(StaticOpenSSL_CRYPTO libcrypto.a)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(StaticOpenSSL REQUIRED_VARS StaticOpenSSL_SSL StaticOpenSSL_CRYPTO)

if(StaticOpenSSL_FOUND AND NOT TARGET OpenSSL::Static)
  add_library(OpenSSL::Static INTERFACE IMPORTED)
  target_link_libraries(OpenSSL::Static INTERFACE ${StaticOpenSSL_SSL} ${StaticOpenSSL_CRYPTO})
endif()
