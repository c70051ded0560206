# flitwise_add_policy(NAME SOURCES file...)
#
# Compiles policies into the library NAME.policy.so, whose target is NAME_policy, for `--plugin NAME`. One of the
# sources has FLITWISE_POLICIES. It needs neither SystemC nor Flitwise's own library.
include_guard(GLOBAL)

function(flitwise_add_policy name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "write flitwise_add_policy(${name} SOURCES file...)")
  endif()
  add_library(${name}_policy MODULE ${arg_SOURCES})
  target_include_directories(${name}_policy PRIVATE ${FLITWISE_INCLUDE_DIR})
  target_compile_features(${name}_policy PRIVATE cxx_std_20)
  set_target_properties(${name}_policy PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX .policy.so
                                                  CXX_VISIBILITY_PRESET hidden)
endfunction()
