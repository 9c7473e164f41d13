#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

namespace coppice::durability {

// While one exists, it is SQLite's default VFS. The files are real, and it knows which of their
// writes have been synced. Safe on any thread.
class FaultyDisk {
 public:
  enum class Fault {
    // That one operation fails.
    kError,
    // It and all later ones fail, as for a process that has died in the middle of its work.
    kHalt
  };

  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // Strikes at the nth read, write, truncation, sync or removal from now. 0 strikes at none.
  void Arm(int64_t nth, Fault fault);
  void Halt();
  bool halted();
  // Whether the fault that was armed is still to come.
  bool armed();
  // No file grows while all of them together would pass this.
  void SetCapacity(int64_t bytes);
  int64_t used();

  // Each of these ends a halt, once every connection is closed. After `kill -9` the system still
  // has every write. After a power cut, each one that was not synced is lost, torn or kept.
  void Revive();
  void CutPower(std::mt19937_64& random);

  // While one exists, operations are not counted, and none fails.
  class Calm {
   public:
    explicit Calm(FaultyDisk& disk) : disk_(disk) { ++disk_.calm_; }
    ~Calm() { --disk_.calm_; }

   private:
    FaultyDisk& disk_;
  };

 private:
  // With no data, it truncates.
  struct Write {
    int64_t offset;
    std::string data;
  };
  struct File {
    std::string synced;
    std::vector<Write> unsynced;
    int64_t size = 0;
  };
  struct Handle {
    std::string path;
    const sqlite3_io_methods* real;
    sqlite3_io_methods methods;
  };

  static int OnOpen(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* got);
  static int OnDelete(sqlite3_vfs* vfs, const char* name, int sync_folder);
  static int OnClose(sqlite3_file* file);
  static int OnRead(sqlite3_file* file, void* data, int size, sqlite3_int64 offset);
  static int OnWrite(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset);
  static int OnTruncate(sqlite3_file* file, sqlite3_int64 size);
  static int OnSync(sqlite3_file* file, int flags);
  static void Apply(const Write& write, std::string& content);
  // Counts an operation.
  bool Fails();

  sqlite3_vfs* const real_;
  sqlite3_vfs vfs_;
  std::recursive_mutex mutex_;
  std::map<std::string, File> files_;
  std::map<sqlite3_file*, Handle> handles_;
  int64_t countdown_ = 0;
  Fault fault_ = Fault::kError;
  bool halted_ = false;
  int calm_ = 0;
  int64_t capacity_ = std::numeric_limits<int64_t>::max();
};

}  // namespace coppice::durability
