# Turns the code blocks of Markdown pages into one source file, whose function run_LANGUAGE_snippets
# runs them all. Errors and failures name the page and its line.
#
#   awk -v language=c|cpp -v output=FILE -f extract.awk PAGE...
#
# A block becomes the body of a function. Its includes and function definitions go before that, and
# its `main`, if it has one, is called. What it uses without declaring comes from context.h or
# context.hpp. Every block has to be checked in one of these ways:
#
#   // name: 1 2 3         The variable `name` holds these values once that line has run.
#   <!-- name: 1 2 3 -->   The same, hidden from readers, on the lines just after the block.
#   <!-- from PATH -->     On the line before a C++ block: it is an excerpt of that file, which is
#                          compiled and tested where it lies. Indentation may differ.
#   void f(const T& x);    A C++ block that only declares a function: lanewise has that signature.

function fail(message) {
  printf "%s:%d: %s\n", page, first_line, message > "/dev/stderr"
  failed = 1
  exit 1
}

function at(line) { return "#line " line " \"" page "\"\n" }

function quoted(text) { return "R\"snippet(" text ")snippet\"" }

# The check for "name: values". In C, several values mean an array.
function check(claim,    name, values) {
  name = substr(claim, 1, index(claim, ": ") - 1)
  values = substr(claim, length(name) + 3)
  ++checks
  if (language == "cpp") return "EXPECT_VALUES(" name ", " quoted(values) ");"
  if (gsub(/ +/, ", ", values) == 0) return "EXPECT_NUMBER(" name ", " values ");"
  return "EXPECT_NUMBERS(" name ", " values ");"
}

function start_block() {
  id = "snippet_" ++blocks
  excerpt_of = previous ~ /^<!-- from [^ ]+ -->$/ ? substr(previous, 11, length(previous) - 14) : ""
  text = definitions = body = ""
  checks = has_main = in_function = 0
}

function add_line(line,    code) {
  text = text line "\n"
  code = line
  if (match(line, "// " claim)) code = substr(line, 1, RSTART - 1) check(substr(line, RSTART + 3))
  if (line ~ /^#include /) {
    block_includes = block_includes at(FNR) line "\n"
    return
  }
  if (line ~ /^((static|inline) )*[A-Za-z0-9_:]+ [a-z0-9_]+\(.*\) \{$/) in_function = 1
  if (sub(/^int main\(/, "static int " id "_main(", code)) has_main = in_main = 1
  if (in_main && line == "}") code = "return 0; }"

  if (in_function || line ~ /^namespace .*;$/) definitions = definitions at(FNR) code "\n"
  else body = body at(FNR) code "\n"
  if (line == "}") in_function = in_main = 0
}

function finish_block(    name, source) {
  if (excerpt_of != "" && !has_main) block_includes = definitions = body = ""
  if (excerpt_of != "") {
    if (language != "cpp") fail("only a C++ block can be an excerpt")
    body = body at(first_line) "EXPECT_EXCERPT(\"" excerpt_of "\", " quoted(text) ");\n"
  } else if (language == "cpp" && text ~ /^[A-Za-z0-9_:]+ [a-z0-9_]+\(const [A-Za-z]+& [^;]*;\n$/) {
    name = substr(text, index(text, " ") + 1, index(text, "(") - index(text, " ") - 1)
    body = "using namespace lanewise;\n" body "decltype(" name ")* same = &lanewise::" name ";\n"
  } else if (checks == 0) {
    fail("nothing checks this block: see tests/snippets/extract.awk")
  }
  if (has_main) body = body at(first_line) "EXPECT_NUMBER(" id "_main(), 0);\n"

  source = definitions "static void " id "(void) {\n" body "}\n"
  if (language == "cpp") {
    name = page
    gsub(/^.*\/|\.md$/, "", name)
    gsub(/[^A-Za-z0-9]/, "_", name)
    source = "namespace snippets::" name "_page::" id "_scope {\n" source "}\n"
    id = "snippets::" name "_page::" id "_scope::" id
  }
  includes = includes block_includes
  functions = functions source
  calls = calls "  " id "();\n"
  block_includes = state = ""
}

BEGIN { claim = "[a-z_][][a-z0-9_.()]*: " }

# The state is "ours" inside a block of this language, "other" inside any other, and "after" while
# hidden checks may follow one of ours.
state == "after" && FNR > 1 && $0 ~ "^<!-- " claim ".* -->$" {
  body = body at(FNR) check(substr($0, 6, length($0) - 9)) "\n"
  next
}
state == "after" { finish_block() }

/^ *```/ && state != "" {
  state = state == "ours" ? "after" : ""
  next
}
/^ *```/ {
  page = FILENAME
  first_line = FNR
  indent = index($0, "`") - 1
  label = substr($0, indent + 4)
  if (label !~ /^(c|cpp|cmake|pycon|python|sh|text)?$/) fail("unknown language '" label "'")
  state = label == language ? "ours" : "other"
  if (state == "ours") start_block()
  next
}
state == "ours" { add_line(substr($0, indent + 1)) }
{ previous = $0; sub(/^ +/, "", previous) }

END {
  if (failed) exit 1
  if (state == "after") finish_block()
  if (state != "") fail("this block does not end")
  if (blocks == 0) fail("the pages have no " language " block")
  printf "%s#include \"snippets/context.%s\"\n%s", includes, (language == "c" ? "h" : "hpp"),
         functions > output
  printf "void run_%s_snippets(void) {\n%s}\n", language, calls > output
}
