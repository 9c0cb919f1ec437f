#pragma once

#include "engine/service/wire/codec.h"

namespace edgeloam::service {

/// Thrift gives an exception the methods of a struct, but not its base class.
struct FailureRecord : wire::Failure, apache::thrift::TBase {
  std::uint32_t read(apache::thrift::protocol::TProtocol* from) override {
    return Failure::read(from);
  }
  std::uint32_t write(apache::thrift::protocol::TProtocol* to) const override {
    return Failure::write(to);
  }

  Diagnostic diagnostic() const {
    Diagnostic text = message;
    from_wire(options, text.options);
    return text;
  }
  void set_diagnostic(const Diagnostic& text) {
    message = text;
    to_wire(text.options, options);
  }
};

}  // namespace edgeloam::service
