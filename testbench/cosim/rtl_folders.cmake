# flitwise_rtl_sources(RESULT RTL MODULE): the SOURCES and INCLUDE_DIRS of a module in the folder RTL, or below it.
function(flitwise_rtl_sources result rtl module)
  file(GLOB_RECURSE folders ${rtl}/*.sv)
  file(GLOB_RECURSE top ${rtl}/${module}.sv)
  list(TRANSFORM folders REPLACE "/[^/]+$" "")
  list(REMOVE_DUPLICATES folders)
  set(${result} SOURCES ${top} INCLUDE_DIRS ${folders} PARENT_SCOPE)
endfunction()
