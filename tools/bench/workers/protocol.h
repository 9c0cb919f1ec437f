// A C++ worker's side of the protocol that ../programs.py describes.
#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace edgeloam::bench {

using Message = nlohmann::json;

inline std::filesystem::path path_of(const Message& message, const char* key) {
  return message.at(key).get<std::string>();
}

template <typename T>
std::vector<T> read_array(const std::filesystem::path& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return values;
}

template <typename T>
void write_answer(const Message& request, const std::string& name, const std::vector<T>& values) {
  const std::filesystem::path path = path_of(request, "answer") / name;
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size() * sizeof(T)));
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

/// The sources of vertex v's in-edges are sources[offsets[v]] up to sources[offsets[v + 1]].
struct InEdges {
  explicit InEdges(const Message& config)
      : offsets(read_array<std::uint64_t>(path_of(config, "graph") / "offsets.i64")),
        sources(read_array<std::uint32_t>(path_of(config, "graph") / "sources.i32")) {}

  std::size_t vertex_count() const { return offsets.size() - 1; }

  std::vector<std::uint64_t> offsets;
  std::vector<std::uint32_t> sources;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A worker's main(): makes a Worker from the settings, and has its handle() answer each request.
template <typename Worker>
int serve(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (arguments.size() != 2) {
    std::cerr << "This is a worker of tools/bench/bench.py, which starts it.\n";
    return 2;
  }
  try {
    Worker worker(Message::parse(arguments[1]));
    for (std::string line; std::getline(std::cin, line);) {
      std::cout << worker.handle(Message::parse(line)) << '\n' << std::flush;
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << arguments[0] << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace edgeloam::bench
