#include "cases/cases.hpp"

namespace lanewise::bench {

std::vector<Case> token_cases() { return {}; }

}  // namespace lanewise::bench
