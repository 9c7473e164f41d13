#pragma once

#include "coppice/v1/admin_service.pb.h"
#include "storage/reader.h"

namespace coppice::storage {

// Reads all of the database, and says which of SQLite's invariants and of ours do not hold. What
// cannot be read is a defect too.
v1::CheckDatabaseResponse CheckInvariants(Reader& reader);

}  // namespace coppice::storage
