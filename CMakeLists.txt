cmake_minimum_required(VERSION 3.20)
project(turnsight)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
include(cmake/generate_interfaces.cmake)

generate_interfaces("${CMAKE_CURRENT_SOURCE_DIR}" builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# rosidl has made the Python package `turnsight` already, so the sources are laid over it.
install(DIRECTORY turnsight/ DESTINATION "${PYTHON_INSTALL_DIR}/turnsight" PATTERN __pycache__ EXCLUDE)
foreach(package gbf_recognition turnsight_imaging view_bubbles)
  ament_python_install_package(${package})
endforeach()

function(install_command name MODULE destination)
  configure_file(cmake/command.py.in "commands/${name}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/commands/${name}" DESTINATION "${destination}")
endfunction()

install_command(turnsight cli.main bin)
file(GLOB nodes CONFIGURE_DEPENDS turnsight/ros/*_node.py)
foreach(node ${nodes})
  get_filename_component(module "${node}" NAME_WE)
  string(REGEX REPLACE "_node$" "" name "${module}")
  install_command(${name} ros.${module} lib/${PROJECT_NAME})
endforeach()

install(DIRECTORY cmake config launch standard_interfaces DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
ament_package()
