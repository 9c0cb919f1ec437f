// Copies the library's structs to and from those that Thrift generates from edgeloam.thrift.
//
// A struct goes field by field, as its EDGELOAM_FIELDS lists them, and each field goes to the one
// of the same name. A field with no namesake, or whose types do not match, does not compile,
// so nothing is dropped in silence. The few fields that travel otherwise, or not at all, each have
// a copy_field() of their own. Every function is written once, for both directions.
#pragma once

#include <edgeloam/database.h>

#include <algorithm>
#include <concepts>
#include <map>
#include <tuple>
#include <type_traits>
#include <utility>

#include "engine/service/wire/arrays.h"
#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::service {

template <bool kToWire>
class Codec {
  template <class T>
  using Ours = std::conditional_t<kToWire, const T, T>&;
  template <class T>
  using Theirs = std::conditional_t<kToWire, T, const T>&;
  template <auto kMember, class... Rest>
  using Field = detail::Field<kMember, Rest...>;

 public:
  /// `name` is what an error calls the value.
  template <class A, class B>
  static void copy(A& ours, B& theirs, const char* name) {
    using Our = std::remove_const_t<A>;
    using Their = std::remove_const_t<B>;
    if constexpr (std::same_as<Our, Their> || std::floating_point<Our>) {
      assign(ours, theirs);
    } else if constexpr (std::integral<Our>) {
      static_assert(std::integral<Their> && sizeof(Our) == sizeof(Their), "bits would be lost");
      assign(ours, theirs);
    } else if constexpr (detail::Listed<Our>) {
      detail::for_each_field<Our>([&](auto field) { copy_field(field, ours, theirs); });
    } else if constexpr (detail::Chosen<Our>) {
      as_text(
          ours, theirs, [](Our value) { return choice_of(value).names[0]; },
          [&](const std::string& text) { return detail::parse_choice<Our>(text, name); });
    } else if constexpr (requires { typename Their::Value; }) {
      static_assert(std::integral<typename Our::value_type> ==
                    std::integral<typename Their::Value>);
      if constexpr (kToWire)
        pack<typename Their::Value>(ours, theirs);
      else
        unpack<typename Their::Value>(theirs, ours);
    } else if constexpr (requires { convert(ours, theirs); }) {
      convert(ours, theirs);
    } else {
      if constexpr (kToWire)
        theirs.resize(ours.size());
      else
        ours.resize(theirs.size());
      for (std::size_t i = 0; i < ours.size(); ++i) copy(ours[i], theirs[i], name);
    }
  }

 private:
  static void copy_field(auto field, auto& ours, auto& theirs) {
    auto& our = ours.*field.kMember;
    auto& their = field.namesake(theirs);  // An error here: add the field to edgeloam.thrift.
    if constexpr (requires { our.has_value(); }) {
      if constexpr (kToWire) {
        field.exchange(theirs.__isset, our.has_value());
        if (our) copy(*our, their, field.name);
      } else if (auto is_set = theirs.__isset; field.exchange(is_set, false)) {
        copy(our.emplace(), their, field.name);
      }
    } else {
      if constexpr (kToWire) field.exchange(theirs.__isset, true);  // or `optional` would drop it
      copy(our, their, field.name);
    }
  }

  // A server keeps its paths to itself, and a client reports its own progress.
  template <class... Rest>
  static void copy_field(Field<&StoreInfo::folders, Rest...>, auto&, auto&) {}
  template <class... Rest>
  static void copy_field(Field<&PageRankOptions::on_progress, Rest...>, auto&, auto&) {}

  template <class... Rest>
  static void copy_field(Field<&PageRankOptions::personalize, Rest...>, auto& ours, auto& theirs) {
    std::vector<std::string> types = theirs.personalize_types;
    if (types.empty()) types.resize(theirs.personalize.size() / sizeof(std::uint32_t));
    spread(ours.personalize, theirs.personalize, theirs.personalize_weights, types);
    if constexpr (kToWire) {
      if (!std::ranges::all_of(types, &std::string::empty)) theirs.personalize_types = types;
    }
  }
  template <class... Rest>
  static void copy_field(Field<&PageRankResult::top, Rest...>, auto& ours, auto& theirs) {
    spread(ours.top, theirs.top_vertices, theirs.top_scores);
  }
  template <class... Rest>
  static void copy_field(Field<&Subgraph::expanded, Rest...>, auto& ours, auto& theirs) {
    if constexpr (kToWire)
      pack_runs(ours.expanded, theirs.expanded);
    else
      unpack_runs(theirs.expanded, ours.neighbors.size(), ours.expanded);
  }

  static void convert(Ours<Device> ours, Theirs<std::string> theirs) {
    as_text(ours, theirs, [](const Device& device) { return to_string(device); }, parse_device);
  }
  static void convert(Ours<ValueType> ours, Theirs<std::string> theirs) {
    as_text(ours, theirs, [](ValueType type) { return to_string(type); }, parse_value_type);
  }
  static void convert(Ours<std::vector<Neighbor>> ours, Theirs<wire::Neighbors> theirs) {
    spread(ours, theirs.vertices, theirs.weights, theirs.times, theirs.edge_ids);
  }
  static void convert(Ours<std::vector<Id>> ours, Theirs<wire::Ids> theirs) {
    if constexpr (kToWire)
      pack_ids(ours, theirs);
    else
      ours = unpacked_ids(theirs);
  }

