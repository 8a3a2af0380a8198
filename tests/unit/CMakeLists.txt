find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit-tests ${sources})
target_include_directories(unit-tests PRIVATE .)
target_link_libraries(unit-tests PRIVATE cli controller notifier supervisor GTest::gmock GTest::gtest_main)
# Optimising the tests would take longer than running them.
target_compile_options(unit-tests PRIVATE -O0)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(unit-tests PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
                           STATUS_SCHEMA="${PROJECT_SOURCE_DIR}/helm/trainingjob-operator/status-schema.json")
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST)
