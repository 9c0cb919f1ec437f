// describe_kernel FOLDER LANES: writes kernel_abi.h out as a SystemVerilog package, as Vitis's
// kernel.xml, and as a Tcl list of the registers; and the kernel's top module.
#include <fmt/format.h>

#include <cctype>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>

#include "query/smartssd/abi/kernel_abi.h"
#include "query/smartssd/vitis/kernel_xml.h"

namespace {

using namespace edgeloam::query::kernel;

std::string camel_case(std::string_view name) {
  std::string camel;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '_') camel += i == 0 || name[i - 1] == '_' ? std::toupper(name[i]) : name[i];
  }
  return camel;
}

// A place in a record is given as its lowest bit.
std::string package() {
  std::string text = "// Generated from kernel_abi.h.\npackage edgeloam_abi;\n";
  const auto add = [&](std::string_view name, auto value) {
    text += fmt::format("  localparam int {} = {};\n", camel_case(name),
                        static_cast<std::uint32_t>(value));
  };
  add("Version", kVersion);
  add("MostPages", kMostPages);
  add("MostDistinctDraws", kMostDistinctDraws);
  add("ArgumentOffset", register_offset(0));
  add("ArgumentBits", 8 * (register_offset(kArgumentCount) - register_offset(0)));
  for (int id = 0; id < kArgumentCount; ++id)
    add(fmt::format("Argument_{}", kArgumentNames.at(id)),
        8 * (register_offset(id) - register_offset(0)));
  add("StatusOffset", kStatusOffset);
  add("StatusBits", 8 * sizeof(Status));
  add("OutcomeDone", Outcome::kDone);
  add("OutcomeBadPage", Outcome::kBadPage);
  add("OutcomeBadRequest", Outcome::kBadRequest);
  add("OutcomeBadArguments", Outcome::kBadArguments);
  add("OutcomeBusError", Outcome::kBusError);
#define ADD_FIELD(Record, field) add(#Record "_" #field, 8 * offsetof(Record, field))
  ADD_FIELD(Status, version);
  ADD_FIELD(Status, outcome);
  ADD_FIELD(Status, detail);
  ADD_FIELD(Status, result_count);
  ADD_FIELD(Status, pages_checked);
  ADD_FIELD(Status, cycles);
  ADD_FIELD(Slice, first_request_line);
  ADD_FIELD(Slice, request_lines);
  ADD_FIELD(Slice, request_count);
  ADD_FIELD(Slice, first_result_line);
  ADD_FIELD(Slice, result_lines);
  ADD_FIELD(Slice, fanout);
  ADD_FIELD(Slice, replace);
  ADD_FIELD(Slice, key);
  ADD_FIELD(Slice, vertex_bits);
  ADD_FIELD(Slice, begin_bits);
  ADD_FIELD(Slice, degree_bits);
  ADD_FIELD(Slice, seed_bits);
  ADD_FIELD(Slice, neighbor_bits);
  ADD_FIELD(Slice, position_bits);
#undef ADD_FIELD
  return text + "endpackage\n";
}

// Vivado's IP packager wants plain Verilog at the top, and evaluates its parameters by itself.
std::string top_module(std::string_view lanes) {
  std::string ports = "    input wire ap_clk,\n    input wire ap_rst_n,\n    output wire interrupt";
  std::string wiring = ".ap_clk(ap_clk), .ap_rst_n(ap_rst_n), .interrupt(interrupt)";
  for (const int argument : {kEdgeCount, kChunks, kResults}) {
    const bool master = argument < kBufferCount;
    const int address_bits = master ? 64 : 12;
    const int data_bits = master ? 8 * kLineBytes : 32;
    const auto add = [&](std::string_view channel, std::string_view signal, int bits) {
      const bool from_slave = (channel == "b" || channel == "r") != (signal == "ready");
      const std::string name = fmt::format("{}_{}{}", port_of(argument), channel, signal);
      ports += fmt::format(",\n    {} wire {}{}", from_slave == master ? "input" : "output",
                           bits > 1 ? fmt::format("[{}:0] ", bits - 1) : "", name);
      wiring += fmt::format(",\n      .{0}({0})", name);
    };
    for (const char* channel : {"aw", "w", "b", "ar", "r"}) {
      add(channel, "valid", 1);
      add(channel, "ready", 1);
    }
    for (const char* channel : {"aw", "ar"}) {
      add(channel, "addr", address_bits);
      for (const auto& [signal, bits] :
           {std::pair("len", 8), {"size", 3}, {"burst", 2}, {"cache", 4}}) {
        if (master) add(channel, signal, bits);
      }
    }
    for (const char* channel : {"w", "r"}) {
      add(channel, "data", data_bits);
      if (master) add(channel, "last", 1);
    }
    add("w", "strb", data_bits / 8);
    add("b", "resp", 2);
    add("r", "resp", 2);
  }
  return fmt::format(
      "// Generated from kernel_abi.h.\nmodule {} (\n{}\n);\n"
      "  edgeloam_kernel #(.Lanes({})) kernel (\n      {}\n  );\nendmodule\n",
      kName, ports, lanes, wiring);
}

std::string kernel_xml() {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<root versionMajor="1" versionMinor="6">
{}</root>
)",
                     kernel_element());
}

std::string register_list() {
  std::string text =
      fmt::format("# Generated from kernel_abi.h.\nset kernel {}\nset arguments {{\n", kName);
  for (int id = 0; id < kArgumentCount; ++id) {
    text += fmt::format("  {} {:#x} {} {}\n", kArgumentNames.at(id), register_offset(id),
                        8 * register_bytes(id), port_of(id));
  }
  return text + "}\n";
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the build too
  if (argc != 3) return 2;
  const std::filesystem::path folder = argv[1];
  const auto write = [&](const char* name, const std::string& text) {
    return (std::ofstream(folder / name) << text).flush().good();
  };
  return write("edgeloam_abi.sv", package()) && write("edgeloam_sample.v", top_module(argv[2])) &&
                 write("kernel.xml", kernel_xml()) && write("registers.tcl", register_list())
             ? 0
             : 1;
}
