# Archives, for the static programs. The libraries' own packages find only the shared ones, or not both.
find_library(StaticLibraries_SSL libssl.a)
find_library(StaticLibraries_CRYPTO libcrypto.a)
find_library(StaticLibraries_YAML libyaml-cpp.a)
find_library(StaticLibraries_CSV libcsv.a)
find_library(StaticLibraries_ZLIB libz.a)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(StaticLibraries
  REQUIRED_VARS StaticLibraries_SSL StaticLibraries_CRYPTO StaticLibraries_YAML StaticLibraries_CSV StaticLibraries_ZLIB)

if(StaticLibraries_FOUND AND NOT TARGET Static::OpenSSL)
  add_library(Static::OpenSSL INTERFACE IMPORTED)
  target_link_libraries(Static::OpenSSL INTERFACE ${StaticLibraries_SSL} ${StaticLibraries_CRYPTO})
  add_library(Static::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(Static::yaml-cpp INTERFACE ${StaticLibraries_YAML})
  add_library(Static::csv INTERFACE IMPORTED)
  target_link_libraries(Static::csv INTERFACE ${StaticLibraries_CSV})
  add_library(Static::zlib INTERFACE IMPORTED)
  target_link_libraries(Static::zlib INTERFACE ${StaticLibraries_ZLIB})
endif()
