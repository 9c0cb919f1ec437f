// make_xclbin OUTPUT: writes the simulated card's xclbin, which describes the kernel of
// kernel_abi.h and one memory bank, and holds no bitstream. Debian's xclbinutil does not run.
#include <fmt/format.h>
#include <xclbin.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <map>
#include <string>

#include "query/smartssd/abi/kernel_abi.h"
#include "query/smartssd/sim/simulated_cards.h"
#include "query/smartssd/vitis/kernel_xml.h"
#include "storage/base/arithmetic.h"

namespace {

namespace kernel = edgeloam::query::kernel;
namespace sim = edgeloam::query::sim;

constexpr std::uint64_t kControlAddress = 0x1010000;

template <class T>
std::string raw(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string kernel_xml() {
  const std::string instance = fmt::format(
      R"(<instance name="{}_1"><addrRemap base="{:#x}" port="s_axi_control"/></instance>)",
      kernel::kName, kControlAddress);
  return fmt::format(R"(<?xml version="1.0"?>
<project name="edgeloam"><platform><device name="simulated"><core name="fabric">
{}</core></device></platform></project>
)",
                     kernel::kernel_element(instance));
}

std::map<axlf_section_kind, std::string> sections() {
  mem_topology banks{};
  banks.m_count = 1;
  banks.m_mem_data[0].m_type = MEM_DDR4;
  banks.m_mem_data[0].m_used = 1;
  banks.m_mem_data[0].m_base_address = sim::kMemoryBase;
  banks.m_mem_data[0].m_size = sim::kMemoryBytes >> 10;
  std::ranges::copy(std::string_view("DDR[0]"), std::begin(banks.m_mem_data[0].m_tag));

  ip_layout units{};
  units.m_count = 1;
  units.m_ip_data[0].m_type = IP_KERNEL;
  units.m_ip_data[0].properties = AP_CTRL_HS << IP_CONTROL_SHIFT;
  units.m_ip_data[0].m_base_address = kControlAddress;
  std::ranges::copy(fmt::format("{0}:{0}_1", kernel::kName), std::begin(units.m_ip_data[0].m_name));

  std::string wiring = raw(std::int32_t{kernel::kBufferCount});
  for (int id = 0; id < kernel::kBufferCount; ++id) {
    connection to_the_bank{};
    to_the_bank.arg_index = id;
    wiring += raw(to_the_bank);
  }
  return {{EMBEDDED_METADATA, kernel_xml()},
          {MEM_TOPOLOGY, raw(banks)},
          {IP_LAYOUT, raw(units)},
          {CONNECTIVITY, wiring}};
}

std::string xclbin_bytes() {
  const auto contents = sections();
  std::size_t entry_at = offsetof(axlf, m_sections);
  std::string file(entry_at + contents.size() * sizeof(axlf_section_header), '\0');
  for (const auto& [kind, bytes] : contents) {
    file.resize(edgeloam::round_up(file.size(), 8));
    axlf_section_header entry{};
    entry.m_sectionKind = kind;
    entry.m_sectionOffset = file.size();
    entry.m_sectionSize = bytes.size();
    file.replace(entry_at, sizeof entry, raw(entry));
    entry_at += sizeof entry;
    file += bytes;
  }

  axlf head{};
  std::ranges::copy(std::string_view("xclbin2"), std::begin(head.m_magic));
  head.m_signature_length = -1;  // none
  head.m_header.m_mode = XCLBIN_FLAT;
  head.m_header.m_length = file.size();
  head.m_header.m_numSections = contents.size();
  // A fixed UUID keeps the build reproducible.
  std::ranges::copy(fmt::format("edgeloam-sim-{:03}", kernel::kVersion),
                    std::begin(head.m_header.uuid));
  std::memcpy(file.data(), &head, offsetof(axlf, m_sections));
  return file;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the build too
  if (argc != 2) return 2;
  return (std::ofstream(argv[1], std::ios::binary) << xclbin_bytes()).flush() ? 0 : 1;
}
