#include "query/smartssd/xclbin_file.h"

#include <xclbin.h>

#include <cstddef>
#include <cstring>
#include <string>

#include "storage/base/fail.h"
#include "storage/io/file.h"

namespace edgeloam::query {

std::vector<char> read_xclbin(const std::filesystem::path& path, std::string_view cure) {
  const std::string bytes = storage::File::open_to_read(path).read_all();
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds)
      fail(ErrorCode::kBadInput, "{} is not a usable xclbin, since {}: {}", path.string(), cause,
           cure);
  };
  require(!bytes.empty(), "it is empty");
  require(bytes.starts_with("xclbin2"), "it does not start with \"xclbin2\"");
  require(bytes.size() >= sizeof(axlf), "it is truncated");

  axlf head{};
  std::memcpy(&head, bytes.data(), sizeof head);
  require(head.m_header.m_length <= bytes.size(), "it is truncated");
  for (std::size_t i = 0; i < head.m_header.m_numSections; ++i) {
    axlf_section_header section{};
    const std::size_t at = offsetof(axlf, m_sections) + i * sizeof section;
    require(at + sizeof section <= bytes.size(), "its list of sections runs past its end");
    std::memcpy(&section, &bytes[at], sizeof section);
    require(section.m_sectionOffset <= bytes.size() &&
                section.m_sectionSize <= bytes.size() - section.m_sectionOffset,
            "a section runs past its end");
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace edgeloam::query
