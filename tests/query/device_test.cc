#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using DeviceTest = StoreTest;

TEST_F(DeviceTest, NamesRoundTrip) {
  for (const char* name :
       {"auto", "cpu", "gpu", "gpu:1", "smartssd:0,12", "smartssd-sim", "smartssd-rtl:1"}) {
    EXPECT_EQ(to_string(parse_device(name)), name);
  }
  for (const char* name : {"", "tpu", "gpu:", "gpu:x", "gpu:0,", "gpu:-1", "gpu:0;1", "cpu:0"}) {
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"is not a device"}, [&] {
      parse_device(name);
    })) << name;
  }
}

TEST_F(DeviceTest, AMissingDeviceIsAnErrorAndNeverAFallback) {
  const Snapshot graph = import_text("1 2\n");
  EXPECT_TRUE(fails(ErrorCode::kDeviceUnavailable, {"gpu", "not available"},
                    [&] { graph.pagerank({.device = parse_device("gpu:99")}); }));
  for (const char* name : {"smartssd:99", "smartssd-sim:8", "smartssd-rtl:8"}) {
    EXPECT_TRUE(fails(ErrorCode::kDeviceUnavailable, {"smartssd", "not available"}, [&] {
      graph.sample_epoch({}, {.fanouts = {1}, .device = parse_device(name)});
    }));
  }
}

TEST_F(DeviceTest, WhatADeviceCannotDoIsRefusedByName) {
  const Snapshot graph = import_text("1 2 0.5\n", {.weight_column = "3"});
  const Device card = parse_device("smartssd-sim");
  EXPECT_TRUE(
      fails(ErrorCode::kUnsupported, {"smartssd-sim"}, [&] { graph.pagerank({.device = card}); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"walks", "smartssd-sim"},
                    [&] { graph.walk(graph.vertices(), {.device = card}); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"fan-out above 4096", "gpu"}, [&] {
    graph.sample_epoch({0}, {.fanouts = {4097}, .weighted = true, .device = DeviceKind::kGpu});
  }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"device is gpu"},
                    [&] { graph.sample_epoch({0}, {.fanouts = {1}}).next_on_gpu(); }));
}

TEST_F(DeviceTest, AutoSaysWhatItChoseAndNeverSimulates) {
  const Snapshot graph = import_text("1 2\n");
  EXPECT_EQ(graph.sample_epoch({0}, {.fanouts = {1}}).stats().device.kind, DeviceKind::kCpu);
  EXPECT_EQ(graph.pagerank().device.kind, DeviceKind::kCpu);
}

}  // namespace
}  // namespace edgeloam::test
