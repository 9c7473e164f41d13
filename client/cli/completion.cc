#include <re2/re2.h>

#include "absl/strings/str_split.h"
#include "client/cli/commands.h"

namespace coppice {
namespace {

// Each script asks the program, so none goes out of date.
constexpr char kBash[] = R"sh(_coppice() {
  mapfile -t COMPREPLY < <(coppice completion --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  [[ $COMP_WORDBREAKS != *=* ]] || COMPREPLY=("${COMPREPLY[@]#*=}")
}
complete -o default -F _coppice coppice
)sh";

constexpr char kZsh[] = R"sh(#compdef coppice
_coppice() {
  local -a found=(${(f)"$(coppice completion --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _coppice "$@"; else compdef _coppice coppice; fi
)sh";

constexpr char kFish[] =
    R"sh(function __coppice_words
  coppice completion --line=(commandline -cp) 2>/dev/null
end
complete -c coppice -f -n '__coppice_words | string length -q' -a '(__coppice_words)'
)sh";

class Completer : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("SHELL", shell_, {"bash", "zsh", "fish"}, "Whose script to print");
    flags.Text("--line", "TEXT", line_, "Print what may complete this command line instead");
  }

  absl::StatusOr<int> Run() override {
    if (line_.empty()) {
      if (shell_.empty()) return absl::InvalidArgumentError("name a shell: bash, zsh or fish");
      Print(shell_ == "bash" ? kBash : shell_ == "zsh" ? kZsh : kFish);
      return kSuccess;
    }
    std::vector<std::string> words = absl::StrSplit(line_, ' ', absl::SkipEmpty());
    if (line_.ends_with(' ')) words.emplace_back();
    words.erase(words.begin());
    // The last word keeps what it has up to a `=` or a comma.
    std::string head;
    if (std::string flag; !words.empty() &&
                          RE2::FullMatch(std::string(words.back()), "((?:(--[^=]+)=)?(?:.*,)?)(.*)",
                                         &head, &flag, &words.back()) &&
                          !flag.empty())
      words.insert(words.end() - 1, flag);
    for (const std::string& word : Completions(words, AllCommands())) Print(head + word + "\n");
    return kSuccess;
  }

 private:
  std::string shell_;
  std::string line_;
};

}  // namespace

CommandEntry CompletionCommand() {
  return {"completion", "Print a script that completes commands and flags in a shell",
          "source <(coppice completion bash)", std::make_unique<Completer>()};
}

}  // namespace coppice
