# opforge_generate(<target> [OPS <file>...] [BACKEND <file>...] [ATEN <folder>]
#                  [DERIVATIVES <file>...] [HEADERS <file>...]
#                  [OUT <folder>] [DEVICES cpu|cuda|xpu...] [UNITY ON|OFF] [OPTIONS <argument>...])
#
# Gives <target> the sources that `opforge generate` writes for these inputs, and their include path.

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "opforge needs CMake 3.20 or later, for depfiles with Makefiles")
endif()
cmake_policy(VERSION 3.20)

# The first hint is the environment that this file is installed in.
find_program(OPFORGE_EXECUTABLE opforge HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" REQUIRED)

function(opforge_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ATEN;OUT;UNITY" "OPS;BACKEND;DERIVATIVES;HEADERS;DEVICES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "opforge_generate: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "opforge_generate: there is no target '${target}'; create it first")
  elseif(TARGET ${target}_opforge)
    message(FATAL_ERROR "opforge_generate: '${target}' already has generated sources; name all inputs in one call")
  endif()
  if(NOT DEFINED arg_DEVICES)
    set(arg_DEVICES cpu cuda xpu)
  endif()
  if(NOT DEFINED arg_OUT)
    set(arg_OUT "${target}_generated")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE out)
  set(state "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.opforge")

  set(command "${OPFORGE_EXECUTABLE}" generate "--out=${out}" "--output-dependencies=${state}/files.cmake")
  foreach(kind IN ITEMS OPS BACKEND ATEN DERIVATIVES HEADERS)
    string(TOLOWER ${kind} option)
    foreach(input IN LISTS arg_${kind})
      list(APPEND command "--${option}=${input}")
    endforeach()
  endforeach()
  list(APPEND command ${arg_OPTIONS})

  execute_process(COMMAND ${command} --dry-run
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" OUTPUT_QUIET RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "opforge_generate: opforge failed for '${target}' (${status})")
  endif()

  # Including the lists is also what makes CMake configure again when one changes.
  set(lists "")
  set(outputs "")
  foreach(name IN ITEMS files core_files cpu_vec_files ops_files cuda_files xpu_files)
    include("${state}/${name}.cmake")
    list(APPEND lists "${state}/${name}.cmake")
    list(APPEND outputs ${${name}})
  endforeach()
  set(cpu_files ${files} ${core_files} ${cpu_vec_files})
  set(sources "")
  foreach(device IN LISTS arg_DEVICES)
    if(NOT device MATCHES "^(cpu|cuda|xpu)$")
      message(FATAL_ERROR "opforge_generate: unknown device '${device}'; choose from cpu, cuda and xpu")
    endif()
    list(APPEND sources ${${device}_files})
  endforeach()
  list(FILTER sources INCLUDE REGEX "\\.(cpp|cu)$")
  _opforge_unite_libraries()
  list(APPEND outputs ${unity_files})
  list(JOIN unity_files "]==] [==[" quoted)
  file(WRITE "${state}/unity_files.cmake" "set(unity_files [==[${quoted}]==])\n")

  # Only the stamp is an OUTPUT: Make would touch the others, and so recompile them all. As byproducts, the lists make
  # Ninja run this before it decides whether to configure again, so a new source is compiled in the same build.
  add_custom_command(
    OUTPUT "${state}/stamp"
    BYPRODUCTS ${outputs} ${lists}
    COMMAND ${command} "--stamp=${state}/stamp" "--depfile=${state}/stamp.d"
    DEPFILE "${state}/stamp.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Running opforge for ${target}"
    VERBATIM)
  add_custom_target(${target}_opforge DEPENDS "${state}/stamp")
  add_dependencies(${target} ${target}_opforge)
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    _opforge_help_make(${target} "${state}")
  endif()

  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} BEFORE PUBLIC "$<BUILD_INTERFACE:${out}>")
  # Generated files hold no paths, so they include each header by its name alone.
  foreach(header IN LISTS arg_HEADERS)
    cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" NORMALIZE)
    cmake_path(GET header PARENT_PATH folder)
    target_include_directories(${target} PRIVATE "${folder}")
  endforeach()
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} PROPERTY GENERATED TRUE)
  # Two generated files may define one name in their anonymous namespaces.
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} PROPERTY SKIP_UNITY_BUILD_INCLUSION TRUE)
  set_property(SOURCE ${unity_files} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_DEFINITIONS OPFORGE_WITHOUT_CUDA)
  set_property(SOURCE ${cpu_vec_files} TARGET_DIRECTORY ${target}
    APPEND PROPERTY COMPILE_DEFINITIONS CPU_CAPABILITY=DEFAULT CPU_CAPABILITY_DEFAULT)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    _opforge_keep_registrations(${target} "${out}" ${sources})
  endif()
endfunction()

