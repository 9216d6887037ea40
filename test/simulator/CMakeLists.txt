cmake_minimum_required(VERSION 3.16)
project(gpu_doctor_simulator CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(.)
# A register is read as whatever type an instruction names, and floating-point results must be exact.
add_compile_options(-O1 -Wall -Wextra -fno-strict-aliasing -ffp-contract=off)
if(WIN32)
  add_link_options(-static)
  set(system machine/system_windows.cc)
else()
  add_link_options(LINKER:--no-undefined LINKER:-z,nodelete)
  set(system machine/system_posix.cc)
endif()
if(DEFINED ENV{CI})
  add_compile_options(-Werror)
endif()
find_package(Threads REQUIRED)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})

add_library(interpreter OBJECT ptx/access.cc ptx/arithmetic.cc ptx/atomics.cc ptx/execute.cc ptx/warp.cc)
target_compile_options(interpreter PRIVATE -O3 -fwrapv -fno-math-errno)
# The simulator runs where it was built, and is several times faster with the host's vector instructions.
# They also give it a fused multiply-add that owes nothing to the C library.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR MINGW)
  target_compile_options(interpreter PRIVATE -march=native)
endif()
# On Windows, GCC does not align the stack for wide vectors: https://gcc.gnu.org/PR54412
if(MINGW)
  target_compile_options(interpreter PRIVATE -Wa,-muse-unaligned-vector-move)
endif()

add_library(ptx-compiler OBJECT ptx/compile.cc)

add_library(machine OBJECT machine/devices.cc machine/faults.cc machine/run_state.cc machine/settings.cc ${system})
set_source_files_properties(${system} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(cuda SHARED
  cuda/context.cc cuda/device_calls.cc cuda/external_memory_calls.cc cuda/kernel_calls.cc cuda/memory.cc
  cuda/memory_calls.cc cuda/name_calls.cc cuda/stream_calls.cc cuda/visibility.cc)
target_link_libraries(cuda ptx-compiler interpreter machine)
set_source_files_properties(cuda/memory.cc PROPERTIES COMPILE_OPTIONS -O3)

add_library(nvidia-ml SHARED nvml/device_calls.cc nvml/event_calls.cc nvml/field_calls.cc nvml/health_calls.cc
  nvml/platform_calls.cc)
target_link_libraries(nvidia-ml machine)

set_target_properties(cuda nvidia-ml PROPERTIES SOVERSION 1)
set_target_properties(machine cuda nvidia-ml PROPERTIES UNITY_BUILD ON)

if(WIN32)
  set_target_properties(cuda PROPERTIES PREFIX "" OUTPUT_NAME nvcuda)
  set_target_properties(nvidia-ml PROPERTIES PREFIX "" OUTPUT_NAME nvml)
  return()
endif()

add_executable(client client.cc)
add_subdirectory(../kernels/result-bits result-bits)

find_path(VULKAN_HEADERS vulkan/vk_layer.h)
if(VULKAN_HEADERS)
  add_library(vulkan-layer MODULE vulkan/layer.cc)
  target_include_directories(vulkan-layer PRIVATE ${VULKAN_HEADERS})
  target_link_libraries(vulkan-layer machine)
endif()

find_path(GLVND_HEADERS glvnd/libeglabi.h)
if(GLVND_HEADERS)
  add_library(egl-vendor MODULE egl/vendor.cc cuda/visibility.cc)
  target_include_directories(egl-vendor PRIVATE ${GLVND_HEADERS})
  target_link_libraries(egl-vendor machine)
endif()
