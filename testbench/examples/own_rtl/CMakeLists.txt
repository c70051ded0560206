# A project of its own, which builds mine.rtl.so: see docs/own-rtl.md.
cmake_minimum_required(VERSION 3.25)
project(own_rtl LANGUAGES CXX)
find_package(flitwise REQUIRED)

flitwise_add_rtl(mine BLOCK arbiter TOP pointer_arbiter SOURCES pointer_arbiter.sv PARAMETERS Width SHAPES 4 16)
