# Where scripts/mutate compiles its copy of the RTL, in the folder RTL: a library for each SMALL shape of each
# block. A mutant is compiled once and mostly fails within a few cycles, so only the time to compile matters.
cmake_minimum_required(VERSION 3.25)
project(workshop LANGUAGES CXX)

set(cosim ${PROJECT_SOURCE_DIR}/../../../testbench/cosim)
include(${cosim}/module/flitwise_rtl.cmake)

file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(headers MODULE ${PROJECT_BINARY_DIR}/headers.cpp)

function(flitwise_block block module)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PARAMETERS;SMALL;SYSTEM;HEAVY;LONG")
  flitwise_rtl_sources(sources ${RTL} ${module})
  foreach(shape IN LISTS arg_SMALL)
    # A fault that only lint would notice must still face the regression.
    flitwise_verilate(${block}_${shape} BLOCK ${block} TOP ${module} ${sources}
      PARAMETERS ${arg_PARAMETERS} SHAPES ${shape} VERILATOR_ARGS ${FLITWISE_ROLLED_LOOPS} -Wno-fatal)
    if(arg_HEAVY)
      # Its regression is long enough to repay some optimising.
      target_compile_options(${block}_${shape}_rtl PRIVATE "SHELL:-include rtl_messages.h")
      get_target_property(files ${block}_${shape}_rtl SOURCES)
      set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS -Og)
    else()
      target_precompile_headers(${block}_${shape}_rtl REUSE_FROM headers)
    endif()
  endforeach()
endfunction()

function(flitwise_tile_grids)
endfunction()

include(${cosim}/shapes.cmake)

# The run-time library stays optimised, and is the same for every job and run.
set(runtime flitwise_verilator_0)
set_target_properties(${runtime} PROPERTIES INTERFACE_COMPILE_OPTIONS "-O0;-w;-fvisibility=hidden")
find_program(CCACHE ccache)
if(CCACHE)
  set_target_properties(${runtime} PROPERTIES CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

target_link_libraries(headers PRIVATE ${runtime})
target_precompile_headers(headers PRIVATE <rtl_messages.h> <verilated_module.h>)
# A precompiled header is refused where its macros differ, and each library would define one of its own.
get_directory_property(targets BUILDSYSTEM_TARGETS)
set_target_properties(${targets} PROPERTIES DEFINE_SYMBOL "")
