# Part of the simulator's build. This program, unlike the simulator's libraries, links the addon's exercises.
get_filename_component(native ../../../native ABSOLUTE)
file(GLOB work CONFIGURE_DEPENDS ${native}/work/*.cc)
file(GLOB ptx ${native}/kernels/ptx/*.ptx)

add_executable(result-bits main.cc ${work} ${native}/kernels/ptx.cc)
target_include_directories(result-bits PRIVATE ${native})
target_link_libraries(result-bits ptx-compiler interpreter)
set_source_files_properties(${native}/kernels/ptx.cc PROPERTIES
  OBJECT_DEPENDS "${ptx}"
  COMPILE_OPTIONS "-Wa,-I${native}/kernels/ptx")
