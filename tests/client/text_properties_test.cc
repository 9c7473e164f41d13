// What must hold of edits, diffs, lexers and the other parsers, whatever the text.

#include "base/diff.h"
#include "base/patch/apply.h"
#include "base/source/fingerprint.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "client/worker/generators/fences.h"
#include "client/worker/generators/reply.h"
#include "tests/fuzz/targets.h"
#include "tests/properties.h"

namespace coppice {
namespace {

std::string DrawText() {
  return absl::StrJoin(*SomeOf({"a\n", "b\n", "  c\n", "\n", "-- d\n", "++ e\n", "@@\n", "f\r\n",
                                "\\ g\n", "é\n", "```\n"}),
                       "") +
         *rc::gen::element<std::string>("", "end");
}

v1::Brief BriefWithParent(const std::string& parent) {
  v1::Brief brief;
  brief.set_suffix(".py");
  brief.add_parents()->set_content(parent);
  return brief;
}

TEST(Diffs, ApplyToGiveTheNewText) {
  ExpectAlways([] {
    const std::string before = DrawText();
    const std::string after = DrawText();
    RC_PRE(before != after);
    const Patch patch = Must(ParsePatch("--- a/f\n+++ b/f\n" + UnifiedDiff(before, after)));
    const PatchedFiles files = Must(ApplyPatch(
        patch, [&](const std::string&) -> absl::StatusOr<MaybeFile> { return FileState{before}; }));
    RC_ASSERT(files.at("f").value().content == after);
    for (const Hunk& hunk : patch[0].hunks) {
      int64_t at = hunk.lines_before;
      for (const Hunk::Line& line : hunk.lines) {
        if (line.sign == '+') continue;
        const bool in_place = Lines(before).at(at++) == line.text;
        RC_ASSERT(in_place);
      }
    }
  });
}

TEST(Edits, ReplaceTheLinesThatTheyQuoteAndNoOthers) {
  ExpectAlways([] {
    std::vector<std::string> lines(DrawBetween(1, 30));
    for (size_t i = 0; i < lines.size(); ++i)
      lines[i] = absl::StrCat(std::string(2 * DrawBetween(0, 2), ' '), "x", i, " = 1\n");
    const auto first = lines.begin() + static_cast<int>(DrawBetween(0, lines.size() - 1));
    const auto last = first + static_cast<int>(DrawBetween(1, lines.end() - first));
    const std::string replacement = absl::StrJoin(*SomeOf({"y = 2\n", "  z = 3\n", "# w\n"}), "");
    const v1::Proposal proposal =
        ReadReply(BriefWithParent(absl::StrJoin(lines, "")),
                  absl::StrCat("Here:\n<<<<<<< SEARCH\n", absl::StrJoin(first, last, ""),
                               "=======\n", replacement, ">>>>>>> REPLACE\n"));
    RC_ASSERT(proposal.content() == absl::StrJoin(lines.begin(), first, "") + replacement +
                                        absl::StrJoin(last, lines.end(), ""));
  });
}

TEST(Edits, AFencedProgramComesOutAsItWentIn) {
  ExpectAlways([] {
    const std::string program =
        "x = 2\n" + absl::StrJoin(*SomeOf({"y = 1\n", "```\n", "````\n", "  z\n", "~~~\n"}), "");
    const std::string fence = FenceFor(program);
    RC_ASSERT(ReadReply(BriefWithParent("x = 1\n"), absl::StrCat(fence, "python\n", program, fence))
                  .content() == program);
  });
}

TEST(Markers, AllowAChangeWithinTheBlockAndNoneOutside) {
  ExpectAlways([] {
    const auto with = [head = DrawText()](const std::string& block, const std::string& tail) {
      return absl::StrCat(head, "\n# EVOLVE-BLOCK-START\n", block, "\n# EVOLVE-BLOCK-END\n", tail);
    };
    const std::string parent = with(DrawText(), "fixed\n");
    RC_ASSERT(CheckMarkers(parent, with(DrawText(), "fixed\n")).ok());
    RC_ASSERT(!CheckMarkers(parent, with(DrawText(), "changed\n")).ok());
  });
}

TEST(Lexers, CommentsAndSpacesChangeNoFingerprintAndTokensDo) {
  ExpectAlways([] {
    const Syntax syntax = *rc::gen::element(Syntax::kC, Syntax::kJava, Syntax::kRust);
    std::vector<std::string> tokens = *rc::gen::nonEmpty(
        SomeOf({"a", "b1", "42", "1.5", "+", "(", ")", ";", "\"s // t\"", "\"/* u\"", "'c'"}));
    const auto spell = [&] {
      std::string text;
      for (const std::string& token : tokens)
        text += token + *rc::gen::element<std::string>(" ", "\n\t", " /* \" */ ", " // '\n");
      return Fingerprint({syntax, text});
    };
    const std::string before = spell();
    RC_ASSERT(spell() == before);
    tokens[DrawBetween(0, tokens.size() - 1)] = "other";
    RC_ASSERT(spell() != before);
  });
}

TEST(Lexers, InPythonTheDepthOfALineCountsAndItsWidthDoesNot) {
  ExpectAlways([] {
    std::vector<size_t> depths = {0, 1};
    for (size_t i = DrawBetween(0, 20); i > 0; --i)
      depths.push_back(DrawBetween(0, depths.back() + 1));
    const auto spell = [&](size_t width) {
      std::string text;
      for (const size_t depth : depths)
        absl::StrAppend(&text, std::string(depth * width, ' '),
                        "if x:", *rc::gen::element<std::string>("\n", "  # c\n", "\n\n", "\r\n"));
      return Fingerprint({Syntax::kPython, text});
    };
    const std::string before = spell(4);
    RC_ASSERT(spell(2) == before);
    depths.back() = depths.back() == 0 ? 1 : depths.back() - 1;
    RC_ASSERT(spell(4) != before);
  });
}

TEST(Text, IsCutBetweenCharactersAndWithinTheLimit) {
  ExpectAlways([](const std::string& bytes) {
    const std::string text = ToUtf8(bytes);
    const size_t most = DrawBetween(0, 200);
    for (const std::string& cut : {std::string(Head(text, most)), std::string(Tail(text, most))})
      RC_ASSERT(IsUtf8(cut) && cut.size() <= most);
  });
}

// What libFuzzer does at length, in short.
TEST(Parsers, KeepTheirContractsOnSplicedSamples) {
  for (const auto& entry : fuzz::Targets()) {
    SCOPED_TRACE(entry.first);
    const fuzz::Target& target = entry.second;
    for (const std::string& sample : target.samples) target.take(sample);
    ExpectAlways([&](const std::string& noise) {
      std::string text = *rc::gen::elementOf(target.samples);
      const size_t at = DrawBetween(0, text.size());
      target.take(text.replace(at, DrawBetween(0, 8), noise.substr(0, 8)));
    });
  }
}

}  // namespace
}  // namespace coppice
