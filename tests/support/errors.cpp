#include "support/errors.hpp"

#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/placed.hpp"

namespace lanewise::test {

void check_refused(const std::function<void()>& call,
                   std::initializer_list<std::string_view> fragments,
                   std::initializer_list<View> outputs, Error::Kind kind) {
  std::string wanted;
  for (const auto fragment : fragments) wanted += " \"" + std::string(fragment) + '"';
  INFO("expected an Error with" << wanted);

  std::vector<Array> before;
  for (const View& output : outputs) before.push_back(reference::load(output));

  try {
    call();
    FAIL_CHECK("nothing was thrown");
  } catch (const Error& error) {
    const std::string message = error.what();
    INFO("got: " << message);
    for (const auto fragment : fragments) {
      if (message.find(fragment) == std::string::npos) FAIL_CHECK("it lacks " << fragment);
    }
    CHECK(error.kind() == kind);
  }

  auto initial = before.begin();
  for (const View& output : outputs) {
    const std::string written = difference(reference::load(output), *initial++);
    if (!written.empty()) FAIL_CHECK("an output was written: " << written);
  }
}

}  // namespace lanewise::test
