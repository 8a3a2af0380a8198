file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(simulated OBJECT ${sources})
target_include_directories(simulated PRIVATE ../unit)
target_link_libraries(simulated PUBLIC controller)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(simulation)
target_link_libraries(simulation PRIVATE simulated)
add_test(NAME Simulation.KeepsEveryPromise COMMAND simulation 1 5000)
