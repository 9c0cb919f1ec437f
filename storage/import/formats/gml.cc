#include <utf8.h>

#include <charconv>
#include <map>

#include "storage/base/fail.h"
#include "storage/graph/words.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"
#include "storage/text/letter_stream.h"

namespace edgeloam::storage {
namespace {

// GML keeps to ASCII, and writes the rest as HTML does.
std::string unescaped(std::string_view text) {
  static const std::map<std::string_view, char> entities{
      {"amp", '&'}, {"quot", '"'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}};
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t length = text[at] == '&' ? text.substr(at, 12).find(';') : text.npos;
    const std::string_view name = length != text.npos ? text.substr(at + 1, length - 1) : "";
    const bool is_hex = name.starts_with("#x");
    std::uint32_t code = 0;
    if (name.starts_with('#'))
      std::from_chars(name.data() + (is_hex ? 2 : 1), name.data() + name.size(), code,
                      is_hex ? 16 : 10);
    if (entities.contains(name)) code = static_cast<unsigned char>(entities.at(name));
    const bool is_entity = code != 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    is_entity ? (void)utf8::append(code, std::back_inserter(plain)) : plain.push_back(text[at]);
    at += is_entity ? length : 0;
  }
  return plain;
}

// Calls visit(key, attributes, line) for each list in the graph, and for each of its own values.
class GmlParser {
 public:
  using Visit =
      std::function<void(const std::string& key, Attributes& attributes, std::uint64_t line)>;

  explicit GmlParser(BlockReader& reader) : reader_(reader), letters_(reader) {}

  void parse(const Visit& visit) {
    bool has_graph = false;
    for (Attribute key; !(key = token()).value.empty();) {
      Attributes ignored;
      if (key.value != "graph") {
        read_value(key.value, ignored, 0);
        continue;
      }
      if (std::exchange(has_graph, true)) refuse("it has several graphs, and a store holds one");
      if (token().value != "[") refuse("expected [ after graph");
      for (std::string inner; (inner = next_key()) != "]";) {
        const std::uint64_t line = letters_.line();
        Attributes attributes;
        read_value("", attributes, 0);
        visit(inner, attributes, line);
      }
    }
    if (!has_graph) refuse("it has no graph of GML's");
  }

 private:
  [[noreturn]] void refuse(const Diagnostic& cause) { reader_.fail_at(letters_.line(), cause); }

  // Empty, and no string, at the end.
  Attribute token() {
    while (letters_.peek_past_spaces() == '#') {
      while (letters_.sgetc() != EOF && letters_.sgetc() != '\n' && letters_.sgetc() != '\r')
        letters_.sbumpc();
    }
    Attribute token{.name = {}, .value = {}, .is_string = letters_.sgetc() == '"'};
    const auto is_bracket = [](int letter) { return letter == '[' || letter == ']'; };
    if (is_bracket(letters_.sgetc()))
      return {{}, std::string(1, static_cast<char>(letters_.sbumpc()))};
    if (token.is_string) letters_.sbumpc();
    for (int letter = 0; (letter = letters_.sgetc()) != EOF; letters_.sbumpc()) {
      if (token.is_string ? letter == '"' : letter <= ' ' || is_bracket(letter)) break;
      token.value += static_cast<char>(letter);
      if (token.value.size() > kMaxWordBytes) refuse("a value is longer than the limit of 16 MiB");
    }
    if (token.is_string && letters_.sbumpc() == EOF) refuse("a quote is never closed");
    if (token.is_string) token.value = unescaped(token.value);
    return token;
  }

  std::string next_key() {
    Attribute key = token();
    if (key.is_string || key.value == "[")
      refuse(fmt::format("expected a key, found {}", quote(key.value)));
    if (key.value.empty()) refuse("a list is never closed: the file is truncated");
    return std::move(key.value);
  }

  // A list within gives its keys a prefix, and a key that repeats gets numbers.
  void read_value(const std::string& name, Attributes& into, int depth) {
    constexpr int kDeepest = 32;
    constexpr std::size_t kMostValues = 1 << 16;
    Attribute value = token();
    if (!value.is_string && (value.value.empty() || value.value == "]"))
      refuse("a key has no value");
    if (depth > kDeepest || into.size() > kMostValues) refuse("a list is too deep or too long");
    if (value.is_string || value.value != "[") {
      value.name = name;
      if (value.value != "_networkx_list_start") into.push_back(std::move(value));
      return;
    }
    for (std::string key; (key = next_key()) != "]";)
      read_value(name.empty() ? key : fmt::format("{}.{}", name, key), into, depth + 1);
    if (depth == 0) number_repeats(into);
  }

  static void number_repeats(Attributes& attributes) {
    std::map<std::string, std::pair<int, int>> counts;
    for (const Attribute& one : attributes) ++counts[one.name].first;
    for (Attribute& one : attributes) {
      if (auto& [count, next] = counts[one.name]; count > 1) one.name += fmt::format("_{}", next++);
    }
  }

  BlockReader& reader_;
  LetterStream letters_;
};

}  // namespace

// Vertices and the direction may come after edges, so it is read twice.
void read_gml(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  if (file.path == "-" || !std::filesystem::is_regular_file(file.path))
    fail(ErrorCode::kBadInput, "{} is GML, which is read from a file of its own: save it first",
         reader.name());
  const auto take = [&](Attributes& attributes, const char* name, std::uint64_t line) {
    std::optional<Attribute> found = take_attribute(attributes, name);
    if (!found) reader.fail_at(line, fmt::format("the node or edge has no {}", name));
    return std::move(found->value);
  };
  bool is_directed = false;
  LabeledVertices vertices(reading);
  BlockReader first_pass = reading.open(file.path);
  GmlParser(first_pass)
      .parse([&](const std::string& key, Attributes& attributes, std::uint64_t line) {
        if (key == "directed") is_directed = !attributes.empty() && attributes[0].value != "0";
        if (key != "node") return;
        const std::string id = take(attributes, "id", line);
        if (!vertices.add(id, attributes, line))
          reader.fail_at(line, fmt::format("two nodes have the id {}", quote(id)));
        if (vertices.size() % 4096 == 0) reading.progress.advance(0);
      });
  GraphBuilder builder(reader, file, reading);
  vertices.give_to(builder, vertices.size());
  GmlParser(reader).parse([&](const std::string& key, Attributes& attributes, std::uint64_t line) {
    if (key != "edge") return;
    const std::array ends{take(attributes, "source", line), take(attributes, "target", line)};
    for (const std::string& end : ends) {
      if (!vertices.has(end))
        reader.fail_at(line, fmt::format("no node has the id {}", quote(end)));
    }
    builder.add_edge(vertices.id_of(ends[0]), vertices.id_of(ends[1]), !is_directed, attributes,
                     line);
  });
  builder.finish();
}

}  // namespace edgeloam::storage
