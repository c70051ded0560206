# On its own, this folder is a project that uses an installed Flitwise.
cmake_minimum_required(VERSION 3.25)
project(own_policy LANGUAGES CXX)
if(NOT COMMAND flitwise_add_policy)
  find_package(flitwise REQUIRED)
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

flitwise_add_policy(own SOURCES own_policy.cpp)

enable_testing()
foreach(policy oldest_first by_destination)
  add_test(NAME ${policy} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${policy}
                                  ${FLITWISE_PROGRAM} $<TARGET_FILE:own_policy>)
endforeach()
