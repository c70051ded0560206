# On its own, this folder is a project that uses an installed Flitwise.
cmake_minimum_required(VERSION 3.25)
project(one_switch LANGUAGES CXX)
if(NOT TARGET flitwise::components)
  find_package(flitwise REQUIRED)
endif()

add_executable(one_switch one_switch.cpp)
target_link_libraries(one_switch PRIVATE flitwise::components)

enable_testing()
add_test(NAME one_switch COMMAND one_switch)
