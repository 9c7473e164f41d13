#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/wire/addresses.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"
#include "coppice/admin_client.h"

namespace coppice {
namespace {

// Many dashboards stay below it, and a script in a tight loop cannot slow the searches down.
constexpr int kReadersRate = 500;

std::string LimitsText(const v1::Token& token) {
  std::vector<std::string> limits;
  if (token.has_revoke_time()) limits.emplace_back("revoked");
  for (const int role : token.work()) limits.push_back(EnumWord(v1::Role_descriptor(), role));
  if (!token.namespaces().empty())
    limits.push_back("in " + absl::StrJoin(token.namespaces(), ", "));
  if (token.calls_per_second() > 0)
    limits.push_back(absl::StrCat("rate ", token.calls_per_second()));
  return limits.empty() ? "-" : absl::StrJoin(limits, "; ");
}

// A missing file gets a new secret, before any daemon knows of it.
absl::StatusOr<v1::CreateTokenResponse> CreateWithSecretIn(const fs::path& path,
                                                           const AdminClient& admin,
                                                           v1::CreateTokenRequest request) {
  std::error_code error;
  const bool is_new = !fs::exists(fs::symlink_status(path, error));
  if (is_new) {
    RETURN_IF_ERROR(ReplaceFileBy(path, kOwnerOnly, [](const Fd& file, const fs::path&) {
      return WriteAll(file, NewSecret() + "\n");
    }));
  }
  ASSIGN_OR_RETURN(*request.mutable_secret(), ReadSecret(path));
  auto made = admin.Send(request);
  // After other errors the token may be there all the same.
  if (is_new &&
      (absl::IsFailedPrecondition(made.status()) || absl::IsInvalidArgument(made.status())))
    fs::remove(path, error);
  if (!made.ok()) return made;
  if (!is_new && request.replace())
    spdlog::info("the secret is the one that was in {}; for a new one, delete that file first",
                 path.string());
  made->clear_secret();
  return made;
}

class TokenDesk : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("ACTION", action_, {"create", "list", "revoke"},
                 "`create` gives the secret once: the daemon keeps only its hash");
    flags.Text("NAME", "", name_, "The token's");
    flags.Choice("--role", role_, EnumWords(v1::AccessRole_descriptor()), "create: required");
    flags.List("--namespace", "NAME,...", namespaces_,
               "create: only problems with this `memory.namespace`. Default: all");
    flags.Choices("--work", work_, EnumWords(v1::Role_descriptor()),
                  "create: what a worker may do. Default: all");
    flags.Number("--rate", rate_, 0, 1'000'000,
                 "create: calls a second, or 0 for any. Default: 500 for a reader, else 0");
    flags.Text(
        "--secret-file", "FILE", secret_file_,
        "create: keep the secret there, or take the one that is. Doing so again changes nothing");
    flags.Switch("--replace", replace_, "create: in the place of a token of that name");
    flags.Switch("--json", json_, "create, list: print JSON Lines");
    target_.DeclarePlace(flags);
  }

  absl::StatusOr<int> Run() override {
    if (action_.empty())
      return absl::InvalidArgumentError("say what to do: create, list or revoke");
    if (name_.empty() != (action_ == "list"))
      return absl::InvalidArgumentError(name_.empty() ? "name the token" : "`list` takes no name");
    RETURN_IF_ERROR(action_ == "create" ? Create() : action_ == "list" ? List() : Revoke());
    return kSuccess;
  }

 private:
  absl::StatusOr<v1::Token> Wanted() const {
    if (role_.empty())
      return absl::InvalidArgumentError("--role is required: reader, worker or owner");
    v1::Token token;
    token.set_name(name_);
    token.set_role(
        static_cast<v1::AccessRole>(ParseEnum(v1::AccessRole_descriptor(), role_).value_or(0)));
    token.mutable_namespaces()->Assign(namespaces_.begin(), namespaces_.end());
    token.set_calls_per_second(
        static_cast<int>(rate_.value_or(role_ == "reader" ? kReadersRate : 0)));
    for (const std::string& word : work_)
      token.add_work(static_cast<v1::Role>(ParseEnum(v1::Role_descriptor(), word).value_or(0)));
    return token;
  }

  absl::Status Create() const {
    v1::CreateTokenRequest request;
    ASSIGN_OR_RETURN(*request.mutable_token(), Wanted());
    request.set_replace(replace_);
    ASSIGN_OR_RETURN(const Session session, target_.Connect(Target::Access::kCreate));
    const AdminClient admin(session.channel);
    ASSIGN_OR_RETURN(const auto before, admin.Send(v1::ListTokensRequest()));
    if (before.tokens().empty() && session.own_daemon == nullptr &&
        !absl::StartsWith(session.channel.address, kUnixPrefix) &&
        (role_ != "owner" || !namespaces_.empty()))
      return absl::InvalidArgumentError(
          "once there is a token, every call needs one, so this would lock you out; create an "
          "owner's first, with no --namespace");
    ASSIGN_OR_RETURN(const auto made, secret_file_.empty()
                                          ? admin.Send(request)
                                          : CreateWithSecretIn(secret_file_, admin, request));
    // The shell has made that file for all to read.
    if (struct stat out{};
        secret_file_.empty() && fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode))
      fchmod(STDOUT_FILENO, kOwnerOnly);
    if (json_ || secret_file_.empty()) Print((json_ ? ToJsonText(made) : made.secret()) + "\n");
    if (before.tokens().empty())
      spdlog::info("from now on every call needs a token, but on a Unix socket or with --db");
    return absl::OkStatus();
  }

  absl::Status List() const {
    static constexpr char kColumns[] = "%-24s %-8s %s\n";
    ASSIGN_OR_RETURN(const Session session, target_.Connect());
    ASSIGN_OR_RETURN(const auto all, AdminClient(session.channel).Send(v1::ListTokensRequest()));
    if (!json_) Print(absl::StrFormat(kColumns, "NAME", "ROLE", "LIMITS"));
    for (const v1::Token& token : all.tokens()) {
      Print(json_ ? ToJsonText(token) + "\n"
                  : Printable(absl::StrFormat(kColumns, token.name(), Word(token.role()),
                                              LimitsText(token))));
    }
    return absl::OkStatus();
  }

  absl::Status Revoke() const {
    v1::RevokeTokenRequest request;
    request.set_name(name_);
    ASSIGN_OR_RETURN(const Session session, target_.Connect(Target::Access::kWrite));
    RETURN_IF_ERROR(AdminClient(session.channel).Send(request).status());
    Print("revoked " + Printable(name_) + "\n");
    return absl::OkStatus();
  }

  Target target_;
  std::string action_;
  std::string name_;
  std::string role_;
  std::string secret_file_;
  std::vector<std::string> namespaces_;
  std::vector<std::string> work_;
  std::optional<int64_t> rate_;
  bool replace_ = false;
  bool json_ = false;
};

}  // namespace

CommandEntry TokenCommand() {
  return {"token", "Create, list or revoke the tokens that let callers in",
          "coppice token create cluster --role worker --db searches.db --secret-file cluster.token",
          std::make_unique<TokenDesk>()};
}

}  // namespace coppice
