include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS coppice COMPONENT program)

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