# In the caller's `sources`, replaces the files of a library with its Unity.cc, and lists those in `unity_files`. By default
# that is done up to 16 families, beyond which files that compile side by side and change one at a time are quicker.
function(_opforge_unite_libraries)
  set(unity_files "")
  set(schemas ${sources})
  list(FILTER schemas INCLUDE REGEX "/RegisterSchema\\.cpp$")
  if(core_files OR (DEFINED arg_UNITY AND NOT arg_UNITY))
    set(schemas "") # Only ATen has core files, and it has no Unity.cc.
  endif()
  foreach(schema IN LISTS schemas)
    cmake_path(GET schema PARENT_PATH folder)
    cmake_path(GET folder FILENAME library)
    set(families ${ops_files})
    list(FILTER families INCLUDE REGEX "/${library}/ops/[^/]+_ops\\.h$")
    list(LENGTH families count)
    if(arg_UNITY OR count LESS_EQUAL 16)
      set(parts ${files})
      list(FILTER parts INCLUDE REGEX "/${library}/[^/]+\\.cpp$")
      list(REMOVE_ITEM sources ${parts})
      list(APPEND unity_files "${folder}/Unity.cc")
    endif()
  endforeach()
  set(sources ${sources} ${unity_files} PARENT_SCOPE)
  set(unity_files "${unity_files}" PARENT_SCOPE)
endfunction()

# Makes whatever links a static library take each generated object from it. With --whole-archive instead, a program that
# also links a shared library made from it would register every operator twice.
function(_opforge_keep_registrations target out)
  if(APPLE OR WIN32)
    message(WARNING "opforge_generate: '${target}' is static, so link it whole, or its operators are not registered")
    return()
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${out}" OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER "opforge_anchor_${target}_${name}" anchor)
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
      "-DOPFORGE_ANCHOR=${anchor}" -include "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OpforgeAnchor.h")
    target_link_options(${target} INTERFACE "LINKER:--undefined=${anchor}")
  endforeach()
endfunction()

# Make knows nothing of byproducts, so two things that Ninja does by itself take a step each.
function(_opforge_help_make target state)
  add_custom_target(${target}_opforge_missing
    COMMAND "${CMAKE_COMMAND}" "-Dstate=${state}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OpforgeMissing.cmake"
    VERBATIM)
  add_dependencies(${target}_opforge ${target}_opforge_missing)
  # Each target's rules are read only when its turn comes, so configuring now still serves this build. All targets
  # share this step, since two CMakes must not write one build folder at once.
  if(NOT TARGET opforge_reconfigure)
    add_custom_target(opforge_reconfigure
      COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS
              "${CMAKE_COMMAND}" --build "${CMAKE_BINARY_DIR}" --target cmake_check_build_system
      VERBATIM)
  endif()
  add_dependencies(opforge_reconfigure ${target}_opforge)
  add_dependencies(${target} opforge_reconfigure)
endfunction()

# opforge_find_torch(<python>)
#
# Defines the target opforge::torch, and opforge::torch_cuda if that Python's torch has CUDA. find_package(Torch) would fail
# for such a torch on a machine without the CUDA toolkit.
function(opforge_find_torch python)
  execute_process(COMMAND "${python}" -c "import importlib.util as u; print(u.find_spec('torch').origin)"
    OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "opforge_find_torch: ${python} has no torch")
  endif()
  cmake_path(CONVERT "${origin}" TO_CMAKE_PATH_LIST origin)
  cmake_path(GET origin PARENT_PATH torch)
  _opforge_import(opforge::torch "${torch}/lib" torch_cpu c10)
  set(headers "${torch}/include")
  if(NOT EXISTS "${headers}/torch/library.h")
    # conda's package links to the libraries in the environment, which has the headers too.
    file(REAL_PATH "${torch}/lib/libtorch_cpu${CMAKE_SHARED_LIBRARY_SUFFIX}" library)
    get_filename_component(headers "${library}/../../include" ABSOLUTE)
  endif()
  target_include_directories(opforge::torch INTERFACE "${headers}" "${headers}/torch/csrc/api/include")
  target_compile_features(opforge::torch INTERFACE cxx_std_20)

  _opforge_import(opforge::torch_cuda "${torch}/lib" torch_cuda c10_cuda)
  if(TARGET opforge::torch_cuda)
    # A small toolkit lacks the headers of cuBLAS and others, which NVIDIA's wheels have.
    file(GLOB nvidia_headers "${torch}/../nvidia/*/include")
    list(TRANSFORM nvidia_headers PREPEND "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-idirafter")
    list(TRANSFORM nvidia_headers APPEND ">")
    # CMake knows C++20 for nvcc only from 3.25.2 on, so the flag is given by hand.
    target_compile_options(opforge::torch_cuda INTERFACE ${nvidia_headers}
      "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-std=c++20>")
    target_link_libraries(opforge::torch_cuda INTERFACE opforge::torch)
  endif()
endfunction()

# Defines a target that links the libraries in the folder, if they are all there.
function(_opforge_import target folder)
  set(libraries "")
  foreach(name IN LISTS ARGN)
    unset(opforge_library CACHE)
    find_library(opforge_library ${name} PATHS "${folder}" NO_DEFAULT_PATH)
    if(NOT opforge_library)
      return()
    endif()
    list(APPEND libraries "${opforge_library}")
  endforeach()
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${libraries})
endfunction()
