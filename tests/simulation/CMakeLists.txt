file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(simulated OBJECT ${sources})
target_include_directories(simulated PRIVATE ../unit)
target_link_libraries(simulated PUBLIC controller supervisor)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_UNITY_BUILD OFF)
add_executable(simulation)
target_link_libraries(simulation PRIVATE simulated)
add_test(NAME Simulation.KeepsEveryPromise COMMAND simulation 1 4000)

# Shows that the simulation has teeth. A copy of the file, with the bug, takes the original's place in the link.
function(put_back bug file right wrong violation)
  set(original ${PROJECT_SOURCE_DIR}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} code)
  string(REPLACE "${right}" "${wrong}" broken "${code}")
  if(broken STREQUAL code)
    message(FATAL_ERROR "${file} no longer holds the code that the bug ${bug} replaces: ${right}")
  endif()
  file(CONFIGURE OUTPUT bugs/${bug}.cpp CONTENT "@broken@" @ONLY)
  add_executable(${bug} ${CMAKE_CURRENT_BINARY_DIR}/bugs/${bug}.cpp)
  target_link_libraries(${bug} PRIVATE simulated)
  add_test(NAME Simulation.Catches${bug} COMMAND ${bug} 1 4000)
  set_tests_properties(Simulation.Catches${bug} PROPERTIES PASS_REGULAR_EXPRESSION "${violation}")
endfunction()

put_back(ADeletedPodTakenForStopped src/lifecycle/observe/group.cpp
         "wasGivenUp(s, pod)" "pod.deleted()" "two (attempts|pods) are live")
put_back(AnExitOnSigtermTakenForSuccess src/api/pod.cpp
         "!pod.disturbedAt && !pod.rejection" "!pod.rejection" "a job succeeded, though its chief had not finished")
put_back(ACheckpointAcknowledgedTooSoon controller/checkpoint_receipts.cpp
         "waiter.done(Stored::NotYet)" "waiter.done(Stored::Yes)" "acknowledged before it was stored")
put_back(ARestartFromTheRememberedSave src/lifecycle/stages/first_scan.cpp
         "if (awaited) resumeFromCheckpoint(p, run)" "if (!awaited) resumeFromCheckpoint(p, run)" "a run was given a save that is")
put_back(AStartFromNothingOnTornSaves src/lifecycle/stages/first_scan.cpp
         "if (!choice.loss.empty()) {" "if (choice.loss.empty() && !choice.loss.empty()) {" "started from nothing|checkpoint was lost")
put_back(AStoppedCommandTakenForFinished src/supervisor/machine/events.cpp
         "end.toldToStop = end.stoppedByDirective || command_.terminatedByKubelet ||" "end.toldToStop ="
         "a job succeeded, though its chief had not finished")
