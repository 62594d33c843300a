#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "lanewise/error.hpp"
#include "lanewise/view.hpp"

namespace lanewise::test {

/// Checks that `call` throws an `Error` whose message holds every fragment, and that it leaves
/// `outputs` as they were.
void check_refused(const std::function<void()>& call,
                   std::initializer_list<std::string_view> fragments,
                   std::initializer_list<View> outputs = {}, Error::Kind kind = Error::Kind::value);

}  // namespace lanewise::test
