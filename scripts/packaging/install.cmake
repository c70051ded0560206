# What `cmake --install` puts into a prefix, and the Debian package that `cpack` makes of it.
include(CMakePackageConfigHelpers)

# Not CMAKE_INSTALL_LIBDIR: the program finds lib/flitwise from its own place, on every system.
set(package_dir lib/cmake/flitwise)
set(python_dir share/flitwise/python)

install(TARGETS flitwise DESTINATION bin)
install(TARGETS heavy_rtl DESTINATION lib/flitwise)
install(TARGETS flitwise_platform flitwise_components EXPORT flitwise DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT flitwise NAMESPACE flitwise:: FILE flitwise-targets.cmake DESTINATION ${package_dir})
install(TARGETS flitwise_dpi EXPORT flitwise_dpi DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT flitwise_dpi NAMESPACE flitwise:: FILE flitwise-dpi-targets.cmake DESTINATION ${package_dir})
install(FILES testbench/cosim/dpi/flitwise_dpi_pkg.sv testbench/cosim/dpi/flitwise_link_peer.sv
  DESTINATION share/flitwise/dpi)
install(DIRECTORY models/include testbench/platform/include testbench/cosim/dpi/include DESTINATION .)
install(DIRECTORY rtl testbench/contracts traces scripts/studies DESTINATION share/flitwise)
install(DIRECTORY docs DESTINATION share/doc/flitwise)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/flitwise)
install(DIRECTORY scripts/flitwise DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(FILES scripts/packaging/command.py DESTINATION ${python_dir})
install(DIRECTORY testbench/examples DESTINATION share/flitwise)
install(FILES scripts/packaging/flitwise_policy.cmake DESTINATION ${package_dir})
install(DIRECTORY testbench/cosim/module DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/flitwise-config.cmake.in flitwise-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(flitwise-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/flitwise-config.cmake ${PROJECT_BINARY_DIR}/flitwise-config-version.cmake
  DESTINATION ${package_dir})

# The build folder is a prefix too.
configure_file(scripts/packaging/command.py ${python_dir}/command.py COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/flitwise ${PROJECT_BINARY_DIR}/${python_dir}/flitwise SYMBOLIC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Flitwise authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cycle-level model of GPU scale-up fabrics")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Simulates the switches and links between the GPUs of a server or a rack,
checks its critical blocks against RTL, and draws the results of sweeps.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= 3.11), python3-distributed, python3-pandas, python3-plotly, python3-nlopt")
# For a platform or RTL of one's own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, g++, libsystemc-dev, pkg-config, verilator")
include(CPack)
