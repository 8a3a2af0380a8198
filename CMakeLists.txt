cmake_minimum_required(VERSION 3.25)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of a release build")
project(trainingjob-operator VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the unit tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes into the libraries' templates, which a batch shares. The files of one folder must
# therefore not define the same name. -DCMAKE_UNITY_BUILD=OFF makes a small edit quicker to build.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile files in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# GCC 12 sees false restrict and maybe-uninitialized faults inside std::string and std::optional, and takes the
# files of a batch for headers.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
# Boost 1.74 uses std::exchange without including its header.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include utility>")
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(cpprestsdk REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(Protozero REQUIRED)
find_package(RE2 REQUIRED)
find_package(spdlog REQUIRED)
find_package(StaticLibraries REQUIRED)
find_package(Threads REQUIRED)
find_package(utf8cpp REQUIRED)

include(Components)
include(Embedding)

add_component(src/base PUBLIC nlohmann_json::nlohmann_json re2::re2 PRIVATE utf8cpp)
add_component(src/api PUBLIC base)
add_component(src/diagnosis PUBLIC api)
add_component(src/launch PUBLIC api)
add_component(src/checkpoints PUBLIC api Threads::Threads)
add_component(src/protocol PUBLIC launch)
add_component(src/mirror PUBLIC checkpoints PRIVATE fmt::fmt-header-only)
add_component(src/progress PUBLIC checkpoints protocol)
add_component(src/lifecycle PUBLIC api diagnosis progress fmt::fmt)
add_component(src/render PUBLIC progress)
add_component(src/bundle PUBLIC base PRIVATE Static::zlib)
# Each program chooses its OpenSSL: the controller must use the shared one, as cpprestsdk does.
add_component(src/net PUBLIC base Threads::Threads PRIVATE Boost::headers fmt::fmt-header-only)
add_component(src/access PUBLIC net PRIVATE fmt::fmt-header-only Static::yaml-cpp)
add_component(src/kube PUBLIC access Boost::headers spdlog::spdlog PRIVATE cpprestsdk::cpprest OpenSSL::SSL)
add_component(src/notifier PUBLIC access)
add_component(src/server PUBLIC lifecycle Boost::headers prometheus-cpp::core spdlog::spdlog PRIVATE OpenSSL::SSL)
add_component(src/logs PUBLIC checkpoints)
add_component(src/supervisor PUBLIC bundle logs mirror net progress diagnosis
              PRIVATE Protozero::Protozero resolv Static::csv)
foreach(part sitecustomize dead_end notes saves torch_hooks trainers warm warm_ranks)
  embed_text(supervisor src/supervisor/stacks/${part}.py)
endforeach()
add_component(src/cli PUBLIC access bundle progress diagnosis logs CLI11::CLI11
              PRIVATE fmt::fmt-header-only Static::yaml-cpp)
add_component(controller PUBLIC kube lifecycle render server PRIVATE CLI11::CLI11)

set_source_files_properties(controller/options.cpp src/cli/main.cpp
                            PROPERTIES COMPILE_DEFINITIONS TRAININGJOB_VERSION="${PROJECT_VERSION}")
# The first defines macros, and the simulation links copies with bugs in place of the others.
set_source_files_properties(src/kube/http_transport.cpp controller/checkpoint_receipts.cpp src/api/pod.cpp
                            src/lifecycle/observe/group.cpp src/lifecycle/stages/first_scan.cpp
                            src/supervisor/machine/events.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Only the first needs Beast, which is slow to compile. The kernel's headers in the second clash with libc's.
set_source_files_properties(src/net/http_client.cpp src/supervisor/observer/tcp_sockets.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_program(trainingjob-controller controller)
target_link_libraries(trainingjob-controller PRIVATE net OpenSSL::SSL)
add_program(trainingjob-notifier notifier)
target_link_libraries(trainingjob-notifier PRIVATE net OpenSSL::SSL)
add_program(kubectl-trainingjob cli)
target_link_libraries(kubectl-trainingjob PRIVATE net Static::OpenSSL)
add_program(trainingjob-supervisor supervisor)
target_link_libraries(trainingjob-supervisor PRIVATE net Static::OpenSSL)
# One runs in the user's image, and the other on any Linux. Nothing that they link may use a shared library.
# The linker warns of dlopen and name lookups, but neither program loads a library through them.
foreach(program trainingjob-supervisor kubectl-trainingjob)
  target_link_options(${program} PRIVATE -static -s -Wl,--gc-sections)
endforeach()
# It is loaded into users' programs, whatever their libc.
add_library(trainingjob-entrypoint MODULE src/entrypoint/library.cpp)
set_target_properties(trainingjob-entrypoint PROPERTIES PREFIX "" UNITY_BUILD OFF
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_compile_options(trainingjob-entrypoint PRIVATE -fno-exceptions -fno-stack-protector -fno-sanitize=all)
target_link_options(trainingjob-entrypoint PRIVATE -nostdlib -fno-sanitize=all -Wl,--as-needed)
install(TARGETS trainingjob-entrypoint DESTINATION bin COMPONENT trainingjob-supervisor)
add_dependencies(trainingjob-supervisor trainingjob-entrypoint)
add_executable(status-schema EXCLUDE_FROM_ALL src/api/main.cpp)
set_target_properties(status-schema PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(status-schema PRIVATE api)
include(Packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/simulation)
  add_subdirectory(bench)
  add_subdirectory(tests/fuzz)
endif()
