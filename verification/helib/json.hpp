// Reads the JSON of a job. HElib does not install its JSON library, and the driver must build
// with nothing but HElib.
#pragma once

#include <cctype>
#include <istream>
#include <stdexcept>
#include <string>
#include <vector>

class Json {
public:
  // A string's content, or a number's digits: field elements may not fit any machine type.
  std::string text;
  std::vector<Json> items;

  explicit Json(std::istream& in) {
    const char first = next(in);
    if (first == '{' || first == '[') {
      readMembers(in, first == '{');
    } else if (first == '"') {
      for (char c = take(in); c != '"'; c = take(in)) text += c == '\\' ? take(in) : c;
    } else {
      text = first;
      while (std::isalnum(in.peek()) || in.peek() == '.') text += take(in);
    }
  }

  const Json* find(const std::string& name) const {
    for (size_t i = 0; i < names.size(); i++)
      if (names[i] == name) return &items[i];
    return nullptr;
  }

  const Json& operator[](const std::string& name) const {
    if (const Json* member = find(name)) return *member;
    throw std::runtime_error("the job has no '" + name + "'");
  }

  long number() const { return std::stol(text); }

  std::vector<long> numbers() const {
    std::vector<long> values;
    for (const Json& item : items) values.push_back(item.number());
    return values;
  }

private:
  std::vector<std::string> names;

  static char take(std::istream& in) {
    char c;
    if (!in.get(c)) throw std::runtime_error("the job is missing or ends early");
    return c;
  }

  static char next(std::istream& in) { return take(in >> std::ws); }

  void readMembers(std::istream& in, bool named) {
    const char end = named ? '}' : ']';
    if ((in >> std::ws).peek() == end) {
      in.get();
      return;
    }
    char separator;
    do {
      if (named) {
        names.push_back(Json(in).text);
        if (next(in) != ':') throw std::runtime_error("the job is not JSON");
      }
      items.emplace_back(in);
    } while ((separator = next(in)) == ',');
    if (separator != end) throw std::runtime_error("the job is not JSON");
  }
};

inline std::string jsonString(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += std::isprint(static_cast<unsigned char>(c)) ? c : ' ';
  }
  return quoted + '"';
}
