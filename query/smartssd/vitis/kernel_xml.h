#pragma once

#include <fmt/format.h>

#include <string>

#include "query/smartssd/abi/kernel_abi.h"

namespace edgeloam::query::kernel {

/// The <kernel> element for package_xo or, given an <instance>, for an xclbin, which has the same
/// ports and arguments but does not group them.
inline std::string kernel_element(std::string_view instance = {}) {
  std::string ports;
  for (const int argument : {kEdgeCount, kChunks, kResults}) {
    const bool master = argument < kBufferCount;
    ports +=
        fmt::format(R"(      <port name="{}" mode="{}" range="{}" dataWidth="{}" )"
                    R"(portType="addressable" base="0x0"/>{})",
                    port_of(argument), master ? "master" : "slave",
                    master ? "0xFFFFFFFFFFFFFFFF" : "0x1000", master ? 8 * kLineBytes : 32, '\n');
  }
  std::string arguments;
  for (int id = 0; id < kArgumentCount; ++id) {
    const bool buffer = id < kBufferCount;
    arguments += fmt::format(
        R"(      <arg id="{0}" name="{1}" type="{2}" addressQualifier="{3}" port="{4}" )"
        R"(offset="{5:#x}" size="{6:#x}" hostOffset="0x0" hostSize="{6:#x}"/>{7})",
        id, kArgumentNames.at(id), buffer ? "void*" : "uint", buffer ? 1 : 0, port_of(id),
        register_offset(id), register_bytes(id), '\n');
  }
  return fmt::format(R"(  <kernel name="{0}" language="ip_c" vlnv="edgeloam:kernel:{0}:1.0"
      attributes="" preferredWorkGroupSizeMultiple="0" workGroupSize="1" interrupt="true"
      hwControlProtocol="ap_ctrl_hs">
{1}{2}{3}  </kernel>
)",
                     kName, instance.empty() ? "    <ports>\n" + ports + "    </ports>\n" : ports,
                     instance.empty() ? "    <args>\n" + arguments + "    </args>\n" : arguments,
                     instance);
}

}  // namespace edgeloam::query::kernel
