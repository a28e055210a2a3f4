set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Hot loops opt in to -O3 by target; -O2 keeps everything else quick to compile.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# A contracted multiply-add rounds differently, and compilers contract some copies of a loop only.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-sign-compare
                    -Wno-missing-field-initializers)
# The same objects serve the program and a shared library. Hidden symbols keep their calls direct.
add_compile_options(-fPIC -fvisibility=hidden $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>
                    -fno-semantic-interposition)
# The objects are then the same in whichever folder the checkout lies.
add_compile_options(-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports overlaps and overruns inside std::string that do not exist.
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-stringop-overflow)
endif()
if(BURRO_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this setting, ccache passes over whatever uses precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
endif()
