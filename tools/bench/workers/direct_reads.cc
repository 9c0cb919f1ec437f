// What the drive gives with O_DIRECT and io_uring: reading whole files in order or chosen pages,
// and writing a file in order.
#include <fcntl.h>
#include <liburing.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

constexpr std::size_t kBufferBytes = 16 << 20;

struct Read {
  int file;
  std::uint64_t offset;
};

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("cannot " + what);
}

class DirectWorker {
 public:
  explicit DirectWorker(const Message& /*config*/)
      : buffer_(static_cast<char*>(mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    require(buffer_ != MAP_FAILED, "map a buffer");
    madvise(buffer_, kBufferBytes, MADV_HUGEPAGE);
    require(io_uring_queue_init(32, &ring_, 0) == 0, "use io_uring");
  }

  Message handle(const Message& request) {
    if (request.contains("write_in")) return write(request);
    const bool by_page = request.contains("pages");
    const unsigned bytes = by_page ? 4096 : 4 << 20;
    std::vector<Read> reads;
    std::vector<int> files;
    for (const std::string& name : request.at("files").get<std::vector<std::string>>()) {
      const int file = files.emplace_back(open(name.c_str(), O_RDONLY | O_DIRECT));
      require(file >= 0, "read " + name + " directly");
      for (std::uint64_t at = 0; !by_page && at < std::filesystem::file_size(name); at += bytes)
        reads.push_back({.file = file, .offset = at});
    }
    for (const auto page : by_page ? read_array<std::uint64_t>(path_of(request, "pages"))
                                   : std::vector<std::uint64_t>())
      reads.push_back({.file = files[0], .offset = page * bytes});

    const Stopwatch stopwatch;
    const std::uint64_t got = run_in_ring(IORING_OP_READ, reads, bytes, by_page ? 32 : 4);
    const double seconds = stopwatch.seconds();
    for (const int file : files) close(file);
    return {{"seconds", seconds}, {"bytes", got}};
  }

 private:
  Message write(const Message& request) {
    constexpr unsigned kBytes = 4 << 20;
    const auto all = request.at("bytes").get<std::uint64_t>();
    const int file =
        open(path_of(request, "write_in").c_str(), O_TMPFILE | O_WRONLY | O_DIRECT, 0600);
    require(file >= 0, "write directly");
    fallocate(file, 0, 0, static_cast<off_t>(all + kBytes));
    std::vector<Read> writes;
    for (std::uint64_t at = 0; at < all; at += kBytes)
      writes.push_back({.file = file, .offset = at});
    const Stopwatch stopwatch;
    const std::uint64_t written = run_in_ring(IORING_OP_WRITE, writes, kBytes, 4);
    const double seconds = stopwatch.seconds();
    close(file);
    return {{"seconds", seconds}, {"bytes", written}};
  }

  std::uint64_t run_in_ring(int operation, const std::vector<Read>& reads, unsigned bytes,
                            std::size_t depth) {
    std::uint64_t got = 0;
    for (std::size_t queued = 0, done = 0; done < reads.size();) {
      for (; queued < reads.size() && queued - done < depth; ++queued)
        io_uring_prep_rw(operation, io_uring_get_sqe(&ring_), reads[queued].file,
                         buffer_ + queued % depth * bytes, bytes, reads[queued].offset);
      require(io_uring_submit_and_wait(&ring_, 1) >= 0, "submit a request");
      for (io_uring_cqe* result = nullptr; io_uring_peek_cqe(&ring_, &result) == 0; ++done) {
        require(result->res > 0, "read or write");
        got += result->res;
        io_uring_cqe_seen(&ring_, result);
      }
    }
    return got;
  }

  char* buffer_;
  io_uring ring_{};
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::DirectWorker>(argc, argv);
}
