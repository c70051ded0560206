# Run by the build as a script, with the settings that flitwise_add_rtl() wrote: Verilates one block at each of
# its shapes, and writes one C++ source that holds them all.
include(${SETTINGS})

set(source "#include \"rtl_module.h\"\n#include \"verilated_module.h\"\n")
if(trace)
  string(APPEND source "#include \"verilated_tracer.h\"\n")
  list(PREPEND arguments --trace --trace-max-width 8192)
endif()
set(depends)
foreach(shape IN LISTS shapes)
  set(class V${block}_${shape})
  set(folder ${output}.parts/${shape})
  string(REPLACE x ";" sizes ${shape})
  set(values)
  foreach(parameter IN LISTS parameters)
    list(POP_FRONT sizes size)
    list(APPEND values ${parameter}=${size})
  endforeach()
  list(TRANSFORM values PREPEND -G OUTPUT_VARIABLE overrides)
  list(JOIN values " " values)
  file(REMOVE_RECURSE ${folder})
  file(MAKE_DIRECTORY ${folder})
  # Delays are ignored, and a file without a timescale may stand beside one that has it.
  execute_process(COMMAND_ERROR_IS_FATAL ANY WORKING_DIRECTORY ${base}
    COMMAND ${verilator} --cc --prefix ${class} --Mdir ${folder} --top-module ${top} --assert
            --x-assign unique --x-initial unique --no-timing -Wno-ASSIGNDLY -Wno-STMTDLY -Wno-TIMESCALEMOD
            ${overrides} ${arguments} ${sources})

  # Verilator gives this static function one name for all shapes.
  string(APPEND source "#undef trace_init\n#define trace_init trace_init_${class}\n")
  file(GLOB parts ${folder}/*.cpp)
  foreach(part IN LISTS parts)
    string(APPEND source "#include \"${part}\"\n")
  endforeach()
  file(READ ${folder}/${class}__ver.d rule)
  string(REGEX MATCHALL "[^ ]+\\.(svh?|vh?) " read "${rule}")
  foreach(file IN LISTS read)
    string(STRIP ${file} file)
    get_filename_component(file ${file} ABSOLUTE BASE_DIR ${base})
    list(APPEND depends ${file})
  endforeach()

  file(READ ${folder}/${class}.h header)
  string(REGEX MATCHALL "VL_(IN|OUT)(8|16|64|W)?\\(&[A-Za-z0-9_]+,[0-9]+,[0-9]+" declarations "${header}")
  set(ports)
  set(places)
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "VL_(IN|OUT).*&(.+),(.+),(.+)" parsed ${declaration})
    string(COMPARE EQUAL ${CMAKE_MATCH_1} OUT is_output)
    string(APPEND ports "{\"${CMAKE_MATCH_2}\", ${CMAKE_MATCH_3} - ${CMAKE_MATCH_4} + 1, ${is_output}},\n")
    string(APPEND places "  *storage++ = &instance->module->${CMAKE_MATCH_2};\n")
  endforeach()
  set(instance flitwise::VerilatedInstance<${class}>)
  string(APPEND source "
static const FlitwiseRtlPort ports_${class}[] = {\n${ports}};
static void* create_${class}(std::uint64_t seed, void** storage) {
  auto* const instance = new ${instance}(seed);
${places}  return instance;
}
extern const FlitwiseRtlModule module_${class}{\"${block}\", \"${shape}\", \"${top}\", \"${values}\", ports_${class},
  std::size(ports_${class}), create_${class}, ${instance}::destroy, ${instance}::eval, ${instance}::state};
")
  if(trace)
    set(tracer flitwise::VerilatedTracer<${class}>)
    string(APPEND source
      "extern const FlitwiseRtlTracer tracer_${class}{&module_${class}, ${tracer}::start, ${tracer}::changes};\n")
  endif()
endforeach()

file(WRITE ${output} "${source}")
list(JOIN depends " " depends)
string(REPLACE " " "\\ " target "${output}")
file(WRITE ${output}.d "${target}: ${depends}\n")
