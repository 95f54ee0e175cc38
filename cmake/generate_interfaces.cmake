# Generate every message, service and action under a folder. Further arguments name the packages that they use.
macro(generate_interfaces folder)
  file(GLOB _definitions CONFIGURE_DEPENDS RELATIVE "${folder}"
    "${folder}/msg/*.msg" "${folder}/srv/*.srv" "${folder}/action/*.action")
  foreach(_package rosidl_default_generators ${ARGN})
    if(NOT ${_package}_FOUND)
      find_package(${_package} REQUIRED)
    endif()
  endforeach()
  rosidl_generate_interfaces(${PROJECT_NAME} ${_definitions} DEPENDENCIES ${ARGN})
  ament_export_dependencies(rosidl_default_runtime)

  # ROS wheels export include paths of the machine that built them. A distribution has none of these.
  get_property(_targets DIRECTORY PROPERTY IMPORTED_TARGETS)
  list(FILTER _targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(_target ${_targets})
    get_target_property(_includes ${_target} INTERFACE_INCLUDE_DIRECTORIES)
    if(_includes)
      list(FILTER _includes EXCLUDE REGEX "^/opt/python/cp3")
      set_target_properties(${_target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_includes}")
    endif()
  endforeach()
endmacro()
