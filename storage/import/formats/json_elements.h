#pragma once

#include <functional>
#include <istream>
#include <nlohmann/json.hpp>

#include "storage/base/fail.h"
#include "storage/graph/time_text.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/text/letter_stream.h"

namespace edgeloam::storage {

enum class JsonPart { kRecord, kNode, kLink };

/// Flattens each element to its attributes: "a.b" for a key within a key, and "a_0" for an item.
class JsonElements : public nlohmann::json::json_sax_t {
 public:
  using Visit = std::function<void(JsonPart, Attributes&, std::uint64_t line)>;

  JsonElements(BlockReader& reader, Visit visit)
      : reader_(reader), letters_(reader), visit_(std::move(visit)) {}

  void parse() {
    std::istream stream(&letters_);
    while (letters_.peek_past_spaces() != EOF)
      nlohmann::json::sax_parse(stream, this, nlohmann::json::input_format_t::json, false);
    if (is_document_ && !has_links_) refuse("it has nodes, and no links or edges");
  }
  std::optional<bool> is_directed() const { return is_directed_; }
  /// As NetworkX 1 wrote the graph's own attributes.
  bool has_graph_as_list() const { return has_graph_as_list_; }

  bool null() override { return value(""); }
  bool boolean(bool truth) override {
    if (path_.size() == 1 && path_[0].key == "directed") is_directed_ = truth;
    return value(truth ? "true" : "false");
  }
  bool number_integer(std::int64_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return value(text); }
  // JSON has no dates, so a string that is one stands for one.
  bool string(std::string& text) override {
    const bool is_date = text.size() >= 10 && text[4] == '-' && parse_time(text);
    return value(std::move(text), !is_date);
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return start(false); }
  bool start_array(std::size_t /*size*/) override { return start(true); }
  bool end_object() override { return end(); }
  bool end_array() override { return end(); }
  bool key(std::string& name) override { return path_.back().key = std::move(name), true; }
  bool parse_error(std::size_t /*place*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    refuse(letters_.sgetc() == EOF ? "the JSON is truncated or malformed at its end"
                                   : fmt::format("the JSON is malformed at {}", quote(token)));
  }

 private:
  struct Level {
    bool is_array;
    std::string key{};
    std::size_t items = 0;
  };

  [[noreturn]] void refuse(const Diagnostic& cause) { reader_.fail_at(letters_.line(), cause); }

  bool start(bool is_array) {
    constexpr std::size_t kDeepest = 64;
    if (path_.size() == kDeepest) refuse("the JSON is nested too deeply");
    const bool in_top_array = path_.size() == 1 && path_[0].is_array && attributes_.empty();
    const std::string top_key = path_.size() == 1 ? path_[0].key : "";
    has_graph_as_list_ |= is_array && top_key == "graph";
    if (is_array && (top_key == "nodes" || top_key == "links" || top_key == "edges")) {
      is_document_ = true;
      has_links_ |= top_key != "nodes";
      part_ = top_key == "nodes" ? JsonPart::kNode : JsonPart::kLink;
      element_depth_ = 3;
    } else if (in_top_array) {
      element_depth_ = 2;
    } else if (path_.empty()) {
      element_depth_ = 1;
    }
    path_.push_back({is_array});
    if (path_.size() == element_depth_) {
      attributes_.clear();
      line_ = letters_.line();
    }
    return true;
  }

  bool end() {
    if (path_.size() == element_depth_ && (element_depth_ > 1 || !attributes_.empty()))
      visit_(part_, attributes_, line_);
    if (path_.size() == element_depth_) attributes_.clear();
    if (path_.size() == 2 && element_depth_ == 3) element_depth_ = 0;
    path_.pop_back();
    if (!path_.empty()) ++path_.back().items;
    return true;
  }

  bool value(std::string text, bool is_string = false) {
    constexpr std::size_t kMostValues = 1 << 16;
    if (element_depth_ > 1 && path_.size() + 1 == element_depth_ && part_ == JsonPart::kNode) {
      Attributes id{{"id", std::move(text), is_string}};
      visit_(part_, id, letters_.line());
    } else if (path_.size() < element_depth_ || path_.empty()) {
      refuse("expected an object for each edge");
    } else if (element_depth_ != 0) {
      if (attributes_.size() == kMostValues)
        refuse("expected nodes and links, or an object for each edge");
      std::string name;
      for (const Level& level : std::span(path_).subspan(element_depth_ - 1))
        name += level.is_array ? fmt::format("_{}", level.items)
                               : (name.empty() ? "" : ".") + level.key;
      if (name == "_0" || name == "_1") name = name == "_0" ? "source" : "target";
      attributes_.push_back(
          {name.starts_with("data.") ? name.substr(5) : name, std::move(text), is_string});
    }
    ++path_.back().items;
    return true;
  }

  BlockReader& reader_;
  LetterStream letters_;
  Visit visit_;
  std::vector<Level> path_;
  std::size_t element_depth_ = 0;  // 0 among a document's own values
  JsonPart part_ = JsonPart::kRecord;
  Attributes attributes_;
  std::uint64_t line_ = 0;
  std::optional<bool> is_directed_;
  bool is_document_ = false;
  bool has_links_ = false;
  bool has_graph_as_list_ = false;
};

}  // namespace edgeloam::storage
