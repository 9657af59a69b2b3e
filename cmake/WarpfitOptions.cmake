# The build's options, and the compiler settings that follow from them.

include(CMakeDependentOption)

set(warpfit_native_top_level OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT EMSCRIPTEN)
  set(warpfit_native_top_level ON)
endif()

# Another project may want only warpfit::model, so by default nothing is fetched or demanded for it.
set(warpfit_default AUTO)
if(PROJECT_IS_TOP_LEVEL)
  set(warpfit_default ON)
endif()
set(WARPFIT_BUILD_LIBRARY ${warpfit_default} CACHE STRING
  "Build warpfit::warpfit: ON, OFF, or AUTO for only if its dependencies are installed")
cmake_dependent_option(WARPFIT_BUILD_CLI "Build the warpfit command"
  ${warpfit_native_top_level} WARPFIT_BUILD_LIBRARY OFF)
cmake_dependent_option(WARPFIT_BUILD_TESTS "Build the tests" OFF WARPFIT_BUILD_LIBRARY OFF)
option(WARPFIT_BUILD_PYTHON "Build the Python module; pip turns this on" OFF)
option(WARPFIT_BUILD_EXAMPLES "Build the examples" OFF)
option(WARPFIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WARPFIT_BUILD_FUZZERS "Build the fuzzers (needs Clang)" OFF)
option(WARPFIT_INSTALL "Add install rules" ${warpfit_native_top_level})
option(WARPFIT_STATIC_DEPENDENCIES "Link the dependencies and libstdc++ into the command" OFF)
option(WARPFIT_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(WARPFIT_FAST_TOOLS "Use ccache and mold where they are installed" OFF)
option(WARPFIT_UNITY "Compile the sources as a few large units, for a quicker first build" OFF)
option(WARPFIT_PRECOMPILE "Precompile the standard headers, for quicker builds" ${EMSCRIPTEN})
set(WARPFIT_SOURCE_FILTER "" CACHE STRING "Compile only the library sources that match, to save time")
set(WARPFIT_SANITIZE "" CACHE STRING "Sanitizers, as given to -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT EMSCRIPTEN)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

if(WARPFIT_FAST_TOOLS)
  find_program(WARPFIT_CCACHE ccache)
  if(WARPFIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER "${WARPFIT_CCACHE}")
    set(CMAKE_CXX_COMPILER_LAUNCHER "${WARPFIT_CCACHE}")
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
    include(CheckLinkerFlag)
    check_linker_flag(CXX -fuse-ld=mold WARPFIT_HAVE_MOLD)
    if(WARPFIT_HAVE_MOLD)
      add_link_options(-fuse-ld=mold)
    endif()
  endif()
endif()

if(WARPFIT_SANITIZE)
  add_compile_options(-fsanitize=${WARPFIT_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WARPFIT_SANITIZE})
endif()

if(MSVC)
  # The sources are UTF-8, and a large unit has more sections than an object file may by default.
  # C5030 is the warning about GCC's attributes, which are only hints.
  add_compile_options(/utf-8 /bigobj /Zc:__cplusplus /wd5030)
elseif(MINGW)
  add_compile_options(-Wa,-mbig-obj)
endif()

if(EMSCRIPTEN)
  # Malformed input is reported by throwing, and Emscripten drops exceptions unless asked.
  add_compile_options(-fwasm-exceptions)
  add_link_options(-fwasm-exceptions)
endif()

# Turns the project's warnings on for one of its own targets.
function(warpfit_warnings target)
  set(flags -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
    # Designated initializers leave out the fields that keep their defaults.
    -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports these inside std::string and std::optional when it optimises.
    list(APPEND flags -Wno-restrict -Wno-maybe-uninitialized)
  endif()
  if(WARPFIT_WARNINGS_AS_ERRORS)
    list(APPEND flags -Werror)
  endif()
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  endif()
endfunction()
