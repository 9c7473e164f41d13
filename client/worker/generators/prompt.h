#pragma once

#include <string>

#include "client/worker/models/chat.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

enum class AnswerForm {
  // SEARCH/REPLACE blocks or a fenced program.
  kReply,
  // The whole candidate, in a file.
  kFile,
  // For a patch: edits of the files that are shown; or changes to the working directory.
  kEditsOfFiles,
  kWorkingCopy,
};

// The prompt for a brief. What never changes comes first, for providers' caches, and the candidate
// to edit is the last fenced block. `output` is the file, for `kFile`; `files` are for
// `kEditsOfFiles`.
v1::Transcript WritePrompt(const v1::Brief& brief, AnswerForm form, const std::string& output = "",
                           const std::vector<v1::Document>& files = {});

// The whole prompt, as a chat.
std::vector<ChatMessage> MessagesOf(const v1::Brief& brief, const v1::Transcript& transcript);
// A message with the candidates that it refers to written out.
std::string TextOf(const v1::Brief& brief, const v1::PromptMessage& message);

}  // namespace coppice
