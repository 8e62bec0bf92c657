#include "core/devices/cel/lexer.h"

#include <algorithm>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

bool StartsWithAny(std::string_view text, std::string_view marks) {
  return !text.empty() && marks.find(text[0]) != std::string_view::npos;
}

bool StartsWithDigit(std::string_view text) { return !text.empty() && IsDigit(text[0]); }

void SkipBlanks(std::string_view& rest) {
  while (StartsWithAny(rest, " \t\r\n\f") || rest.starts_with("//")) {
    rest.remove_prefix(rest[0] == '/' ? std::min(rest.find('\n'), rest.size()) : 1);
  }
}

// What follows a backslash.
absl::Status LexEscape(std::string_view& rest, std::string& text) {
  constexpr std::string_view kLetters = "abfnrtv\"'\\?`";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\"'\\?`";
  const std::string_view from = rest;
  if (StartsWithAny(rest, kLetters)) {
    text += kMeanings[kLetters.find(rest[0])];
    rest.remove_prefix(1);
    return absl::OkStatus();
  }
  const bool octal = StartsWithAny(rest, "0123");
  size_t length = octal ? 3 : 0;
  if (Take(rest, "x") || Take(rest, "X")) {
    length = 2;
  } else if (Take(rest, "u")) {
    length = 4;
  } else if (Take(rest, "U")) {
    length = 8;
  }
  const std::optional<uint64_t> code = ParseUnsigned(rest.substr(0, length), octal ? 8 : 16);
  if (rest.size() < length || !code || !IsUnicode(*code)) {
    return Invalid("the escape " + Ticked("\\" + std::string(from.substr(0, octal ? 3 : length + 1))) +
                   " is not valid");
  }
  rest.remove_prefix(length);
  AppendCharacter(*code, text);
  return absl::OkStatus();
}

absl::Status LexString(std::string_view& rest, bool raw, Token& token) {
  token.type = Token::Type::kString;
  const bool triple = rest.starts_with("'''") || rest.starts_with(R"(""")");
  const std::string_view quote = rest.substr(0, triple ? 3 : 1);
  rest.remove_prefix(quote.size());
  while (!Take(rest, quote)) {
    if (rest.empty() || (!triple && StartsWithAny(rest, "\r\n"))) return Invalid("a string is not closed");
    if (!raw && Take(rest, "\\")) {
      if (absl::Status status = LexEscape(rest, token.text); !status.ok()) return status;
    } else if (Take(rest, "\r\n") || Take(rest, "\r")) {
      token.text += '\n';
    } else {
      token.text += rest[0];
      rest.remove_prefix(1);
    }
  }
  return absl::OkStatus();
}

bool StartsFractionOrExponent(std::string_view rest) {
  if (Take(rest, ".")) return StartsWithDigit(rest);
  if (!Take(rest, "e") && !Take(rest, "E")) return false;
  return StartsWithDigit(rest.substr(StartsWithAny(rest, "+-") ? 1 : 0));
}

absl::Status LexNumber(std::string_view& rest, Token& token) {
  token.type = Token::Type::kInt;
  const bool hex = rest.starts_with("0x");
  token.text = rest.substr(0, rest.find_first_not_of(hex ? "0123456789abcdefABCDEF" : "0123456789", hex ? 2 : 0));
  rest.remove_prefix(token.text.size());
  if (StartsFractionOrExponent(rest)) return Unsupported("a floating-point number");
  if (StartsWithAny(rest, "uU")) return Unsupported("an unsigned number");
  return absl::OkStatus();
}

absl::Status LexWord(std::string_view& rest, Token& token) {
  const auto in_word = [](unsigned char each) { return IsLetter(each) || IsDigit(each) || each == '_'; };
  const std::string_view word(rest.begin(), std::find_if_not(rest.begin(), rest.end(), in_word));
  rest.remove_prefix(word.size());
  if (StartsWithAny(rest, "'\"")) {
    if (word == "r" || word == "R") return LexString(rest, /*raw=*/true, token);
    if (StartsWithAny(word, "bB") && word.size() <= 2) return Unsupported("a literal of bytes");
  }
  if (word == "null") return Unsupported("`null`");
  token.type = word == "true" || word == "false" || word == "in" ? Token::Type::kSymbol : Token::Type::kName;
  token.text = word;
  return absl::OkStatus();
}

absl::Status LexToken(std::string_view& rest, Token& token) {
  if (StartsWithAny(rest, "'\"")) return LexString(rest, /*raw=*/false, token);
  if (StartsWithDigit(rest.substr(rest[0] == '.' ? 1 : 0))) return LexNumber(rest, token);
  if (IsLetter(static_cast<unsigned char>(rest[0])) || rest[0] == '_') return LexWord(rest, token);
  if (rest[0] == '{') return Unsupported("a literal of a map or message");
  if (rest[0] == '`') return Unsupported("a name in backticks");
  for (const std::string_view symbol : {"==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "(",
                                        ")",  ".",  ",",  "-",  "!",  "?",  ":", "+", "*", "/", "%"}) {
    if (!Take(rest, symbol)) continue;
    token.type = Token::Type::kSymbol;
    token.text = symbol;
    return absl::OkStatus();
  }
  return Invalid("unexpected " + Ticked(rest.substr(0, 1)) + " at byte " + std::to_string(token.offset + 1));
}

}  // namespace

absl::Status Tokenize(std::string_view expression, std::vector<Token>& tokens) {
  for (std::string_view rest = expression; !rest.empty();) {
    if (TakeCharacter(rest) == kNoCharacter) return Invalid("the selector is not UTF-8");
  }
  for (std::string_view rest = expression;;) {
    SkipBlanks(rest);
    Token& token = tokens.emplace_back();
    token.offset = expression.size() - rest.size();
    if (rest.empty()) return absl::OkStatus();
    if (absl::Status status = LexToken(rest, token); !status.ok()) return status;
  }
}

}  // namespace stowage::cel
