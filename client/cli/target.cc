#include "client/cli/target.h"

#include <pwd.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"

namespace coppice {

void Target::DeclarePlace(Flags& flags) {
  server_.Declare(flags);
  flags.Text("--db", "FILE", database_,
             "A database, or the output folder of a run, in place of a daemon");
}

void Target::Declare(Flags& flags) {
  flags.Text("NAME", "", name, "The problem. It may be left out when there is only one");
  DeclarePlace(flags);
}

absl::StatusOr<Session> Target::Connect(Access access) const {
  if (database_.empty()) {
    ASSIGN_OR_RETURN(const Channel channel, server_.Dial());
    return Session{nullptr, channel, SearchClient(channel)};
  }
  if (server_.has_address()) return absl::InvalidArgumentError("give --server or --db, not both");
  std::error_code error;
  const fs::path path =
      fs::is_directory(database_, error) ? fs::path(database_) / "coppice.db" : fs::path(database_);
  const bool missing = !fs::exists(path, error);
  if (missing && access != Access::kCreate)
    return absl::NotFoundError("there is no database " + path.string());
  auto daemon = Daemon::Start({.database = path, .read_only = access == Access::kRead});
  if (!daemon.ok() && absl::StrContains(daemon.status().message(), "in use"))
    return absl::Status(
        daemon.status().code(),
        MessageOf(daemon.status()) +
            ". Pass that one's address as --server. A run has one if it was started with --listen, "
            "and can be steered from its dashboard");
  RETURN_IF_ERROR(daemon.status());
  if (missing) spdlog::info("created the database {}", path.string());
  const Channel channel = OwnChannel(**daemon);
  return Session{*std::move(daemon), channel, SearchClient(channel), "", path};
}

absl::StatusOr<Session> Target::Open(Access access) const {
  ASSIGN_OR_RETURN(Session session, Connect(access));
  session.problem = name;
  if (!name.empty()) {
    const absl::Status found = session.client.Send(About<v1::GetSummaryRequest>(name)).status();
    if (found.ok()) return session;
    if (!absl::IsNotFound(found)) return found;
  }
  std::vector<std::string> names;
  RETURN_IF_ERROR(session.client.ForEachPage(v1::ListProblemsRequest(),
                                             [&](const v1::ListProblemsResponse& page) {
                                               for (const v1::Summary& summary : page.summaries())
                                                 names.push_back(summary.name());
                                               return true;
                                             }));
  if (names.empty()) return absl::NotFoundError("no problem has been submitted");
  if (!name.empty())
    return absl::NotFoundError(absl::StrCat("there is no problem named `", name,
                                            "`; the nearest is `", Nearest(name, names), "`"));
  if (names.size() > 1)
    return absl::InvalidArgumentError("name one of the problems: " +
                                      OneLine(absl::StrJoin(names, ", "), 1000));
  session.problem = names[0];
  return session;
}

absl::StatusOr<int64_t> ParseCandidateId(const std::string& word) {
  int64_t id = 0;
  if (absl::SimpleAtoi(absl::StripPrefix(word, "#"), &id) && id > 0) return id;
  return absl::InvalidArgumentError(word.empty() ? "name a candidate by its number"
                                                 : "`" + word + "` is not a candidate's number");
}

void WhoFlag::Declare(Flags& flags) {
  const passwd* user = getpwuid(getuid());
  name = user != nullptr ? ToUtf8(user->pw_name) : absl::StrCat("user ", getuid());
  flags.Text("--who", "NAME", name, "Whose name to record. Default: your login");
}

}  // namespace coppice
