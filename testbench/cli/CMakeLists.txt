find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flitwise ${sources})
target_compile_options(flitwise PRIVATE ${FLITWISE_QUICK_TO_BUILD})
set_source_files_properties(arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(flitwise PRIVATE flitwise_checkers flitwise_rtl_fabric CLI11::CLI11 pugixml::pugixml)

target_compile_definitions(flitwise PRIVATE FLITWISE_PYTHON="${FLITWISE_PYTHON}")

execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
endif()
set_source_files_properties(host.cpp PROPERTIES
  COMPILE_DEFINITIONS "FLITWISE_VERSION=\"${PROJECT_VERSION}\";FLITWISE_COMMIT=\"${commit}\"")
