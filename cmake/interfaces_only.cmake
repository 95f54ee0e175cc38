# The CMakeLists.txt of a package that holds only interfaces. turnsight/ros/interfaces.py builds these.
cmake_minimum_required(VERSION 3.20)
project(${NAME})

find_package(ament_cmake REQUIRED)
include(generate_interfaces.cmake)

# Only Python uses these, and the C++ types take longest to compile.
foreach(package rosidl_default_generators ${DEPENDENCIES})
  find_package(${package} REQUIRED)
endforeach()
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

generate_interfaces("${CMAKE_CURRENT_SOURCE_DIR}" ${DEPENDENCIES})
ament_package()
