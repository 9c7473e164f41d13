// The logs of g++, rustc, go and GoogleTest are as those programs printed them.
#include "base/signals/signal.h"

#include "base/failure.h"
#include "base/signals/secrets.h"
#include "tests/support.h"

namespace coppice {
namespace {

std::string PlaceOf(const v1::Signal& signal) {
  return absl::StrCat(signal.frames().rbegin()->file(), ":", signal.frames().rbegin()->line());
}

v1::Failure Crash(const std::string& log) {
  v1::Verdict verdict;
  *verdict.mutable_failure() = MakeFailure(v1::FAILURE_KIND_CRASH, "exit status 1\n", log);
  verdict.mutable_logs()->set_err(log);
  Distil(verdict);
  return verdict.failure();
}

std::string Raised(const std::string& last_line) {
  return "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    g()\n" + last_line;
}

TEST(Signals, ReadsGccAndClang) {
  const v1::Signal gcc = Crash(R"(a.cc: In function ‘int area(int)’:
a.cc:2:14: error: ‘height’ was not declared in this scope
    2 |   return w * height;
      |              ^~~~~~
)")
                             .signal();
  EXPECT_EQ(Headline(gcc), "compile error: ‘height’ was not declared in this scope");
  EXPECT_EQ(PlaceOf(gcc), "a.cc:2");
  EXPECT_THAT(gcc.details(), HasSubstr("return w * height;"));
  const v1::Signal coloured = ReadLog(
      "\x1b[1ma.cc:2:14: \x1b[0m\x1b[0;1;31merror: \x1b[0m\x1b[1muse of undeclared identifier "
      "'height'\x1b[0m\r\n");
  EXPECT_EQ(coloured.message(), "use of undeclared identifier 'height'");
  EXPECT_EQ(Headline(ReadLog("l.cc:(.text+0xa): undefined reference to `area(int)'\n"
                             "collect2: error: ld returned 1 exit status\n")),
            "link error: undefined reference to `area(int)'");
}

TEST(Signals, ReadsRustc) {
  const v1::Signal signal = ReadLog(R"(error[E0308]: mismatched types
 --> a.rs:2:18
  |
2 |     let n: u32 = "seven";
  |            ---   ^^^^^^^ expected `u32`, found `&str`
  |            |
  |            expected due to this

error: aborting due to 1 previous error
)");
  EXPECT_EQ(Headline(signal), "compile error: mismatched types");
  EXPECT_EQ(PlaceOf(signal), "a.rs:2");
  EXPECT_EQ(signal.expected(), "u32");
  EXPECT_EQ(signal.actual(), "&str");
}

TEST(Signals, ReadsRustTests) {
  const v1::Signal signal = ReadLog(R"(running 2 tests
test zero ... ok
test adds ... FAILED

failures:

---- adds stdout ----

thread 'adds' (3694) panicked at t.rs:2:21:
assertion `left == right` failed
  left: 6
 right: 5
stack backtrace:
   0: __rustc::rust_begin_unwind
)");
  EXPECT_THAT(signal.failing_tests(), ElementsAre("adds"));
  EXPECT_EQ(PlaceOf(signal), "t.rs:2");
  EXPECT_EQ(signal.actual(), "6");
  EXPECT_EQ(signal.expected(), "5");
}

TEST(Signals, ReadsGo) {
  EXPECT_EQ(Headline(ReadLog("# sums\n./main.go:4:10: undefined: total\n")),
            "compile error: undefined: total");
  const v1::Signal panic = ReadLog(
      "panic: runtime error: index out of range [3] with length 1\n\ngoroutine 1 [running]:\n"
      "main.pick(...)\n\tsums/main.go:4\nmain.main()\n\tsums/main.go:8 +0xa\nexit status 2\n");
  EXPECT_EQ(Headline(panic),
            "panic: runtime error: index out of range [3] with length 1, in main.pick");
  EXPECT_EQ(PlaceOf(panic), "sums/main.go:4");
  EXPECT_EQ(panic.frames(0).function(), "main.main");
  const v1::Signal tests = Crash(R"(--- FAIL: TestPick (0.00s)
    m_test.go:6: pick(v) = 6, want 5
--- FAIL: TestEmpty (0.00s)
FAIL
)")
                               .signal();
  EXPECT_THAT(tests.failing_tests(), ElementsAre("TestPick", "TestEmpty"));
  EXPECT_EQ(tests.actual(), "6");
  EXPECT_EQ(tests.expected(), "5");
}

TEST(Signals, ReadsGoogleTest) {
  const v1::Signal signal = ReadLog(R"([ RUN      ] Sum.Adds
g.cc:3: Failure
Expected equality of these values:
  Add(2, 3)
    Which is: 6
  5
[  FAILED  ] Sum.Adds (0 ms)
[ RUN      ] Sum.Grows
g.cc:4: Failure
Value of: Add(0, 1) > 0
  Actual: false
Expected: true
[  FAILED  ] Sum.Grows (0 ms)
[  FAILED  ] 2 tests, listed below:
[  FAILED  ] Sum.Adds
[  FAILED  ] Sum.Grows
)");
  EXPECT_THAT(signal.failing_tests(), ElementsAre("Sum.Adds", "Sum.Grows"));
  EXPECT_EQ(PlaceOf(signal), "g.cc:3");
  EXPECT_EQ(signal.actual(), "6");
  EXPECT_EQ(signal.expected(), "5");
}

TEST(Signals, ALogInNoKnownFormIsToldByItsLastError) {
  EXPECT_EQ(Crash("loading\nfatal: no licence\ncleaning up\n").signal().message(),
            "exit status 1 fatal: no licence");
  EXPECT_EQ(Crash("FAIL case sums\n1 failed, 4 passed\nmake: *** [all] Error 1").signal().message(),
            "exit status 1 FAIL case sums");
}

TEST(Signals, ReadsASanitizersSummary) {
  const v1::Signal signal = ReadLog(
      "SUMMARY: AddressSanitizer: heap-use-after-free /src/a.cc:4 in main\n==8==ABORTING\n");
  EXPECT_EQ(Headline(signal), "AddressSanitizer: heap-use-after-free, in main");
  EXPECT_EQ(PlaceOf(signal), "/src/a.cc:4");
}

TEST(Signals, LikeWordsInOtherPlacesAreOtherFailures) {
  const auto signature = [](const std::string& place, const std::string& error) {
    return Crash("  File " + place + "\n    assert f(1)\n" + error).signature();
  };
  EXPECT_NE(signature(R"("candidate.py", line 3, in parse)", "KeyError: 1"),
            signature(R"("candidate.py", line 3, in render)", "KeyError: 1"));
  EXPECT_NE(signature(R"("check.py", line 3, in <module>)", "AssertionError"),
            signature(R"("check.py", line 4, in <module>)", "AssertionError"));
  EXPECT_EQ(signature(R"("candidate.py", line 3, in f)", "AssertionError"),
            signature(R"("candidate.py", line 4, in f)", "AssertionError"));
}

TEST(Signals, NumbersAddressesAndTemporaryPathsLeaveTheSignatureAlone) {
  const auto signature = [](const std::string& line) { return Crash(Raised(line)).signature(); };
  EXPECT_EQ(signature("OSError: /tmp/ab_x/in.txt, row 7 of [1, 2] at 0x7f3a, off by -1.5e-3"),
            signature("OSError: /tmp/qq9/in.txt, row 12 of [4, 5, 6] at 0x55e0, off by 2"));
  EXPECT_NE(signature("NameError: name 'a' is not defined"),
            signature("NameError: name 'b' is not defined"));
  EXPECT_NE(signature("KeyError: 1"), signature("IndexError: 1"));
}

TEST(Signals, AHugeFailureGivesAShortSignalOnce) {
  std::string log = "Traceback (most recent call last):\n";
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&log, "  File \"a.py\", line ", i, ", in f\n");
  v1::Failure failure = Crash(log + "ValueError: " + std::string(50'000, 'x'));
  EXPECT_EQ(PlaceOf(failure.signal()), "a.py:999");
  EXPECT_LT(failure.signal().ByteSizeLong(), 1000);
  const std::string once = failure.SerializeAsString();
  Distil(failure);
  EXPECT_EQ(failure.SerializeAsString(), once);
}

TEST(Secrets, AreMaskedAndCodeIsLeftAlone) {
  const auto masked = [](std::string text) { return MaskSecrets(text), text; };
  const std::string noise(32, 'x');
  EXPECT_EQ(masked("key sk-" + noise + " refused"), "key [masked] refused");
  EXPECT_EQ(masked("ghp_" + noise), "[masked]");
  EXPECT_EQ(masked("postgres://app:hunter2@db/x"), "postgres://app:[masked]@db/x");
  EXPECT_EQ(masked("Authorization: Bearer " + noise), "Authorization: Bearer [masked]");
  EXPECT_EQ(masked(R"({"password": "opensesame"})"), R"({"password": "[masked]"})");
  EXPECT_EQ(masked("DB_PASSWORD=tiger2024 next"), "DB_PASSWORD=[masked] next");
  EXPECT_EQ(masked("a\n-----BEGIN EC PRIVATE KEY-----\nMHcC"), "a\n[masked]");
  for (const char* secret :
       {"PGPASSWORD=swordfish", "password = swordfish2", "password: 'a swordfish'",
        "--password swordfish", "{'token': 'swordfish1234567890'}", "Bearer swordfish1234567890"})
    EXPECT_THAT(masked(secret), testing::Not(HasSubstr("swordfish")));
  for (const char* plain : {"password = read_password()", "unexpected token: identifier",
                            "task-scheduler-for-long-running-jobs", "max_tokens=100000"})
    EXPECT_EQ(masked(plain), plain);
}

}  // namespace
}  // namespace coppice
