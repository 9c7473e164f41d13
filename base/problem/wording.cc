#include "base/problem/wording.h"

namespace coppice {

const std::map<std::string, std::string>& UsualWording() {
  static const std::map<std::string, std::string> kWording = {
      {"system",
       "You are one step of an automated search. Propose one {noun} for the task. A verifier will "
       "test it, and a repeat of an earlier attempt is discarded."},
      {"task", "# Task"},
      {"goal", "The goal is to {value}."},
      {"target", "The target is {value}."},
      {"tie_break", "Between equal scores, {value}."},
      {"others", "Also {value}; a good trade-off is worth having."},
      {"size_limit", "The whole {noun} may have at most {value} bytes; a larger one is rejected."},
      {"distinct",
       "The search is for {value} different methods that each do so. Once one has, only another "
       "counts."},
      {"rules", "# Rules"},
      {"reference", "# Reference"},

      {"forbidden",
       "# Approaches that you must not use\n\nThese are ruled out or done with, under any name:"},
      {"tried", "# Approaches so far"},
      {"lessons", "# Lessons from earlier attempts"},
      {"inspirations", "# Other good attempts, for ideas"},
      {"ancestors", "# The steps that led here"},
      {"siblings", "# Already tried from here"},
      {"donor", "# The {noun} to borrow from"},
      {"donor_change", "Its latest change:"},
      {"parent", "# The {noun} to work on"},
      {"scaffold", "# The form to keep\n\nThis shows only how a {noun} is laid out and called."},
      {"results", "Results: {value}"},
      {"failure", "It failed ({value}):"},
      {"feedback", "The verifier's feedback:"},
      {"markers",
       "Change only the lines between the EVOLVE-BLOCK-START and EVOLVE-BLOCK-END comments, and "
       "keep those comments."},

      {"answer", "# Your answer"},
      {"draft", "Solve the task from the start, in your own way."},
      {"edit", "Make one focused change that improves the result."},
      {"rewrite", "Write it anew with a better design, and keep what has been shown to work."},
      {"repair", "Find the cause of the failure and mend it. Keep the idea that was being tried."},
      {"cross",
       "Bring in what is good in the {noun} to borrow from, and then improve on the result."},
      {"simplify", "Make it shorter and plainer, without making the result worse."},
      {"extend", "It is right so far, but unfinished. Keep what is there, and add the next step."},
      {"detour",
       "Small changes have stopped paying. Take a different direction from what has been tried, "
       "even if it scores worse at first."},
      {"labels",
       "Begin your reply with these two lines. If the method is one that is named above, use that "
       "name.\n\nApproach: the method, in two to five words\nIdea: what you try now, in one "
       "sentence"},
      {"edit_format",
       "Give one or more edits in this form:\n\n"
       "<<<<<<< SEARCH\nwhole lines of the {noun}, copied exactly, enough to be found in one place "
       "only\n"
       "=======\nthe lines to put in their place\n>>>>>>> REPLACE\n\n"
       "Or, to change most of it, give the whole new {noun} in one fenced block."},
      {"whole_format", "Give the whole {noun} in one fenced block tagged `{language}`."},
      {"long_fence",
       "The {noun} holds fences itself, so a block around it needs {value} backticks."},
      {"text_fence",
       "A block around the whole {noun} needs four backticks, so that it may hold fences itself."},
      {"untouched", "Nothing has been changed yet."},
      {"applied", "These changes have been made so far, and the files hold them already."},
      {"files", "# The files that may change"},
      {"editable", "Only these paths may change: {value}."},
      {"protected", "Changes to tests and their configuration are discarded{value}."},
      {"tests", "The tests are run with: {value}"},
      {"files_format",
       "Give one or more edits in this form, each under the path of its file:\n\n"
       "path/of/the/file\n<<<<<<< SEARCH\nwhole lines of the file, copied exactly, enough to be "
       "found "
       "in one place only\n=======\nthe lines to put in their place\n>>>>>>> REPLACE\n\n"
       "To write a whole file, give its path and then a fenced block."},
      {"agent_format",
       "The repository is your working directory. Edit its files: what you leave there is your "
       "answer. Leave no scratch files behind. End with these two lines.\n\n"
       "Approach: the method, in two to five words\nIdea: what you changed, in one sentence"},
      {"file_format", "Write the whole new {noun} to the file {value}."},
  };
  return kWording;
}

}  // namespace coppice
