# Included while installing: has the program at `coppice_program` write its completion scripts.
function(coppice_install_completion shell file)
  cmake_path(ABSOLUTE_PATH coppice_data BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH coppice_data)
  set(path "${coppice_data}/${file}")
  execute_process(COMMAND "${coppice_program}" completion ${shell}
      OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
  message(STATUS "Installing: $ENV{DESTDIR}${path}")
  file(WRITE "$ENV{DESTDIR}${path}" "${script}")
  file(CHMOD "$ENV{DESTDIR}${path}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()

coppice_install_completion(bash bash-completion/completions/coppice)
coppice_install_completion(fish fish/vendor_completions.d/coppice.fish)
# Debian's zsh reads site-functions only under /usr/local.
if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
  coppice_install_completion(zsh zsh/vendor-completions/_coppice)
else()
  coppice_install_completion(zsh zsh/site-functions/_coppice)
endif()
