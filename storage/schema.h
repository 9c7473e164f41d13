#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/sqlite.h"

namespace coppice::storage {

// Script n takes a database from version n to n + 1. A released script never changes.
std::span<const char* const> Migrations();

// 0 for an empty file. Throws for a file that is not Coppice's, or whose version is above `newest`.
int64_t SchemaVersion(Connection& connection, size_t newest);

struct ProblemTable {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> key;
};
// The tables in which a problem's rows can be looked up: all that have them but `leases`.
std::vector<ProblemTable> ProblemTables(Connection& connection);

// Runs the scripts that the file lacks, all in one transaction. A file of version N is first copied
// to `FILE.vN.backup`.
void Migrate(Connection& connection, std::span<const char* const> scripts);

}  // namespace coppice::storage
