# On its own, this folder is a project that uses an installed Flitwise.
cmake_minimum_required(VERSION 3.25)
project(link_pair LANGUAGES CXX)
if(NOT TARGET flitwise::components)
  find_package(flitwise REQUIRED)
endif()

add_executable(link_pair link_pair.cpp)
target_link_libraries(link_pair PRIVATE flitwise::components)

enable_testing()
add_test(NAME link_pair COMMAND link_pair)
