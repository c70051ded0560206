find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC GTest::gmock PkgConfig::SystemC)

# flitwise_tests(FOLDER DEPENDENCY...): one GoogleTest program from the folder's sources. CTest gives each
# test its own process, which those that elaborate SystemC need.
function(flitwise_tests folder)
  string(REPLACE "/" "_" name ${folder}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE ${ARGN} test_main)
    target_compile_options(${name} PRIVATE ${FLITWISE_QUICK_TO_BUILD})
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

flitwise_tests(unit/models flitwise_gpu)
flitwise_tests(unit/inputs flitwise_config)
flitwise_tests(fuzz flitwise_config)
flitwise_tests(cosim flitwise_benches)
flitwise_tests(components flitwise::components flitwise_config)
flitwise_tests(platform flitwise::platform)
target_include_directories(platform_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(platform_tests PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
add_test(NAME tlm_example COMMAND tlm_example)
flitwise_add_policy(trial SOURCES plugins/trial.cpp)

# Only scripts/fuzz builds this, with Clang.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/targets.cpp fuzz/libfuzzer/entry.cpp)
set_target_properties(fuzzer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(fuzzer PRIVATE flitwise_config)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# flitwise_pytests(FOLDER...): one CTest entry for each test file.
function(flitwise_pytests)
  list(TRANSFORM ARGN APPEND /test_*.py OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  foreach(file IN LISTS files)
    add_test(NAME ${file} COMMAND ${FLITWISE_PYTHON} -m pytest -q ${file}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${file} PROPERTIES
      ENVIRONMENT FLITWISE_BINARY=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/flitwise)
  endforeach()
endfunction()

flitwise_pytests(system cli scripts)
# The budgets of instructions are those of one compiler and processor.
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_CXX_COMPILER_ID STREQUAL GNU
   AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\." AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  flitwise_pytests(speed)
endif()
