# It needs nothing of SystemC or Verilator, of which the simulator that loads it may have versions of its own.
add_library(flitwise_dpi SHARED dpi.cpp dpi_link.cpp)
set_target_properties(flitwise_dpi PROPERTIES EXPORT_NAME dpi SOVERSION 1 CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(flitwise_dpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(flitwise_dpi PRIVATE flitwise_link_peer)
target_link_options(flitwise_dpi PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:--no-undefined)
