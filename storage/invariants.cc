#include "storage/invariants.h"

#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/usage.h"
#include "storage/packed.h"
#include "storage/schema.h"

namespace coppice::storage {
namespace {

constexpr int kMostDefects = 100;

bool Agree(const v1::Usage& a, const v1::Usage& b) {
  return a.input_tokens() == b.input_tokens() && a.output_tokens() == b.output_tokens() &&
         std::abs(a.cost_usd() - b.cost_usd()) <= 1e-6 * std::max(1.0, a.cost_usd());
}

class Inspection {
 public:
  explicit Inspection(Reader& reader) : reader_(reader), sql_(reader.connection()) {}

  v1::CheckDatabaseResponse Run() && {
    Attempt([&] { Pages(); });
    Attempt([&] { Strays(); });
    Attempt([&] { Blobs(); });
    Attempt([&] { SumLeases(); });
    Attempt([&] {
      reader_.Tokens();
      Parse<v1::Lesson>(sql_.Query("SELECT record FROM lessons"));
      reader_.VisitProgress(0, [&](const stored::Progress& progress) {
        found_.set_problem_count(found_.problem_count() + 1);
        subject_ = absl::StrCat("`", progress.summary().name(), "`: ");
        for (const auto part : {&Inspection::Candidates, &Inspection::Money, &Inspection::History})
          Attempt([&] { (this->*part)(progress); });
        return true;
      });
    });
    return std::move(found_);
  }

 private:
  struct Attempts {
    int64_t proposals = 0;
    v1::Usage unaccounted;
  };

  template <typename... Parts>
  void Require(bool holds, const Parts&... otherwise) {
    if (!holds && found_.defects_size() < kMostDefects)
      found_.add_defects(OneLine(ToUtf8(absl::StrCat(subject_, otherwise...)), 500));
  }

  void Attempt(absl::FunctionRef<void()> part) {
    try {
      part();
    } catch (const StorageError& error) {
      Require(false, error.what());
    }
  }

  // Throws for a damaged record, and for damaged compressed data in a second column.
  template <typename Message>
  static void Parse(Rows rows, bool with_packed = false) {
    while (rows.Next()) {
      rows.Parse<Message>(0);
      if (with_packed) Unpack(rows.View(1));
    }
  }

  void Pages() {
    found_.set_size_bytes(reader_.SizeBytes());
    Rows rows = sql_.Query("PRAGMA integrity_check");
    while (rows.Next()) Require(rows.View(0) == "ok", "SQLite: ", rows.View(0));
  }

  void Strays() {
    std::vector<ProblemTable> tables = ProblemTables(sql_);
    tables.push_back({"leases"});
    for (const ProblemTable& table : tables) {
      const int64_t strays = sql_.Integer(absl::StrFormat(
          "SELECT count(*) FROM `%s` WHERE problem_id NOT IN"
          " (SELECT 0 UNION SELECT id FROM problems UNION SELECT id FROM discarded)",
          table.name));
      Require(strays == 0, strays, " rows of `", table.name, "` belong to no problem");
    }
  }

  void Blobs() {
    Rows rows = sql_.Query("SELECT hash, size FROM blobs WHERE hash IS NOT NULL");
    while (rows.Next()) {
      const std::string name(rows.View(0));
      Sha256 hash;
      int64_t size = 0;
      for (int64_t position = 0; const auto chunk = reader_.BlobChunk(name, position); ++position) {
        hash.Add(*chunk);
        size += std::ssize(*chunk);
      }
      Require(hash.Finish() == name && size == rows.Integer(1), "the file ", name, " is damaged");
    }
  }

  void SumLeases() {
    Rows rows = sql_.Query("SELECT record, id, problem_id, live FROM leases");
    while (rows.Next()) {
      const auto lease = rows.Parse<stored::Lease>(0);
      Require(lease.id() == rows.Integer(1) && lease.problem_id() == rows.Integer(2) &&
                  (lease.state() == stored::LEASE_STATE_LIVE) == (rows.Integer(3) != 0),
              "lease ", rows.Integer(1), " differs from its record");
      Attempts& attempts = attempts_[lease.problem_id()];
      if (lease.task().kind() == v1::TASK_KIND_GENERATE && lease.candidate_id() != 0)
        ++attempts.proposals;
      if (lease.state() == stored::LEASE_STATE_LAPSED && lease.unaccounted())
        AddUsage(attempts.unaccounted, lease.reserved());
    }
  }

