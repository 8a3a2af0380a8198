set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(render-job render_job.cpp)
target_link_libraries(render-job PRIVATE lifecycle render)
