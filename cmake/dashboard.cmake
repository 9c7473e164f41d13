# Builds the dashboard, for server/web/assets.cc to embed.
set(dashboard ${PROJECT_SOURCE_DIR}/client/dashboard)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/dashboard)
file(GLOB_RECURSE dashboard_sources CONFIGURE_DEPENDS ${dashboard}/src/* ${PROJECT_SOURCE_DIR}/proto/coppice/v1/*)
file(GLOB dashboard_settings ${dashboard}/*.js ${dashboard}/*.json)
set(asset_files ${assets}/index.html ${assets}/app.js ${assets}/app.css ${assets}/icon.svg)
add_custom_command(OUTPUT ${asset_files}
    COMMAND ${dashboard}/build ${assets}
    DEPENDS ${dashboard_sources} ${dashboard_settings} ${dashboard}/build)
set_source_files_properties(web/assets.cc PROPERTIES
    OBJECT_DEPENDS "${asset_files}" COMPILE_OPTIONS -Wa,-I${assets})
