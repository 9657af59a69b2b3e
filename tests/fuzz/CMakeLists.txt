# One program holds every target, since each copy of the instrumented library is large.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpfit_fuzz ${sources})
set_target_properties(warpfit_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(warpfit_fuzz PRIVATE warpfit warpfit_internal)
target_link_options(warpfit_fuzz PRIVATE -fsanitize=fuzzer)
warpfit_warnings(warpfit_fuzz)

set_source_files_properties("${PROJECT_SOURCE_DIR}/src/io/json.cpp" TARGET_DIRECTORY warpfit
  PROPERTIES COMPILE_OPTIONS "-fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt")
