#include "storage/import/formats/xml.h"

#include <expat.h>

#include <exception>
#include <memory>

#include "storage/base/fail.h"
#include "storage/graph/words.h"

namespace edgeloam::storage {
namespace {

std::string_view without_prefix(std::string_view name) { return name.substr(name.rfind(':') + 1); }

struct Document {
  // An exception cannot pass through Expat.
  static void guarded(void* self, const std::function<void(Document&)>& step) {
    auto& document = *static_cast<Document*>(self);
    try {
      if (!document.error) step(document);
    } catch (...) {
      document.error = std::current_exception();
      XML_StopParser(document.parser.get(), XML_FALSE);
    }
  }
  std::uint64_t line() const { return XML_GetCurrentLineNumber(parser.get()); }

  const BlockReader& reader;
  const std::function<void(const XmlElement&)>& on_start;
  const std::function<void(std::string_view, std::string_view)>& on_end;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr),
                                                                      XML_ParserFree};
  std::optional<std::string> text{};
  std::exception_ptr error{};
};

void start_element(void* self, const char* name, const char** attributes) {
  Document::guarded(self, [&](Document& document) {
    document.text.emplace();
    document.on_start({document.reader, without_prefix(name), attributes, document.line()});
  });
}

void end_element(void* self, const char* name) {
  Document::guarded(self, [&](Document& document) {
    document.on_end(without_prefix(name), std::exchange(document.text, {}).value_or(""));
  });
}

void add_text(void* self, const char* text, int size) {
  Document::guarded(self, [&](Document& document) {
    if (document.text && document.text->append(text, size).size() > kMaxWordBytes)
      document.reader.fail_at(document.line(), "a value is longer than the limit of 16 MiB");
  });
}

}  // namespace

std::optional<std::string> XmlElement::find(std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (pair[0] == attribute) return pair[1];
  }
  return std::nullopt;
}

std::string XmlElement::at(std::string_view attribute) const {
  std::optional<std::string> value = find(attribute);
  if (!value) refuse(fmt::format("the {} has no {}", name, attribute));
  return std::move(*value);
}

void parse_xml(BlockReader& reader, const std::function<void(const XmlElement&)>& on_start,
               const std::function<void(std::string_view, std::string_view)>& on_end) {
  Document document{reader, on_start, on_end};
  XML_Parser parser = document.parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, &document);
  XML_SetElementHandler(parser, start_element, end_element);
  XML_SetCharacterDataHandler(parser, add_text);
  for (bool has_ended = false; !has_ended;) {
    const std::string_view bytes = reader.peek_bytes();
    has_ended = bytes.empty();
    const XML_Status status =
        XML_Parse(parser, bytes.data(), static_cast<int>(bytes.size()), has_ended ? 1 : 0);
    if (document.error) std::rethrow_exception(document.error);
    if (status != XML_STATUS_OK) {
      reader.fail_at(document.line(),
                     fmt::format("the XML is {}: {}", has_ended ? "truncated" : "malformed",
                                 XML_ErrorString(XML_GetErrorCode(parser))));
    }
    reader.skip(bytes.size(), 0);
  }
}

}  // namespace edgeloam::storage
