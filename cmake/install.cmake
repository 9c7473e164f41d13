include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS coppice COMPONENT program)
install(CODE "
    set(coppice_program [[$<TARGET_FILE:coppice>]])
    set(coppice_data [[${CMAKE_INSTALL_DATADIR}]])
    include([[${PROJECT_SOURCE_DIR}/cmake/completions.cmake]])" COMPONENT program)

# The examples are not with the manual, which slim systems leave out. `workers` needs a checkout.
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/coppice COMPONENT documentation
    REGEX "/(workers|coppice-out|__pycache__|\\.[a-z]+_cache)$" EXCLUDE)
install(DIRECTORY docs TYPE DOC COMPONENT documentation)
install(FILES CHANGELOG.md README.md LICENSE deploy/debian/copyright TYPE DOC COMPONENT documentation)
install(FILES deploy/grafana.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy COMPONENT documentation)

# systemd reads `lib`, whatever the system calls its folder of libraries.
install(FILES deploy/systemd/coppice.service deploy/systemd/coppice-worker@.service
    DESTINATION lib/systemd/system COMPONENT service)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME coppice.conf
    COMPONENT service)
install(PROGRAMS deploy/systemd/make-tokens DESTINATION libexec/coppice COMPONENT service)

# The C++ client library. Each archive needs only those after it.
set(archives coppice_client coppice_wire coppice_base coppice_services coppice_messages)
set(archive_folder ${CMAKE_INSTALL_LIBDIR}/coppice)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/coppice)
install(TARGETS ${archives} ARCHIVE DESTINATION ${archive_folder} COMPONENT client)
install(DIRECTORY client/cpp/include/ TYPE INCLUDE COMPONENT client)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/coppice/v1 proto/coppice/v1
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/coppice COMPONENT client
    FILES_MATCHING PATTERN "*.h" PATTERN "*.proto")
configure_package_config_file(cmake/coppice-config.cmake.in coppice-config.cmake
    INSTALL_DESTINATION ${package_folder} PATH_VARS archive_folder CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(coppice-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/coppice-config.cmake ${PROJECT_BINARY_DIR}/coppice-config-version.cmake
    DESTINATION ${package_folder} COMPONENT client)

include(cmake/package.cmake)
