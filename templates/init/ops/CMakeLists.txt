cmake_minimum_required(VERSION 3.24)
project(toy LANGUAGES CXX)

# pip may build in a new environment each time, so where torch and opforge are is not cached.
find_program(OPFORGE_EXECUTABLE opforge NO_CACHE REQUIRED)
execute_process(COMMAND "${OPFORGE_EXECUTABLE}" --cmake-dir
  OUTPUT_VARIABLE opforge_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include("${opforge_dir}/Opforge.cmake")
find_package(Python REQUIRED COMPONENTS Interpreter)
opforge_find_torch("${Python_EXECUTABLE}")

add_library(operators MODULE kernels.cpp)
set_target_properties(operators PROPERTIES PREFIX "" OUTPUT_NAME libtoy SUFFIX .so)
target_link_libraries(operators PRIVATE opforge::torch)

set(devices cpu)
include(CheckLanguage)
if(TARGET opforge::torch_cuda)
  check_language(CUDA)
endif()
if(TARGET opforge::torch_cuda AND CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set_target_properties(operators PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CUDA_RUNTIME_LIBRARY Shared)
  target_sources(operators PRIVATE kernels.cu)
  target_link_libraries(operators PRIVATE opforge::torch_cuda CUDA::cudart)
  list(APPEND devices cuda)
else()
  message(STATUS "Building without the CUDA kernels, which need the CUDA toolkit and a torch with CUDA")
endif()

# The inputs are those in opforge.toml.
opforge_generate(operators OUT generated DEVICES ${devices})

install(TARGETS operators DESTINATION toy)
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/generated/toy/" DESTINATION toy
  FILES_MATCHING PATTERN "*.py" PATTERN ops EXCLUDE)
