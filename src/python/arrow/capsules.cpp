#include "python/arrow/capsules.hpp"

#include <cerrno>
#include <memory>
#include <string_view>

#include "python/call.hpp"

namespace lanewise::python {
namespace {

template <class Struct>
constexpr const char* capsule_name = std::is_same_v<Struct, ArrowSchema>  ? "arrow_schema"
                                     : std::is_same_v<Struct, ArrowArray> ? "arrow_array"
                                                                          : "arrow_array_stream";

template <class Struct>
Owned<Struct> from_capsule(const char* argument, nb::handle capsule) {
  const char* const name = capsule_name<Struct>;
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) {
    refuse(argument, {"exported ", nb::inst_name(capsule).c_str()}, {"a capsule named ", name},
           Error::Kind::dtype);
  }
  Owned owned(*static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name)));
  if (!owned) refuse(argument, {"exported a capsule that was already used"});
  return owned;
}

template <class Struct>
nb::capsule to_capsule(Owned<Struct> owned) {
  const auto destroy = [](void* pointer) noexcept {
    const std::unique_ptr<Struct> memory(static_cast<Struct*>(pointer));
    if (memory->release != nullptr) memory->release(memory.get());
  };
  return {new Struct(owned.hand_over()), capsule_name<Struct>, destroy};
}

using SharedBatches = std::shared_ptr<Batches>;

/// Another schema or array on the memory of `original`, which lies in `owner`. A consumer may keep
/// one child and release the rest, so each holds the owner.
template <class Struct>
Owned<Struct> share(const Struct& original, const SharedBatches& owner) {
  struct Parts {
    SharedBatches owner;
    std::vector<Owned<Struct>> children;
    std::vector<Struct*> pointers;
    Owned<Struct> dictionary;
  };
  auto parts = std::make_unique<Parts>();
  parts->owner = owner;
  for (std::int64_t i = 0; i < original.n_children; ++i)
    parts->children.push_back(share(*original.children[i], owner));
  for (Owned<Struct>& child : parts->children) parts->pointers.push_back(&*child);
  Struct copy = original;
  copy.children = parts->pointers.data();
  if (original.dictionary != nullptr) {
    parts->dictionary = share(*original.dictionary, owner);
    copy.dictionary = &*parts->dictionary;
  }
  copy.private_data = parts.release();
  copy.release = [](Struct* self) {
    delete static_cast<Parts*>(self->private_data);
    self->release = nullptr;
  };
  return Owned(copy);
}

/// The private data of a stream of batches that are all in memory.
struct Replay {
  static Owned<ArrowArrayStream> of(SharedBatches batches) {
    const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
      const SharedBatches& all = in(stream).batches;
      return attempt([&] { *out = share(*all->schema, all).hand_over(); });
    };
    const auto get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
      Replay& self = in(stream);
      *out = {};
      if (self.next == self.batches->arrays.size()) return 0;
      return attempt(
          [&] { *out = share(*self.batches->arrays[self.next++], self.batches).hand_over(); });
    };
    const auto get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; };
    const auto release = [](ArrowArrayStream* stream) {
      delete &in(stream);
      stream->release = nullptr;
    };
    ArrowArrayStream stream{get_schema, get_next, get_last_error, release,
                            new Replay{std::move(batches)}};
    return Owned(stream);
  }

  static Replay& in(ArrowArrayStream* stream) {
    return *static_cast<Replay*>(stream->private_data);
  }

  static int attempt(auto work) try {
    work();
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }

  SharedBatches batches;
  std::size_t next = 0;
};

struct OfferedBatches {
  SharedBatches batches;
};

struct OfferedArray : OfferedBatches {};

struct OfferedStream {
  /// It has no arrays, only the schema.
  SharedBatches heading;
  Owned<ArrowArrayStream> stream;
};

void check_stream(int code, ArrowArrayStream& stream, const char* name) {
  if (code == 0) return;
  if (code == ENOMEM) throw std::bad_alloc();
  const char* const text = stream.get_last_error(&stream);
  std::string_view reason = text != nullptr ? text : "failed";
  // A filtered stream names the call, which the binding does again.
  if (constexpr std::string_view call = "filter: "; reason.starts_with(call))
    reason.remove_prefix(call.size());
  if (code == EINVAL) refuse(name, {std::string(reason)});
  const nb::object message =
      checked(PyUnicode_DecodeUTF8(reason.data(), std::ssize(reason), "replace"));
  PyErr_SetObject(PyExc_OSError, nb::make_tuple(code, message).ptr());
  throw nb::python_error();
}

