# The compiled library and the command.

include(WarpfitDependencies)

warpfit_missing_message(missing)
if(missing AND WARPFIT_BUILD_LIBRARY STREQUAL "AUTO")
  # No error yet: the message appears only if something links the library.
  file(WRITE "${PROJECT_BINARY_DIR}/missing.txt" "${missing}")
  add_custom_target(warpfit_missing_dependencies
    COMMAND "${CMAKE_COMMAND}" -E cat missing.txt
    COMMAND "${CMAKE_COMMAND}" -E false)
  add_library(warpfit INTERFACE)
  add_library(warpfit::warpfit ALIAS warpfit)
  add_dependencies(warpfit warpfit_missing_dependencies)
  set(WARPFIT_BUILD_LIBRARY OFF)
  return()
elseif(missing)
  message(FATAL_ERROR "${missing}")
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.cpp")
if(WIN32)
  list(FILTER library_sources EXCLUDE REGEX "/src/os/posix/")
else()
  list(FILTER library_sources EXCLUDE REGEX "/src/os/windows/")
endif()
if(WARPFIT_SOURCE_FILTER)
  list(FILTER library_sources INCLUDE REGEX "${WARPFIT_SOURCE_FILTER}")
endif()

# Most of a first build goes into the headers and templates that all units have in common, so related
# folders share one. Any other folder is a unit by itself. Private names must not clash in a unit.
set(warpfit_unit_base "io|names|os|support")
set(warpfit_unit_binaries "read|read/(after|amd|archive|host|nvidia.*)")
set(warpfit_unit_programs "read/(launches|log|profile)")
set(warpfit_unit_model "core|gpu|plan|vendor|vendor/nvidia")
set(warpfit_unit_load "launch|load|policy|vendor/amd")
set(warpfit_unit_command "command|compare")
set(warpfit_unit_views "render|views|views/web")
set(warpfit_unit_tools "diagnose|profile|sweep|tools.*|views/(fits|profile)")

# Applies WARPFIT_UNITY and WARPFIT_PRECOMPILE.
function(warpfit_compile_quickly target)
  if(WARPFIT_UNITY)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      string(MAKE_C_IDENTIFIER "${folder}" group)
      foreach(unit base binaries programs model load command views tools)
        if(folder MATCHES "^src/(${warpfit_unit_${unit}})$")
          set(group ${unit})
        endif()
      endforeach()
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
      # These mostly wait for other programs or write a few lines, and -O1 compiles faster.
      if(group MATCHES "^(cli|tools)$" AND NOT MSVC)
        set_source_files_properties(
          "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx"
          PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
  if(WARPFIT_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <fmt/core.h> <functional>
      <map> <memory> <mutex> <optional> <set> <span> <string> <unordered_map> <variant> <vector>)
  endif()
endfunction()

# What the project's own code sees and its users do not: src/ and the dependencies.
add_library(warpfit_internal INTERFACE)
target_include_directories(warpfit_internal INTERFACE "${PROJECT_SOURCE_DIR}/src")
foreach(name IN LISTS warpfit_library_dependencies)
  if(TARGET warpfit_dep_${name})
    target_link_libraries(warpfit_internal INTERFACE warpfit_dep_${name})
  endif()
endforeach()

add_library(warpfit STATIC ${library_sources})
add_library(warpfit::warpfit ALIAS warpfit)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WARPFIT_INSTALL)
  set_target_properties(warpfit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_compile_features(warpfit PUBLIC cxx_std_20)
target_link_libraries(warpfit PUBLIC warpfit_model PRIVATE "$<BUILD_INTERFACE:warpfit_internal>")
if(NOT EMSCRIPTEN)
  target_link_libraries(warpfit PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
    "$<$<PLATFORM_ID:Windows>:shell32;bcrypt>" $<$<PLATFORM_ID:Darwin>:iconv>)
endif()
# Position-independent code would otherwise not inline one of our functions into another.
target_compile_options(warpfit PRIVATE $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
warpfit_warnings(warpfit)
warpfit_compile_quickly(warpfit)
if(EMSCRIPTEN)
  # The page links its own in its place, so it must be a member of the archive by itself.
  set_source_files_properties("${PROJECT_SOURCE_DIR}/src/names/pattern.cpp" PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON)
endif()
include(WarpfitEmbed)
if(TARGET warpfit_dep_libarchive)
  set_source_files_properties("${PROJECT_SOURCE_DIR}/src/read/archive/libarchive.cpp" PROPERTIES
    COMPILE_DEFINITIONS WARPFIT_HAVE_LIBARCHIVE)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cli/*.cpp")
if(WARPFIT_BUILD_CLI AND EXISTS "${PROJECT_SOURCE_DIR}/cli/main.cpp")
  add_executable(warpfit_cli ${cli_sources})
  add_executable(warpfit::cli ALIAS warpfit_cli)
  set_target_properties(warpfit_cli PROPERTIES OUTPUT_NAME warpfit)
  target_link_libraries(warpfit_cli PRIVATE warpfit warpfit_internal warpfit_dep_cli11)
  warpfit_warnings(warpfit_cli)
  warpfit_compile_quickly(warpfit_cli)
  if(WARPFIT_STATIC_DEPENDENCIES AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # glibc stays dynamic: the CUDA driver is loaded with dlopen.
    # Unused parts of libstdc++ would ask for a newer glibc than Ubuntu 22.04 has.
    target_link_options(warpfit_cli PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  endif()
endif()
