# A project of its own: a SystemVerilog bench with the model at the far end of its link. See docs/dpi.md.
cmake_minimum_required(VERSION 3.25)
project(dpi_link LANGUAGES CXX)
find_package(flitwise REQUIRED)
find_package(verilator REQUIRED)
find_package(Threads REQUIRED)

add_executable(bench ${CMAKE_CURRENT_BINARY_DIR}/verilated/Vbench__main.cpp)
verilate(bench DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/verilated PREFIX Vbench TOP_MODULE bench
  SOURCES ${FLITWISE_DPI_DIR}/flitwise_dpi_pkg.sv bench.sv
  INCLUDE_DIRS ${FLITWISE_DPI_DIR} ${CMAKE_CURRENT_SOURCE_DIR} VERILATOR_ARGS --main --timing)
target_compile_features(bench PRIVATE cxx_std_20)
target_link_libraries(bench PRIVATE flitwise::dpi Threads::Threads)

enable_testing()
add_test(NAME design_passes COMMAND bench)
set_tests_properties(design_passes PROPERTIES PASS_REGULAR_EXPRESSION "passed: ")
# Verilator aborts on $error, which CTest would not let pass.
add_test(NAME early_credit_is_caught COMMAND sh -c "! \"$0\" +early_credit" $<TARGET_FILE:bench>)
set_tests_properties(early_credit_is_caught PROPERTIES PASS_REGULAR_EXPRESSION "breaks credits_follow_the_clients_frees")
