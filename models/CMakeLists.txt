find_package(TBB REQUIRED)

flitwise_folder(base Boost::headers)
target_include_directories(flitwise_base PUBLIC include)
flitwise_folder(protocol flitwise_base)
flitwise_folder(blocks flitwise_protocol)
flitwise_folder(kernel flitwise_blocks PkgConfig::SystemC)
target_link_libraries(flitwise_kernel PRIVATE TBB::tbb)
# A link layer alone needs only these two, and so can do without SystemC.
set_source_files_properties(kernel/wire.cpp kernel/loss_reporter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
flitwise_folder(interfaces flitwise_kernel)
flitwise_folder(routing flitwise_interfaces fmt::fmt)
flitwise_folder(phy flitwise_routing)
flitwise_folder(link flitwise_routing)
flitwise_folder(transaction flitwise_routing)
flitwise_folder(chip flitwise_phy flitwise_link flitwise_transaction)
flitwise_folder(switch flitwise_chip)
flitwise_folder(gpu flitwise_chip)
flitwise_folder(fabric flitwise_switch flitwise_gpu)

# Objects, since the shared library hides the symbols of archives.
file(GLOB sources CONFIGURE_DEPENDS components/*.cpp)
add_library(flitwise_component_objects OBJECT ${sources})
target_link_libraries(flitwise_component_objects PUBLIC flitwise_switch flitwise_gpu)
