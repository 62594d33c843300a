#include "lanewise/nn/module.hpp"

#include <typeinfo>

#include "ops/copy/elements.hpp"

namespace lanewise::nn {

AbstractModule::~AbstractModule() = default;

void AbstractModule::to(DType dtype) { detail::require_float_target("to", dtype); }

bool AbstractModule::operator==(const AbstractModule& other) const {
  return typeid(*this) == typeid(other) && name() == other.name();
}

std::size_t AbstractModule::hash() const { return std::hash<std::string>{}(name()); }

}  // namespace lanewise::nn
