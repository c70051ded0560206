add_subdirectory(formats)
add_subdirectory(config)
# Ninja starts in this order, and the many small sources of cosim keep every core busy to the end.
add_subdirectory(cli)
add_subdirectory(cosim)
flitwise_folder(results flitwise_fabric flitwise_config Boost::json)
# Here -O3 takes half as long again to build, for no gain in a run.
target_compile_options(flitwise_results PRIVATE $<$<CONFIG:Release>:-O2>)
flitwise_folder(workload flitwise_results)
flitwise_folder(checkers flitwise_workload)
add_subdirectory(platform)

foreach(example tlm link_pair one_switch own_policy)
  add_subdirectory(examples/${example})
endforeach()