  static void convert(Ours<Id> ours, Theirs<wire::Ids> theirs) {
    if constexpr (kToWire) {
      pack_ids({&ours, 1}, theirs);
    } else {
      std::vector<Id> ids = unpacked_ids(theirs);
      if (ids.size() != 1) fail_malformed("one id is expected");
      ours = std::move(ids[0]);
    }
  }
  static void convert(Ours<std::vector<std::byte>> ours, Theirs<std::string> theirs) {
    if constexpr (kToWire) {
      theirs.assign(reinterpret_cast<const char*>(ours.data()), ours.size());
    } else {
      const auto bytes = std::as_bytes(std::span(theirs));
      ours.assign(bytes.begin(), bytes.end());
    }
  }

  static void convert(Ours<std::vector<Rows>> ours, Theirs<wire::ColumnRows> theirs) {
    if constexpr (kToWire) {
      theirs.columns.resize(ours.size());
      theirs.row_counts.resize(ours.size());
      theirs.bytes.clear();
      std::size_t all = 0;
      for (const Rows& rows : ours) all += rows.bytes.size();
      if (all > theirs.bytes.capacity()) {  // growing would double it
        std::string().swap(theirs.bytes);
        theirs.bytes.reserve(all + all / 8);
      }
      for (std::size_t i = 0; i < ours.size(); ++i) {
        const auto& [column, bytes] = ours[i];
        copy(column, theirs.columns[i], "column");
        theirs.row_counts[i] = ours[i].count();
        constexpr std::size_t kStep = 1 << 20;
        for (std::size_t at = 0; at < bytes.size(); at += kStep, give_way())
          theirs.bytes.append(reinterpret_cast<const char*>(&bytes[at]),
                              std::min(kStep, bytes.size() - at));
      }
    } else {
      ours.resize(theirs.columns.size());
      auto left = std::as_bytes(std::span(theirs.bytes));
      for (std::size_t i = 0; i < ours.size(); ++i) {
        copy(ours[i].column, theirs.columns[i], "column");
        const std::size_t bytes = theirs.row_counts.at(i) * ours[i].column.row_bytes();
        if (bytes > left.size()) fail_malformed("a column lacks rows");
        ours[i].bytes.assign(left.data(), left.data() + bytes);
        left = left.subspan(bytes);
      }
    }
  }

  static void convert(Ours<std::vector<EdgeEnds>> ours,
                      Theirs<std::vector<wire::EdgeEnds>> theirs) {
    if constexpr (kToWire) {
      std::map<std::string, std::pair<std::vector<Index>, std::vector<Index>>> by_type;
      for (const auto& [source, target, type] : ours) {
        by_type[type].first.push_back(source);
        by_type[type].second.push_back(target);
      }
      theirs.clear();
      for (const auto& [type, ends] : by_type) {
        theirs.emplace_back().type = type;
        copy(ends.first, theirs.back().sources, "sources");
        copy(ends.second, theirs.back().targets, "targets");
      }
    } else {
      ours.clear();
      for (const wire::EdgeEnds& ends : theirs) {
        const auto sources = unpacked_indices(ends.sources);
        const auto targets = unpacked_indices(ends.targets);
        require_same_length(sources, targets);
        for (std::size_t i = 0; i < sources.size(); ++i)
          ours.push_back({sources[i], targets[i], ends.type});
      }
    }
  }

  // Structs as an array for each of their fields, in order.
  template <class Structs>
  static void spread(Structs& ours, auto&... arrays) {
    std::size_t done = 0;
    const auto copy_array = [&](auto field, auto& array) {
      std::vector<std::remove_cvref_t<decltype(ours[0].*field.kMember)>> values(ours.size());
      if constexpr (kToWire) std::ranges::transform(ours, values.begin(), field.kMember);
      copy(values, array, field.name);
      if constexpr (!kToWire) {
        if (done++ == 0) ours.resize(values.size());
        require_same_length(values, ours);
        for (std::size_t i = 0; i < values.size(); ++i) ours[i].*field.kMember = values[i];
      }
    };
    std::apply([&](auto... fields) { (copy_array(fields, arrays), ...); },
               fields_of(detail::Tag<typename Structs::value_type>()));
  }

  static void require_same_length(const auto& one, const auto& other) {
    if (one.size() != other.size()) fail_malformed("arrays that go together differ in length");
  }

  static void assign(auto& ours, auto& theirs) {
    if constexpr (kToWire)
      theirs = ours;
    else
      ours = theirs;
  }

  static void as_text(auto& ours, Theirs<std::string> theirs, auto name_of, auto parse) {
    if constexpr (kToWire)
      theirs = name_of(ours);
    else
      ours = parse(theirs);
  }
};

/// Each writes over what the other holds, and keeps its memory.
inline void to_wire(const auto& ours, auto& theirs) { Codec<true>::copy(ours, theirs, ""); }
inline void from_wire(const auto& theirs, auto& ours) {
  Codec<false>::copy(ours, theirs, "the value");
}

template <class Theirs>
Theirs to_wire(const auto& ours) {
  Theirs theirs;
  to_wire(ours, theirs);
  return theirs;
}

template <class Ours>
Ours from_wire(const auto& theirs) {
  Ours ours{};
  from_wire(theirs, ours);
  return ours;
}

}  // namespace edgeloam::service
