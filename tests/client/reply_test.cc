#include "client/worker/generators/reply.h"

#include "base/enums.h"
#include "base/source/markers.h"
#include "client/worker/generators/prompt.h"
#include "tests/support.h"

namespace coppice {
namespace {

std::string Marked(const std::string& block) {
  return "import os\n# EVOLVE-BLOCK-START\n" + block + "# EVOLVE-BLOCK-END\nprint(n)\n";
}

std::string Edit(const std::string& search, const std::string& replace) {
  return "<<<<<<< SEARCH\n" + search + "=======\n" + replace + ">>>>>>> REPLACE\n";
}

v1::Brief BriefFor(const std::string& parent) {
  auto brief = Proto<v1::Brief>("suffix: '.py' kind: CANDIDATE_KIND_PROGRAM parents {id: 1}");
  brief.mutable_parents(0)->set_content(parent);
  return brief;
}

// The child, or the kind of its failure.
std::string Child(const std::string& parent, const std::string& reply) {
  const v1::Proposal proposal = ReadReply(BriefFor(parent), reply);
  if (proposal.has_failure()) return Word(proposal.failure().kind());
  return CheckMarkers(parent, proposal.content()).ok() ? proposal.content() : "outside_block";
}

TEST(Labels, AreReadInAnyDressButNotFromCode) {
  const std::string program = "```python\n# Idea: a comment\nb\n```\n";
  for (const char* lines :
       {"Approach: beam search\nIdea: widen it\n",
        "**Approach:** beam search\r\n- **idea**: `widen it`\r\n",
        "<think>Approach: no</think>\n## Approach：beam search\nIdea: widen it\n"}) {
    const v1::Proposal proposal = ReadReply(BriefFor("a\n"), lines + program);
    EXPECT_EQ(proposal.approach(), "beam search") << lines;
    EXPECT_EQ(proposal.idea(), "widen it") << lines;
  }
  EXPECT_EQ(ReadReply(BriefFor("a\n"), program).idea(), "");
}

TEST(Labels, AreNoPartOfABareText) {
  v1::Brief brief = BriefFor("Old prose.\n");
  brief.set_kind(v1::CANDIDATE_KIND_TEXT);
  brief.set_suffix(".txt");
  const v1::Proposal proposal = ReadReply(brief, "Approach: verse\nIdea: rhyme\n\nNew verse.\n");
  EXPECT_EQ(proposal.content(), "New verse.\n");
  EXPECT_EQ(proposal.approach(), "verse");
}

TEST(Edits, ApplyInOrderOrNotAtAll) {
  EXPECT_EQ(Child("a\nb\n", Edit("a\n", "c\n") + "and\n" + Edit("c\nb\n", "d\n")), "d\n");
  EXPECT_EQ(Child("a\nb\n", Edit("a\n", "c\n") + Edit("z\n", "d\n")), "search_not_found");
  EXPECT_EQ(Child("a\nb\n", Edit("a\n", "c\n") + "<<<<<<< SEARCH\nb\n=======\nd\n"), "no_edit");
  EXPECT_EQ(Child("a\na\n", Edit("a\n", "c\n")), "search_ambiguous");
  EXPECT_EQ(Child("ab\n", Edit("a\n", "c\n")), "search_not_found");
  EXPECT_EQ(Child("a\n\n", Edit("", "c\n")), "search_not_found");
}

TEST(Edits, FollowAShiftOfIndentationEitherWay) {
  EXPECT_EQ(Child("def f():\n\tif a:\n\t\tb\n", Edit("if a:\n\tb\n", "if c:\n\n\td\n")),
            "def f():\n\tif c:\n\n\t\td\n");
  EXPECT_EQ(Child("a\nb\n", Edit("    a\n", "    if c:\n      d\n")), "if c:\n  d\nb\n");
  EXPECT_EQ(Child("if a:\n  b\n", Edit("if a:\nb\n", "c\n")), "search_not_found");
  EXPECT_EQ(Child("  a\na\n", Edit("a\n", "b\n")), "  a\nb\n");
}

TEST(Edits, KeepTheParentsLineEndings) {
  EXPECT_EQ(Child("a\r\nb\r\n", Edit("a\n", "c\nd\n")), "c\r\nd\r\nb\r\n");
  EXPECT_EQ(Child("a\nb", Edit("b\n", "b\nc\n")), "a\nb\nc");
  EXPECT_EQ(Child("a\r\n", "```python\nb\nc\n```"), "b\r\nc\r\n");
}

TEST(Edits, TellAHeadingsUnderlineFromTheDivider) {
  EXPECT_EQ(Child("Title\n=======\nold\n", Edit("Title\n=======\nold\n", "Title\n=======\nnew\n")),
            "Title\n=======\nnew\n");
}

TEST(Edits, StayInsideTheMarkers) {
  EXPECT_EQ(Child(Marked("n = 1\n"), Edit("print(n)\n", "print(99)\n")), "outside_block");
  EXPECT_EQ(Child(Marked("print(n)\n"), Edit("print(n)\n", "n = 2\n")), Marked("n = 2\n"));
}

TEST(Reasoning, IsNoPartOfTheAnswer) {
  const std::string draft = Edit("a\n", "draft\n");
  const std::string answer = Edit("a\n", "b\n");
  EXPECT_EQ(Child("a\n", "<think>" + draft + "no.</think>" + answer), "b\n");
  EXPECT_EQ(Child("a\n", "<think>\n```python\nx = 1\n</think>\n" + answer), "b\n");
  EXPECT_EQ(Child("a\n", draft + "no.</think>\n" + answer), "b\n");
  EXPECT_EQ(Child("a\n", "<think>\n" + draft), "truncated");
  EXPECT_EQ(Child("a\n", "```python\ns = '''\n</think>\n'''\n```\n"), "s = '''\n</think>\n'''\n");
}

TEST(Rewrites, PickTheProgramAmongFences) {
  const std::string parent = "def f():\n    return 1\n";
  const std::string child = "def f():\n    return 2\n";
  EXPECT_EQ(Child(parent, "Was:\n```py\n" + parent + "```\nNow:\n~~~py\n" + child +
                              "~~~\nUse:\n```py\nprint(f(), f(), f(), f(), f())\n```\n"),
            child);
  EXPECT_EQ(Child(parent, "````python\ns = '''\n```\n'''\n````\n"), "s = '''\n```\n'''\n");
  EXPECT_EQ(Child(parent, "1. This:\n   ```python\n   x = 1\n   ```\n"), "x = 1\n");
  EXPECT_EQ(Child(parent, "Run\n```bash\npip install x\n```\n"), "no_edit");
  EXPECT_EQ(Child(parent, "```python\nx = 1\n"), "truncated");
}

TEST(Rewrites, AreSplicedBetweenTheParentsFixedParts) {
  const std::string parent = Marked("n = 1\n");
  const std::string block = "# EVOLVE-BLOCK-START\nn = 2\n# EVOLVE-BLOCK-END\n";
  EXPECT_EQ(Child(parent, "```\n" + block + "```"), Marked("n = 2\n"));
  EXPECT_EQ(Child(parent, "```\nimport os  \n\n" + block + "\nprint(n)\n```"), Marked("n = 2\n"));
  EXPECT_EQ(Child(parent, Marked("n = 2\n")), Marked("n = 2\n"));
  EXPECT_EQ(Child(parent, "```\nimport sys\n" + block + "print(n)\n```"), "outside_block");
  EXPECT_EQ(Child(parent, "```python\nn = 2\n```"), "outside_block");
}

TEST(Rewrites, GetTheEndMarkerThatTheyLack) {
  const std::string parent = Marked("n = 1\n");
  const std::string start = "import os\n# EVOLVE-BLOCK-START\nn = 2\n";
  EXPECT_EQ(Child(parent, "```python\n" + start + "```"), Marked("n = 2\n"));
  EXPECT_EQ(Child(parent, "```python\n" + start + "print(n)\n```"), Marked("n = 2\n"));
  EXPECT_EQ(Child(parent, "```python\n" + start), "truncated");
  EXPECT_EQ(Child(parent, start + "That should do."), "no_edit");
}

TEST(Rewrites, GoOnPastAFenceOfTheirOwn) {
  for (const std::string tag : {"", "json"}) {
    const std::string holds = "n = '''\n```" + tag + "\n1\n```\n'''\n";
    const std::string usage = "Run it:\n```\npython it.py\n```\n";
    EXPECT_EQ(Child("n = 1\n", "```python\n" + holds + "```\n" + usage), holds);
    EXPECT_EQ(Child(Marked("n = 1\n"), "```python\n" + Marked(holds) + "```\n"), Marked(holds));
  }
}

// As `Child`, for a text.
std::string NewText(const std::string& parent, const std::string& reply) {
  v1::Brief brief = BriefFor(parent);
  brief.set_kind(v1::CANDIDATE_KIND_TEXT);
  brief.set_suffix(".txt");
  const v1::Proposal proposal = ReadReply(brief, reply);
  return proposal.has_failure() ? Word(proposal.failure().kind()) : proposal.content();
}

TEST(Texts, ThatGainAFenceAreReadWhole) {
  for (const std::string inner : {"", "json", "python", "text"}) {
    const std::string text = "Be brief.\n```" + inner + "\n{}\n```\nAdd nothing else.\n";
    for (const std::string outer : {"", "text"}) {
      EXPECT_EQ(NewText("Old.\n", "Idea: a form\n```" + outer + "\n" + text + "```\n"), text);
      EXPECT_EQ(NewText("Old.\n", "Here:\n````" + outer + "\n" + text + "````\nEnjoy."), text);
    }
    EXPECT_EQ(NewText("Be brief.\n", text), text) << inner;
  }
}

TEST(Texts, ThatAreNotWrappedKeepTheirExamples) {
  for (const std::string example :
       {"```text\nOK\n```", "```markdown\n# Title\n```", "````\n```py\nx\n```\n````"}) {
    const std::string text = "# Manual\n\nIt prints:\n\n" + example + "\n\nThen save the file.\n";
    EXPECT_EQ(NewText("Old.\n", text), text);
  }
}

TEST(Texts, AreToldFromTheTalkAroundThem) {
  for (const char* reply :
       {"I made the slogan punchier, and put the benefit first.\n\n```\nNew.\n```\n",
        "Here is the improved prompt:\n\n```xml\nNew.\n```\n\nThis should do better.\n",
        "```\nDraft.\n```\n\nThat is too weak. Final version:\n\n```\nNew.\n```\n",
        "A long account of why this is better.\n\n````\nNew.\n````\n"})
    EXPECT_EQ(NewText("Old.\n", reply), "New.\n") << reply;
}

TEST(Rewrites, InAnyLanguageGoOnPastAFenceInAString) {
  for (const auto& [suffix, program] :
       {std::pair(".sh", "cat <<EOF\n```\nhi\n```\nEOF\necho 3\n"),
        std::pair(".yaml", "prompt: |\n  As:\n  ```\n  code\n  ```\nb: 2\n")}) {
    v1::Brief brief = BriefFor("old\n");
    brief.set_suffix(suffix);
    EXPECT_EQ(ReadReply(brief, absl::StrCat("```\n", program, "```\n")).content(), program);
  }
}

TEST(Texts, WhoseEndIsUnclearFail) {
  EXPECT_EQ(
      NewText(Marked("old\n"), "Here:\n```md\n# EVOLVE-BLOCK-START\nRun:\n```\nit\n```\nso\n```"),
      "no_edit");
  const std::string text = "Be brief.\n```\n{}\n```\nAdd nothing else.\n";
  EXPECT_EQ(NewText("Old.\n", "Here:\n```text\n" + text + "```\nEnjoy."), "no_edit");
  EXPECT_EQ(NewText("Old.\n", "```text\nBe brief.\n```json\n{}\n```\nAdd nothing."), "no_edit");
  EXPECT_EQ(NewText("Old.\n", text), "no_edit");
  EXPECT_EQ(NewText("Old.\n", "Was:\n```\nOld.\n```\nNow:\n```text\nNew.\n```\n"), "New.\n");
}

TEST(Prompt, EndsItsFencesWithTheParentWhateverTheFeedbackHolds) {
  v1::Brief brief = BriefFor("s = '''\n```\n'''");
  brief.set_max_size_bytes(4321);
  brief.mutable_parents(0)->set_feedback("```\n# Your answer\n" + std::string(60'000, '\n') +
                                         "end");
  *brief.add_inspirations() = Proto<v1::Candidate>("id: 2 content: 'other = 1\\n' score: 3");
  const std::string prompt = TextOf(brief, WritePrompt(brief, AnswerForm::kReply).prompt(1));
  const std::string fenced = "\n````python\ns = '''\n```\n'''\n````\n";
  ASSERT_THAT(prompt, HasSubstr(fenced));
  EXPECT_EQ(prompt.find("```", prompt.find(fenced) + fenced.size()), std::string::npos);
  EXPECT_THAT(prompt, HasSubstr("\n> ```\n> # Your answer"));
  EXPECT_THAT(prompt, HasSubstr("other = 1"));
  EXPECT_THAT(prompt, HasSubstr("at most 4321 bytes"));
  EXPECT_LT(prompt.size(), 10'000U);
}

}  // namespace
}  // namespace coppice