  void Candidates(const stored::Progress& progress) {
    const int64_t problem = progress.problem_id();
    std::set<int64_t> with_task;
    for (const stored::Task& task : reader_.OpenTasks(problem))
      with_task.insert(task.candidate_id());

    std::map<std::string, int64_t> counted;
    int64_t last = 0;
    Rows rows = sql_.Query(
        "SELECT record, c.id, status, settled, t.candidate_id, content, transcript"
        " FROM candidates c LEFT JOIN texts t"
        " ON t.problem_id = c.problem_id AND t.candidate_id = c.id"
        " WHERE c.problem_id = ? ORDER BY c.id",
        problem);
    while (rows.Next()) {
      const auto candidate = rows.Parse<v1::Candidate>(0);
      const int64_t id = rows.Integer(1);
      const bool pending = candidate.status() == v1::CANDIDATE_STATUS_PENDING;
      Require(id == last + 1, "#", last + 1, " is missing");
      Require(candidate.id() == id && candidate.status() == rows.Integer(2) &&
                  pending == (rows.Integer(3) == 0),
              "#", id, " differs from its record");
      Require(std::ranges::all_of(candidate.parent_ids(),
                                  [&](int64_t parent) { return parent > 0 && parent < id; }),
              "#", id, " has a parent that is not older");
      Require(!pending || with_task.contains(id), "#", id, " is pending, and has no task");
      Require(rows.Integer(4) == id, "#", id, " has no content");
      Unpack(rows.View(5));
      Unpack(rows.View(6));
      last = id;
      found_.set_candidate_count(found_.candidate_count() + 1);
      if (candidate.origin() == v1::ORIGIN_SEED) continue;
      ++counted[Word(candidate.origin())];
      ++counted[Word(candidate.status())];
    }
    Require(last == progress.last_candidate_id(), "its last candidate is #", last, ", not #",
            progress.last_candidate_id());
    Totals(progress, counted);
  }

  // The fields of `Counts` are named after the origins and the statuses.
  void Totals(const stored::Progress& progress, std::map<std::string, int64_t>& counted) {
    const v1::Summary& summary = progress.summary();
    for (int i = 0; i < v1::Counts::descriptor()->field_count(); ++i) {
      const auto* field = v1::Counts::descriptor()->field(i);
      const int64_t said = v1::Counts::GetReflection()->GetInt64(summary.counts(), field);
      Require(said == counted[field->name()], "it counts ", said, " ", field->name(),
              " candidates, and has ", counted[field->name()]);
    }
    const int64_t proposals = attempts_[progress.problem_id()].proposals;
    Require(proposals == summary.counts().generated(), proposals, " leases gave its ",
            summary.counts().generated(), " generated candidates");
    if (summary.has_best())
      Require(reader_.GetCandidate(progress.problem_id(), summary.best().id()).has_score(),
              "its best, #", summary.best().id(), ", has not passed");
  }

  void Money(const stored::Progress& progress) {
    Rows rows = sql_.Query(
        "SELECT sum(input_tokens), sum(output_tokens), sum(cost_usd) FROM ledger"
        " WHERE problem_id = ?",
        progress.problem_id());
    rows.Next();
    v1::Usage spent;
    spent.set_input_tokens(rows.Integer(0));
    spent.set_output_tokens(rows.Integer(1));
    spent.set_cost_usd(rows.Real(2));
    Require(Agree(spent, progress.summary().spent()), "its spend is not the sum of its ledger");
    Require(Agree(attempts_[progress.problem_id()].unaccounted, progress.summary().unaccounted()),
            "what it has unaccounted is not what its lost leases reserved");
  }

  void History(const stored::Progress& progress) {
    const int64_t problem = progress.problem_id();
    for (int64_t revision = 1; revision <= progress.revision(); ++revision)
      reader_.GetProblem(problem, revision);
    for (const std::string& hash : reader_.BlobsOf(problem))
      Require(reader_.BlobSize(hash).has_value(), "its file ", hash, " is missing");

    int64_t announced = 0;
    reader_.VisitEvents(problem, 0, [&](const v1::Event& event) {
      announced += event.has_candidate_added() ? 1 : 0;
      return true;
    });
    Require(announced == progress.last_candidate_id(), "its events tell of ", announced,
            " candidates, not of ", progress.last_candidate_id());

    const auto all = [&](absl::string_view columns_from_table) {
      return sql_.Query(absl::StrCat("SELECT ", columns_from_table, " WHERE problem_id = ?"),
                        problem);
    };
    Parse<v1::Verdict>(all("record, logs FROM verdicts"), true);
    Parse<v1::Artifact>(all("record, content FROM artifacts"), true);
    Parse<v1::Trial>(all("record, transcript FROM trials"), true);
    Parse<v1::Selection>(all("record FROM selections"));
    Parse<v1::Decision>(all("record FROM decisions"));
    Parse<stored::Approach>(all("record FROM approaches"));
  }

  Reader& reader_;
  Connection& sql_;
  v1::CheckDatabaseResponse found_;
  // Begins each defect.
  std::string subject_;
  // By problem.
  std::map<int64_t, Attempts> attempts_;
};

}  // namespace

v1::CheckDatabaseResponse CheckInvariants(Reader& reader) { return Inspection(reader).Run(); }

}  // namespace coppice::storage
