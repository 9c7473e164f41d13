#pragma once

#include <string>

#include "coppice/v1/memory.pb.h"

namespace coppice {

// As a model is told it. It starts a list's item, and may have further lines.
std::string LessonText(const v1::Lesson& lesson);

}  // namespace coppice
