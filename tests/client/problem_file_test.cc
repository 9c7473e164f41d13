#include "client/problem_file/problem_file.h"

#include "base/limits.h"
#include "base/times.h"
#include "tests/support.h"

namespace coppice {
namespace {

const std::string kLeast =
    "statement: Go.\ncandidate: {seeds: seed.py}\nstages:\n  - command: 'true'\n";

class ProblemFileTest : public testing::Test {
 protected:
  ProblemFileTest() { Add("seed.py", "x = 1\n"); }

  void Add(const std::string& name, const std::string& text) {
    Must(MakeFolders((folder_.path() / name).parent_path()));
    Must(WriteFile(folder_.path() / name, text));
  }

  absl::StatusOr<ProblemFile> Load(const std::string& yaml, const Overrides& overrides = {}) {
    Add("problem.yaml", yaml);
    return ProblemFile::Load(folder_.path(), overrides);
  }

  const TempFolder folder_ = Must(TempFolder::Create());
};

TEST_F(ProblemFileTest, FillsInTheDefaults) {
  const v1::Problem problem = Must(Load(kLeast)).problem;
  EXPECT_EQ(problem.name(), folder_.path().filename());
  EXPECT_EQ(problem.budget().candidates(), 100);
  EXPECT_EQ(problem.candidate().suffix(), ".py");
  EXPECT_TRUE(problem.generators(0).has_mutate());
  EXPECT_EQ(Must(Load(kLeast, {.model = "m"})).problem.generators(0).model().name(), "m");
  EXPECT_TRUE(Must(Load(kLeast + "generators: []\n", {.model = "m"})).problem.generators().empty());
}

TEST_F(ProblemFileTest, ReadsItAsPeopleTypeIt) {
  const v1::Problem problem =
      Must(Load("\xEF\xBB\xBF---\r\nStatement: |\r\n  Go.\r\ncandidate:\r\n  seeds: .\\seed.py\r\n "
                " max-size: 2 KiB\r\n"
                "objective: {goal: Minimise}\r\nstages:\r\n- &base\r\n  command: [cat, "
                "{candidate}]\r\n  timeout: 2 min\r\n"
                "  network: Yes\r\n- <<: *base\r\n  timeout: 5\r\n  env: {A: b}\r\n"
                "generators: mutate\r\nbudget: {candidates: 1_000, cost_usd: $5}\r\nstop:\r\n"))
          .problem;
  EXPECT_EQ(problem.statement(), "Go.\n");
  EXPECT_EQ(problem.candidate().max_size_bytes(), 2 * kKiB);
  EXPECT_EQ(problem.objective().goal(), v1::GOAL_MINIMIZE);
  EXPECT_THAT(problem.stages(1).command().argv(), ElementsAre("cat", "{candidate}"));
  EXPECT_EQ(FromProto(problem.stages(1).timeout()), absl::Seconds(5));
  EXPECT_TRUE(problem.stages(1).network());
  EXPECT_THAT(problem.stages(1).env(), ElementsAre("A=b"));
  EXPECT_EQ(problem.budget().candidates(), 1000);
}

TEST_F(ProblemFileTest, NamesTheLineTheKeyAndTheCure) {
  Add("windows.sh", "true\r\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"    timout: 3\n",
       "problem.yaml:5: stages[0].timout: unknown key; the nearest is `timeout`"},
      {"    memory: 512\n", ":5: stages[0].memory: 512 bytes is too little"},
      {"    private: [sed.py]\n",
       ":5: stages[0].private[0]: the problem's folder has no file `sed.py`; the nearest is "
       "`seed.py`"},
      {"    private: seed.py\n", ":2: candidate.seeds[0]: `seed.py` is private"},
      {"  - command: python3 verfy.py\n",
       ":5: stages[1].command: the problem's folder has no file `verfy.py`"},
      {"  - command: sh windows.sh\n", ":5: stages[1]: `windows.sh` has Windows line endings"},
      {"patience: 3\n", "`patience` belongs under `stop`"},
      {"objective:\n  goal: minimum\n",
       ":6: objective.goal: `minimum` is not one of maximize, minimize"},
      {"budget:\n  candidates: 1,000\n", ":6: budget.candidates: `1,000` is not a number"},
      {"budget: {cost_usd: 1}\ngenerators: [model: m]\n", ":5: budget.cost_usd: cannot be kept"},
      {"statement: Again.\n", ":5: statement: is given twice"},
      {"name: a: b\n", ":5: not valid YAML"},
  };
  for (const auto& [more, message] : cases)
    EXPECT_THAT(MessageOf(Load(kLeast + more).status()), HasSubstr(message));
  EXPECT_THAT(MessageOf(Load("").status()), HasSubstr("statement: is required"));
}

TEST_F(ProblemFileTest, LeavesSecretsAndDroppingsOut) {
  for (const char* name : {".env", ".git/config", "venv/pyvenv.cfg", "old/coppice.db", "data/a.log",
                           "data/b.csv", "uv", "uv.lock"})
    Add(name, "x");
  fs::create_directory_symlink("..", folder_.path() / "data/loop");
  const ProblemFile loaded = Must(Load(kLeast + "ignore: '*.log'\n"));
  std::vector<std::string> paths;
  for (const v1::File& file : loaded.problem.files()) paths.push_back(file.path());
  EXPECT_THAT(paths, ElementsAre("data/b.csv", "seed.py", "uv", "uv.lock"));
}

TEST_F(ProblemFileTest, RefusesAHugeFolderWithoutReadingIt) {
  Add("huge.bin", "");
  fs::resize_file(folder_.path() / "huge.bin", 500 * kGiB);
  EXPECT_THAT(MessageOf(Load(kLeast).status()),
              HasSubstr("`huge.bin`, the problem's folder is above the limit of 2 GiB"));
}

}  // namespace
}  // namespace coppice
