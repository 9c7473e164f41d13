coppice_library(coppice_storage . coppice_base SQLite::SQLite3)
