include(module/flitwise_rtl.cmake)

set(FLITWISE_RTL_DIR ${PROJECT_SOURCE_DIR}/rtl)
set(FLITWISE_CONTRACT_DIR ${PROJECT_SOURCE_DIR}/testbench/contracts)

# flitwise_block(BLOCK MODULE PARAMETERS name... SMALL shape... [SYSTEM shape...] [HEAVY shape...] [LONG shape...])
function(flitwise_block block module)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PARAMETERS;SMALL;SYSTEM;HEAVY;LONG")
  flitwise_rtl_sources(sources ${FLITWISE_RTL_DIR} ${module})
  set(common BLOCK ${block} TOP ${module} ${sources} PARAMETERS ${arg_PARAMETERS}
    VERILATOR_ARGS ${FLITWISE_ROLLED_LOOPS})
  if(arg_HEAVY)
    flitwise_verilate(heavy ${common} SHAPES ${arg_HEAVY} VERILATOR_ARGS ${unrolled})
    # A counter for each bit of their data paths would take a quarter of an hour to compile.
    flitwise_verilate(covered COVERAGE ${common} SHAPES ${arg_SMALL} VERILATOR_ARGS --coverage-max-width 8)
  else()
    flitwise_verilate(built_in BUILT_IN ${common} SHAPES ${arg_SMALL} ${arg_SYSTEM})
    flitwise_verilate(covered COVERAGE ${common} SHAPES ${arg_SMALL})
    flitwise_add_contract(heavy ${block} ${arg_SMALL} ${arg_SYSTEM})
  endif()
  if(arg_LONG)
    flitwise_verilate(long ${common} SHAPES ${arg_LONG})
    flitwise_add_contract(long ${block} ${arg_LONG})
  endif()
endfunction()

# flitwise_tile_grids(LIBRARY shape...): tiled_switch at these shapes, as instances of its three parts.
function(flitwise_tile_grids library)
  set(source "#include \"tile_grid.h\"\n")
  foreach(shape IN LISTS ARGN)
    string(REGEX MATCH "^([0-9]+)x(([0-9]+)x([0-9]+)x([0-9]+))$" parsed ${shape})
    set(tile ${CMAKE_MATCH_2})
    math(EXPR tiles "${CMAKE_MATCH_1} / ${CMAKE_MATCH_3}")
    string(APPEND source "FLITWISE_TILE_GRID(${shape}, ${tiles}x${tile}, ${tile}, "
      "${CMAKE_MATCH_1}, ${CMAKE_MATCH_3}, ${CMAKE_MATCH_4}, ${CMAKE_MATCH_5})\n")
    list(APPEND switch_tile_shapes ${tile})
    list(APPEND row_driver_shapes ${tiles}x${tile})
    list(APPEND modules module_Vtiled_switch_${shape})
  endforeach()
  set(column_reader_shapes ${row_driver_shapes})
  set(switch_tile_names Ports)
  set(row_driver_names Tiles TilePorts)
  set(column_reader_names Tiles TilePorts)
  foreach(part row_driver switch_tile column_reader)
    flitwise_rtl_sources(sources ${FLITWISE_RTL_DIR} ${part})
    flitwise_verilate(${library} BLOCK ${part} TOP ${part} ${sources} PARAMETERS ${${part}_names} Vcs Depth
      SHAPES ${${part}_shapes} VERILATOR_ARGS ${unrolled})
  endforeach()
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${library}_rtl/tile_grids.cpp)
  file(CONFIGURE OUTPUT ${file} CONTENT "${source}")
  target_sources(${library}_rtl PRIVATE ${file})
  set_property(TARGET ${library}_rtl APPEND PROPERTY FLITWISE_MODULES ${modules})
endfunction()

# Whole fabrics are made of the heavy blocks, and with their loops unrolled run twice as fast.
set(unrolled --unroll-stmts 30000)
include(shapes.cmake)
set_target_properties(heavy_rtl covered_rtl long_rtl PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flitwise)
set_target_properties(covered_rtl long_rtl PROPERTIES EXCLUDE_FROM_ALL ON)
# Verilator copies wide signals a word at a time.
target_compile_options(heavy_rtl PRIVATE -fstrict-aliasing -ftree-vectorize
  $<$<CXX_COMPILER_ID:GNU>:-ftree-loop-distribute-patterns>)

flitwise_folder(${CMAKE_CURRENT_SOURCE_DIR} flitwise_formats)
target_link_libraries(flitwise_cosim PRIVATE built_in_rtl)
flitwise_folder(link_peer flitwise_link flitwise_phy)
flitwise_folder(benches flitwise_cosim flitwise_link_peer flitwise_fabric)
target_compile_options(flitwise_benches PRIVATE ${FLITWISE_QUICK_TO_BUILD})
flitwise_folder(rtl_fabric flitwise_benches flitwise_workload)
add_subdirectory(dpi)
