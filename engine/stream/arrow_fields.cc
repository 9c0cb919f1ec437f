#include "engine/stream/arrow_fields.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>

#include "storage/base/fail.h"
#include "storage/graph/values.h"

namespace edgeloam::detail {
namespace {

template <class IsSet>
std::vector<std::byte> packed_bits(std::size_t count, IsSet is_set) {
  std::vector<std::byte> bits(count / 8 + 1);
  for (std::size_t i = 0; i < count; ++i) bits[i / 8] |= std::byte{is_set(i)} << i % 8;
  return bits;
}

// What an exported schema or array owns. A reader may have moved any of its children out.
template <class Node>
struct Owned {
  static Owned& by(Node& node) {
    node = {};
    node.release = [](Node* released) {
      const std::unique_ptr<Owned> own(static_cast<Owned*>(released->private_data));
      for (Node& child : own->children) {
        if (child.release != nullptr) child.release(&child);
      }
      released->release = nullptr;
    };
    return *static_cast<Owned*>(node.private_data = new Owned);
  }
  Node& add_child(Node& parent) {
    pointers.push_back(&children.emplace_back());
    parent.children = pointers.data();
    ++parent.n_children;
    return children.back();
  }

  std::deque<Node> children;
  std::vector<Node*> pointers;
  std::array<std::string, 2> texts;
  std::vector<std::vector<std::byte>> buffers;
  std::vector<const void*> addresses;
};

Owned<ArrowSchema>& describe(ArrowSchema& node, std::string format, std::string name) {
  Owned<ArrowSchema>& own = Owned<ArrowSchema>::by(node);
  own.texts = {std::move(format), std::move(name)};
  node.format = own.texts[0].c_str();
  node.name = own.texts[1].c_str();
  node.flags = ARROW_FLAG_NULLABLE;
  return own;
}

Owned<ArrowArray>& fill_array(ArrowArray& node, std::int64_t length, const std::vector<bool>& nulls,
                              std::vector<std::vector<std::byte>> buffers = {}) {
  Owned<ArrowArray>& own = Owned<ArrowArray>::by(node);
  node.length = length;
  node.null_count = std::count(nulls.begin(), nulls.end(), true);
  own.buffers = std::move(buffers);
  own.addresses.push_back(nullptr);
  for (std::vector<std::byte>& buffer : own.buffers) {
    buffer.reserve(1);  // so that it has an address
    own.addresses.push_back(buffer.data());
  }
  if (node.null_count != 0) {
    own.buffers.push_back(packed_bits(nulls.size(), [&](std::size_t i) { return !nulls[i]; }));
    own.addresses[0] = own.buffers.back().data();
  }
  node.n_buffers = std::ssize(own.addresses);
  node.buffers = own.addresses.data();
  return own;
}

}  // namespace

ArrowField text_field(std::span<const std::optional<std::string>> texts) {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::byte> all;
  std::vector<bool> nulls;
  for (const std::optional<std::string>& text : texts) {
    const auto bytes = std::as_bytes(text ? std::span(*text) : std::span<const char>());
    all.insert(all.end(), bytes.begin(), bytes.end());
    offsets.push_back(std::ssize(all));
    nulls.push_back(!text);
  }
  ArrowField field = number_field("U", offsets);
  field.rows = std::ssize(texts);
  field.nulls = std::move(nulls);
  field.buffers.push_back(std::move(all));
  return field;
}

ArrowField instant_field(std::vector<Time> ticks, int digits) {
  for (; digits < 6 || digits % 3 != 0; ++digits) {
    for (Time& one : ticks) {
      if (__builtin_mul_overflow(one, 10, &one))
        fail(ErrorCode::kTooLarge, "a time is too far out for a timestamp");
    }
  }
  for (; digits > 9; --digits) {
    for (Time& one : ticks) one = one / 10 - (one % 10 < 0 ? 1 : 0);
  }
  return number_field(digits == 6 ? "tsu:UTC" : "tsn:UTC", ticks);
}

ArrowField decimal_field(const std::vector<std::int64_t>& values, int digits) {
  if (digits == 0) return number_field("l", values);
  std::vector<std::array<std::int64_t, 2>> wide(values.size());
  std::ranges::transform(values, wide.begin(),
                         [](std::int64_t one) { return std::array{one, one >> 63}; });
  return number_field(fmt::format("d:19,{}", digits), wide);
}

ArrowField rows_field(Rows rows) {
  constexpr std::string_view kFormats = "csilCSILfffg";  // by ValueType
  const Column& column = rows.column;
  ArrowField field{.format{kFormats[static_cast<int>(column.value_type)]},
                   .width = column.width > 1 ? column.width : 0,
                   .rows = rows.count()};
  if (column.is_boolean) {
    field.format = "b";
    rows.bytes = packed_bits(rows.bytes.size(),
                             [&](std::size_t i) { return rows.bytes[i] != std::byte{0}; });
  } else if (field.format == "f" && column.value_type != ValueType::kFloat32) {
    std::vector<std::byte> wide(2 * rows.bytes.size());
    storage::convert_values(column.value_type, rows.bytes, ValueType::kFloat32, wide.data());
    rows.bytes = std::move(wide);
  }
  field.buffers.push_back(std::move(rows.bytes));
  return field;
}

void export_schema(std::span<const ArrowField> fields, ArrowSchema& into) {
  Owned<ArrowSchema>& all = describe(into, "+s", "");
  for (const ArrowField& field : fields) {
    ArrowSchema& node = all.add_child(into);
    if (field.width == 0) {
      describe(node, field.format, field.name);
    } else {
      describe(describe(node, fmt::format("+w:{}", field.width), field.name).add_child(node),
               field.format, "item");
    }
  }
}

void export_batch(std::vector<ArrowField> fields, ArrowArray& into) {
  Owned<ArrowArray>& all = fill_array(into, fields[0].rows, {});
  for (ArrowField& field : fields) {
    ArrowArray& node = all.add_child(into);
    if (field.width == 0) {
      fill_array(node, field.rows, field.nulls, std::move(field.buffers));
    } else {
      fill_array(fill_array(node, field.rows, field.nulls).add_child(node),
                 field.rows * field.width, {}, std::move(field.buffers));
    }
  }
}

}  // namespace edgeloam::detail
