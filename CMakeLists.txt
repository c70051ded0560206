cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} CACHE STRING "Compiler cache")
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build")

project(flitwise VERSION 0.1.0 LANGUAGES CXX)
option(FLITWISE_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program and the shared library are made of the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A folder is compiled, and linted, as one unit: reading the libraries' headers once more than halves the time. So
# a folder's sources must not use one file-local name twice.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as one unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
# Debian builds SystemC as C++17, and its headers name the standard in a symbol.
target_compile_definitions(PkgConfig::SystemC INTERFACE SC_CPLUSPLUS=201703L)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(fmt REQUIRED)

# The first python3 on PATH may not see the system's packages, which may also be installed only after this.
function(flitwise_imports_dask result python)
  execute_process(COMMAND ${python} -c "import distributed, pandas, plotly" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(FLITWISE_PYTHON python3 HINTS /usr/bin VALIDATOR flitwise_imports_dask DOC "For sweeps, reports and tests")
find_program(FLITWISE_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(flitwise_options INTERFACE)
target_include_directories(flitwise_options INTERFACE ${PROJECT_SOURCE_DIR})
# Without fused multiply-add, a seed gives the same draws on every processor.
target_compile_options(flitwise_options INTERFACE -Wall -Wextra -Wshadow -ffp-contract=off -fno-semantic-interposition)
# Masks have one to three words, too few to repay the set-up of a vector loop.
target_compile_options(flitwise_options INTERFACE -fno-tree-vectorize)
# GCC 12 sees overlaps in std::string that are not there.
target_compile_options(flitwise_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# For code that does not run while a fabric is simulated.
set(FLITWISE_QUICK_TO_BUILD $<$<CONFIG:Release>:-O1>)

# flitwise_folder(PATH DEPENDENCY...): the target flitwise_<last part of PATH>, from that folder's sources.
function(flitwise_folder path)
  get_filename_component(name ${path} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
  if(sources)
    add_library(flitwise_${name} STATIC ${sources})
    target_link_libraries(flitwise_${name} PUBLIC flitwise_options ${ARGN})
  else()
    add_library(flitwise_${name} INTERFACE)
    target_link_libraries(flitwise_${name} INTERFACE flitwise_options ${ARGN})
  endif()
endfunction()

# An installation gives these to a user's project.
set(FLITWISE_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/models/include)
set(FLITWISE_PROGRAM $<TARGET_FILE:flitwise>)
include(${PROJECT_SOURCE_DIR}/scripts/packaging/flitwise_policy.cmake)

enable_testing()
add_subdirectory(models)
add_subdirectory(testbench)
include(scripts/packaging/install.cmake)
if(FLITWISE_TESTS)
  add_subdirectory(tests)
endif()
