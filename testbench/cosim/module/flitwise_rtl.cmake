# flitwise_add_rtl(NAME BLOCK block TOP module SOURCES file... SHAPES shape...
#                  [PARAMETERS name...] [INCLUDE_DIRS folder...] [VERILATOR_ARGS argument...] [COVERAGE])
#
# Compiles a module into the library NAME.rtl.so, whose target is NAME_rtl, for `--block block=NAME` and
# `--rtl block=NAME`. The numbers of a shape go to the PARAMETERS, in order. Call it again with the same NAME to
# add another block. What checks the block's contract is compiled beside it, from FLITWISE_CONTRACT_DIR and
# FLITWISE_RTL_DIR. With COVERAGE, each instance writes its counts into the folder $FLITWISE_COVERAGE_DIR.

include_guard(GLOBAL)

# Verilator's run-time library, and the list of the modules that the target will get.
function(flitwise_rtl_library target type coverage)
  find_package(Threads REQUIRED)
  set(runtime flitwise_verilator_${coverage})
  if(NOT TARGET ${runtime})
    execute_process(COMMAND ${FLITWISE_VERILATOR} --getenv VERILATOR_ROOT OUTPUT_VARIABLE root
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(parts verilated verilated_save verilated_threads verilated_vcd_c)
    if(coverage)
      list(APPEND parts verilated_cov)
    endif()
    list(TRANSFORM parts REPLACE ".+" "${root}/include/\\0.cpp")
    add_library(${runtime} STATIC EXCLUDE_FROM_ALL ${parts} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/rtl_messages.cpp)
    target_include_directories(${runtime} SYSTEM PUBLIC ${root}/include ${root}/include/vltstd)
    target_include_directories(${runtime} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    target_compile_definitions(${runtime} PUBLIC VL_PRINTF=flitwise_rtl_print VL_USER_FATAL VM_COVERAGE=${coverage})
    target_compile_options(${runtime} PUBLIC -O1 -w -fvisibility=hidden
      "SHELL:-include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/rtl_messages.h\"")
    target_compile_features(${runtime} PUBLIC cxx_std_17)
    target_link_libraries(${runtime} PUBLIC Threads::Threads)
    set_target_properties(${runtime} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  endif()

  set(list ${CMAKE_CURRENT_BINARY_DIR}/${target}/modules.cpp)
  set(modules "$<TARGET_PROPERTY:${target},FLITWISE_MODULES>")
  set(tracers "$<TARGET_PROPERTY:${target},FLITWISE_TRACERS>")
  file(GENERATE OUTPUT ${list} CONTENT "#include \"rtl_tracer.h\"
extern const FlitwiseRtlModule $<JOIN:${modules},$<COMMA> >;
const FlitwiseRtlModule* const* flitwise_rtl_modules_v1() {
  static const FlitwiseRtlModule* const modules[] = {&$<JOIN:${modules},$<COMMA> &>, nullptr};
  return modules;
}
#if $<BOOL:${tracers}>
extern const FlitwiseRtlTracer $<JOIN:${tracers},$<COMMA> >;
const FlitwiseRtlTracer* const* flitwise_rtl_tracers_v1() {
  static const FlitwiseRtlTracer* const tracers[] = {&$<JOIN:${tracers},$<COMMA> &>, nullptr};
  return tracers;
}
#endif
")
  add_library(${target} ${type} ${list})
  target_link_libraries(${target} PRIVATE ${runtime})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  if(coverage)
    set_target_properties(${target} PROPERTIES FLITWISE_COVERAGE COVERAGE)
  endif()
endfunction()

# One module, at its shapes. With TRACE, a waveform can have its internal signals.
function(flitwise_verilate name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE;BUILT_IN;TRACE" "BLOCK;TOP"
    "SOURCES;SHAPES;PARAMETERS;INCLUDE_DIRS;VERILATOR_ARGS")
  foreach(needed BLOCK TOP SOURCES SHAPES)
    if(NOT arg_${needed})
      message(FATAL_ERROR "flitwise_add_rtl(${name}) needs ${needed}")
    endif()
  endforeach()
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "flitwise_add_rtl(${name}) does not know ${arg_UNPARSED_ARGUMENTS}")
  endif()
  find_program(FLITWISE_VERILATOR verilator REQUIRED)

  set(target ${name}_rtl)
  string(COMPARE EQUAL ${arg_COVERAGE} TRUE coverage)
  if(coverage)
    set(arg_TRACE FALSE)
  endif()
  if(NOT TARGET ${target})
    if(arg_BUILT_IN)
      flitwise_rtl_library(${target} STATIC ${coverage})
    else()
      flitwise_rtl_library(${target} MODULE ${coverage})
      set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX .rtl.so)
    endif()
  endif()
  foreach(shape IN LISTS arg_SHAPES)
    if(NOT shape MATCHES "^[1-9][0-9]*(x[1-9][0-9]*)*$")
      message(FATAL_ERROR "flitwise_add_rtl(${name}): a shape is numbers joined by x, not '${shape}'")
    endif()
    string(REPLACE x ";" sizes ${shape})
    list(LENGTH sizes numbers)
    list(LENGTH arg_PARAMETERS names)
    if(arg_PARAMETERS AND NOT numbers EQUAL names)
      message(FATAL_ERROR "flitwise_add_rtl(${name}): the shape ${shape} needs a number for each of the PARAMETERS")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY FLITWISE_MODULES module_V${arg_BLOCK}_${shape})
    if(arg_TRACE)
      set_property(TARGET ${target} APPEND PROPERTY FLITWISE_TRACERS tracer_V${arg_BLOCK}_${shape})
    endif()
  endforeach()

  # Verilator would look for a relative name in the INCLUDE_DIRS first, and might find the reference.
  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND sources ${source})
  endforeach()
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND -I)
  if(coverage)
    # Verilator refuses --savable beside --coverage. A flat model has all its variables in one struct instead.
    list(APPEND arg_VERILATOR_ARGS --coverage --flatten)
  else()
    list(APPEND arg_VERILATOR_ARGS --savable)
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}/${arg_BLOCK}.cpp)
  file(CONFIGURE OUTPUT ${output}.cmake @ONLY CONTENT [=[
set(verilator "@FLITWISE_VERILATOR@")
set(base "@CMAKE_CURRENT_SOURCE_DIR@")
set(output "@output@")
set(block "@arg_BLOCK@")
set(top "@arg_TOP@")
set(trace @arg_TRACE@)
set(sources "@sources@")
set(shapes "@arg_SHAPES@")
set(parameters "@arg_PARAMETERS@")
set(arguments [[@arg_INCLUDE_DIRS@;@arg_VERILATOR_ARGS@]])
]=])
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/verilate_block.cmake)
  add_custom_command(OUTPUT ${output} COMMAND ${CMAKE_COMMAND} -DSETTINGS=${output}.cmake -P ${script}
    DEPENDS ${output}.cmake ${script} ${arg_SOURCES} DEPFILE ${output}.d
    COMMENT "Verilating ${arg_TOP} for ${name}" VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# flitwise_rtl_sources(RESULT RTL MODULE): the SOURCES and INCLUDE_DIRS of a module in the folder RTL, or below it.
function(flitwise_rtl_sources result rtl module)
  file(GLOB_RECURSE folders ${rtl}/*.sv)
  file(GLOB_RECURSE top ${rtl}/${module}.sv)
  list(TRANSFORM folders REPLACE "/[^/]+$" "")
  list(REMOVE_DUPLICATES folders)
  set(${result} SOURCES ${top} INCLUDE_DIRS ${folders} PARENT_SCOPE)
endfunction()

# With loops left rolled, the C++ for a large shape is little longer than that for a small one.
set(FLITWISE_ROLLED_LOOPS --unroll-stmts 1 CACHE INTERNAL "")

# flitwise_add_contract(NAME BLOCK shape...): a block's contract where that is a module, and else the reference that
# is its peer, if it needs one. The first parameters of either are the numbers of a shape.
function(flitwise_add_contract name block)
  if(EXISTS ${FLITWISE_CONTRACT_DIR}/${block}_contract.sv)
    set(top ${block}_contract)
    flitwise_rtl_sources(sources ${FLITWISE_CONTRACT_DIR} ${top})
  elseif(block STREQUAL port)
    set(top port)
    flitwise_rtl_sources(sources ${FLITWISE_RTL_DIR} ${top})
  else()
    return()
  endif()
  list(GET sources 1 file)
  file(STRINGS ${file} parameters REGEX "^ +parameter ")
  list(TRANSFORM parameters REPLACE "^ +parameter +[a-z]+ +([A-Za-z]+).*" "\\1")
  string(REPLACE x ";" sizes ${ARGV2})
  list(LENGTH sizes numbers)
  list(SUBLIST parameters 0 ${numbers} parameters)
  set(coverage)
  if(TARGET ${name}_rtl)
    get_property(coverage TARGET ${name}_rtl PROPERTY FLITWISE_COVERAGE)
  endif()
  flitwise_verilate(${name} ${coverage} BLOCK ${block}_contract TOP ${top} ${sources} PARAMETERS ${parameters}
    SHAPES ${ARGN} VERILATOR_ARGS ${FLITWISE_ROLLED_LOOPS} -Wno-fatal -Wno-lint)
endfunction()

function(flitwise_add_rtl name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE" "BLOCK;TOP" "SOURCES;SHAPES;PARAMETERS;INCLUDE_DIRS;VERILATOR_ARGS")
  # Verilator 5.006's data-flow optimiser gives wrong values where parts of one vector feed each other.
  flitwise_verilate(${name} TRACE ${ARGN} VERILATOR_ARGS -fno-dfg)
  flitwise_add_contract(${name} ${arg_BLOCK} ${arg_SHAPES})
endfunction()
