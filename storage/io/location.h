#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace edgeloam::storage {

using Path = std::filesystem::path;

/// Names a file. Below a folder that is held, the name is resolved from that folder's descriptor,
/// so it follows the folder when that is renamed, and never leads into one that took its place.
class Location {
 public:
  Location() = default;
  /// Resolved from the path each time.
  Location(Path path) : path_(std::move(path)), relative_(path_) {}

  /// The folder that is here now. Throws kNotFound if there is none. What is made below it gets
  /// the owner, group and mode of its file `model`.
  Location held(const char* model = nullptr) const;

  /// An absolute `name` leaves the folder, as with paths.
  Location operator/(const Path& name) const { return {anchor_, path_ / name, relative_ / name}; }
  /// Requires a location that `/` made.
  Location parent() const { return {anchor_, path_.parent_path(), relative_.parent_path()}; }

  /// As it was when the folder was opened. It is for messages.
  const Path& path() const { return path_; }
  std::string string() const { return path_.string(); }
  bool empty() const { return path_.empty(); }

  /// The two arguments that openat(2) and its like take.
  int anchor() const;
  const char* relative() const { return relative_.c_str(); }
  bool is_anchored() const { return anchor_ != nullptr; }
  /// Null if it has none.
  const char* model() const;

 private:
  struct Anchor;

  Location(std::shared_ptr<const Anchor> anchor, Path path, Path relative)
      : anchor_(std::move(anchor)), path_(std::move(path)), relative_(std::move(relative)) {}

  std::shared_ptr<const Anchor> anchor_;
  Path path_;
  Path relative_;
};

}  // namespace edgeloam::storage
