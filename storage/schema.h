#pragma once

#include <span>

#include "storage/sqlite.h"

namespace coppice::storage {

// Script n takes a database from version n to n + 1. A released script never changes.
std::span<const char* const> Migrations();

// 0 for an empty file. Throws for a file that is not Coppice's, or whose version is above `newest`.
int64_t SchemaVersion(Connection& connection, size_t newest);

// Runs the scripts that the file lacks, all in one transaction.
void Migrate(Connection& connection, std::span<const char* const> scripts);

}  // namespace coppice::storage
