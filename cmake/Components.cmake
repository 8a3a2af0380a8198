# add_component(FOLDER <arguments of target_link_libraries>) makes a library of the folder, named after it.
# Its include path shows that folder alone, so a component cannot include one that it does not link.
function(add_component folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES FOLDER ${PROJECT_SOURCE_DIR}/${folder})

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${name} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} ${ARGN})
endfunction()

# add_program(NAME COMPONENT) builds and installs the component's main.cpp.
function(add_program name component)
  get_target_property(folder ${component} FOLDER)
  add_executable(${name} ${folder}/main.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${name} PRIVATE ${component})
  install(TARGETS ${name} COMPONENT ${name})
endfunction()