/// On the class, since pandas offers an object's labels as attributes.
bool class_has(nb::handle object, nb::handle method) { return nb::hasattr(object.type(), method); }

nb::handle array_method, stream_method;

}  // namespace

bool offers_arrow(nb::handle object) {
  if (is_array(object) || is_atom(object)) return false;
  return class_has(object, array_method) || class_has(object, stream_method);
}

Exported::Exported(Argument argument) : name(argument.name) {
  if (!class_has(argument.object, array_method)) {
    stream = from_capsule<ArrowArrayStream>(name, argument.object.attr(stream_method)());
    batches.schema = schema_of(*stream, name);
    return;
  }
  const nb::object pair = argument.object.attr(array_method)();
  if (!PyTuple_Check(pair.ptr()) || nb::len(pair) != 2) {
    refuse(name, {"exported ", nb::inst_name(pair).c_str()}, {"a tuple of two capsules"},
           Error::Kind::dtype);
  }
  batches.schema = from_capsule<ArrowSchema>(name, pair[0]);
  batches.arrays.push_back(from_capsule<ArrowArray>(name, pair[1]));
}

Owned<ArrowArrayStream> Exported::into_stream() {
  return stream ? std::move(stream) : stream_of(std::move(batches));
}

Batches Exported::into_batches() {
  if (stream) batches.arrays = arrays_of(*stream, name);
  return std::move(batches);
}

Owned<ArrowSchema> schema_of(ArrowArrayStream& stream, const char* name) {
  ArrowSchema schema{};
  check_stream(stream.get_schema(&stream, &schema), stream, name);
  return Owned(schema);
}

std::vector<Owned<ArrowArray>> arrays_of(ArrowArrayStream& stream, const char* name) {
  std::vector<Owned<ArrowArray>> arrays;
  int code = 0;
  {
    const WithoutGil unlocked;
    ArrowArray next{};
    while ((code = stream.get_next(&stream, &next)) == 0 && next.release != nullptr)
      arrays.push_back(Owned(next));
  }
  check_stream(code, stream, name);
  return arrays;
}

Owned<ArrowArrayStream> stream_of(Batches batches) {
  return Replay::of(std::make_shared<Batches>(std::move(batches)));
}

nb::object offer_array(Batches one) {
  return nb::cast(OfferedArray{{std::make_shared<Batches>(std::move(one))}});
}

nb::object offer_batches(Batches batches) {
  return nb::cast(OfferedBatches{std::make_shared<Batches>(std::move(batches))});
}

nb::object offer_stream(Owned<ArrowSchema> schema, Owned<ArrowArrayStream> stream) {
  auto heading = std::make_shared<Batches>(Batches{std::move(schema), {}});
  return nb::cast(OfferedStream{std::move(heading), std::move(stream)});
}

// The interface lets a producer ignore `requested_schema`.
void bind_capsules(nb::module_& module) {
  array_method = checked(PyUnicode_InternFromString("__arrow_c_array__")).release();
  stream_method = checked(PyUnicode_InternFromString("__arrow_c_stream__")).release();
  const auto requested = nb::arg("requested_schema").none() = nb::none();

  const auto replay = [](const OfferedBatches& self, nb::handle) {
    return to_capsule(Replay::of(self.batches));
  };
  nb::class_<OfferedBatches>(module, "_ArrowBatches", "Arrow batches in memory.")
      .def("__arrow_c_stream__", replay, requested);

  const auto pair = [](const OfferedArray& self, nb::handle) {
    const SharedBatches& one = self.batches;
    return nb::make_tuple(to_capsule(share(*one->schema, one)),
                          to_capsule(share(*one->arrays[0], one)));
  };
  nb::class_<OfferedArray, OfferedBatches>(module, "_ArrowArray", "An Arrow array or record batch.")
      .def("__arrow_c_array__", pair, requested);

  const auto once = [](OfferedStream& self, nb::handle) {
    if (!self.stream) throw nb::value_error("a filtered stream can be read only once");
    return to_capsule(std::move(self.stream));
  };
  // Without this, DuckDB exports the stream once for its schema and again for its rows.
  const auto schema = [](const OfferedStream& self) {
    return to_capsule(share(*self.heading->schema, self.heading));
  };
  nb::class_<OfferedStream>(module, "_ArrowStream", "A stream that is filtered as it is read.")
      .def("__arrow_c_schema__", schema)
      .def("__arrow_c_stream__", once, requested);
}

}  // namespace lanewise::python
