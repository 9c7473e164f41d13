set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# Most of a source's time goes on the libraries' templates, which a batch of sources instantiates and
# optimises once. Larger batches would slow the rebuild after an edit. So the files of one folder
# need different names for what they keep to themselves.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

find_program(CCACHE ccache)
if(CCACHE)
  # In its depend mode ccache does not run the preprocessor, which would read every header again.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
  if(HAVE_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
add_link_options(-Wl,--as-needed)
# Everywhere, or the precompiled headers would not match the targets that need it.
add_compile_options(-pthread)
# gcc would collect its garbage several times in each batch, through all of the precompiled headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=786432>)

if(COPPICE_SANITIZE)
  add_compile_options(-fsanitize=${COPPICE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${COPPICE_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(COPPICE_SANITIZE MATCHES thread)
  # Protobuf's maps grow a field under that macro, and would not fit the distribution's library.
  # The standard library must still know.
  add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
endif()

function(coppice_settings target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers)
  target_precompile_headers(${target} REUSE_FROM coppice_headers)
endfunction()

# Makes a library of the sources in one folder, and links it to the remaining arguments.
function(coppice_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  coppice_settings(${name})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Gives targets another level than -O2, which is slow to compile. -Og is for those that no search
# waits for, and -O1 for those whose time goes on the system or on a library.
function(coppice_optimise level)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  endforeach()
endfunction()

# Lets the target's sources include a text file, as NAME.inc, which is one string literal.
function(coppice_embed target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT [[R"embedded(@text@)embedded"]] @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
