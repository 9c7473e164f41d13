#pragma once

#include <string>

namespace coppice {

inline constexpr char kUnixPrefix[] = "unix:";

// Whether only this machine can reach the address: a Unix socket, or HOST:PORT on loopback.
bool IsLocal(const std::string& address);

}  // namespace coppice
