# On its own, this folder is a project that uses an installed Flitwise.
cmake_minimum_required(VERSION 3.25)
project(tlm_example LANGUAGES CXX)
if(NOT TARGET flitwise::platform)
  find_package(flitwise REQUIRED)
endif()

add_executable(tlm_example tlm_example.cpp)
target_link_libraries(tlm_example PRIVATE flitwise::platform)
