#pragma once

#include <map>
#include <string>
#include <vector>

namespace coppice::fuzz {

// Gives any bytes to one of our parsers. It throws if what comes out breaks the parser's contract.
struct Target {
  void (*take)(const std::string& bytes);
  // For a fuzzer to start from.
  std::vector<std::string> samples;
};

// By name.
const std::map<std::string, Target>& Targets();

}  // namespace coppice::fuzz
