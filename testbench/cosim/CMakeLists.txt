include(module/flitwise_rtl.cmake)

# flitwise_block(BLOCK MODULE PARAMETERS name... SMALL shape... [SYSTEM shape...] [LONG shape...])
function(flitwise_block block module)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PARAMETERS;SMALL;SYSTEM;LONG")
  set(common BLOCK ${block} TOP ${module} SOURCES ${PROJECT_SOURCE_DIR}/rtl/${module}.sv
    INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/rtl PARAMETERS ${arg_PARAMETERS})
  flitwise_add_rtl(built_in BUILT_IN ${common} SHAPES ${arg_SMALL} ${arg_SYSTEM})
  flitwise_add_rtl(covered COVERAGE ${common} SHAPES ${arg_SMALL})
  if(arg_LONG)
    flitwise_add_rtl(long ${common} SHAPES ${arg_LONG})
  endif()
endfunction()

include(shapes.cmake)
set_target_properties(covered_rtl long_rtl PROPERTIES
  EXCLUDE_FROM_ALL ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flitwise)

flitwise_folder(${CMAKE_CURRENT_SOURCE_DIR} flitwise_formats)
target_link_libraries(flitwise_cosim PRIVATE built_in_rtl)
flitwise_folder(benches flitwise_cosim flitwise_fabric)
target_compile_options(flitwise_benches PRIVATE ${FLITWISE_QUICK_TO_BUILD})
