#include <system_error>

#include "job_exports.h"
#include "process/job.h"
#include "process/terminal.h"

namespace gpu_doctor {
namespace {

using Call = const Napi::CallbackInfo&;

int integer_of(Napi::Value value) { return value.As<Napi::Number>(); }

std::string bytes_of(Napi::Value value) {
  const auto buffer = value.As<Napi::Buffer<char>>();
  return {buffer.Data(), buffer.Length()};
}

template <typename Item>
std::vector<Item> list_of(Napi::Value value, Item (*item_of)(Napi::Value)) {
  const auto array = value.As<Napi::Array>();
  std::vector<Item> items;
  for (uint32_t i = 0; i < array.Length(); i++) items.push_back(item_of(array.Get(i)));
  return items;
}

Napi::Value number_or_null(Napi::Env env, std::optional<int> number) {
  return number ? Napi::Number::New(env, *number) : env.Null();
}

// Adds a function whose system errors reach JavaScript with their `errno`, negative as Node's are.
template <typename Body>
void add_function(Napi::Object object, const char* name, Body body) {
  object.Set(name, Napi::Function::New(object.Env(), [body](Call call) {
               try {
                 return body(call);
               } catch (const std::system_error& failure) {
                 auto error = Napi::Error::New(call.Env(), failure.what());
                 error.Set("errno", Napi::Number::New(call.Env(), -failure.code().value()));
                 throw error;
               }
             }));
}

Napi::Value start(Call call) {
  const auto given = call[0].As<Napi::Object>();
  job::Launch launch{};
  launch.arguments = list_of(given.Get("arguments"), bytes_of);
  launch.environment = list_of(given.Get("environment"), bytes_of);
  if (const auto folder = given.Get("folder"); folder.IsString())
    launch.folder = folder.As<Napi::String>().Utf8Value();
  launch.input = integer_of(given.Get("input"));
  launch.output = integer_of(given.Get("output"));
  launch.errors = integer_of(given.Get("errors"));
  launch.kept_descriptors = list_of(given.Get("keptDescriptors"), integer_of);
  if (const auto limit = given.Get("descriptorLimit"); limit.IsNumber()) {
    launch.descriptor_limit = limit.As<Napi::Number>().Int64Value();
  }
  launch.ignored_signals = list_of(given.Get("ignoredSignals"), integer_of);
  launch.dies_with_parent = given.Get("diesWithParent").ToBoolean();
  return Napi::Number::New(call.Env(), job::start(launch));
}

Napi::Value reap(Call call) {
  const auto ending = job::reap(integer_of(call[0]));
  if (!ending) return call.Env().Null();
  auto result = Napi::Object::New(call.Env());
  result.Set("code", number_or_null(call.Env(), ending->exit_code));
  result.Set("signal", number_or_null(call.Env(), ending->signal));
  return result;
}

Napi::Value ended_child(Call call) { return number_or_null(call.Env(), job::ended_child()); }

Napi::Value open_pipe(Call call) {
  const job::Pipe pipe = job::open_pipe();
  auto result = Napi::Object::New(call.Env());
  result.Set("readEnd", pipe.read_end);
  result.Set("writeEnd", pipe.write_end);
  return result;
}

Napi::Value open_terminal(Call call) {
  // The functions share one owner, so that close() frees the terminal without waiting for garbage collection.
  const auto owner =
      std::make_shared<std::unique_ptr<job::Terminal>>(job::Terminal::open_like(integer_of(call[0])));
  auto result = Napi::Object::New(call.Env());
  const auto add_method = [&](const char* name, auto method) {
    add_function(result, name, [=](Call call) {
      if (!*owner) throw Napi::Error::New(call.Env(), "the terminal has been closed");
      if constexpr (std::is_void_v<std::invoke_result_t<decltype(method), job::Terminal&>>) {
        (owner->get()->*method)();
      } else {
        return Napi::Value::From(call.Env(), (owner->get()->*method)());
      }
    });
  };
  add_method("openReadEnd", &job::Terminal::open_read_end);
  add_method("openWriteEnd", &job::Terminal::open_write_end);
  add_method("copySize", &job::Terminal::copy_size);
  add_method("copyModes", &job::Terminal::copy_modes);
  add_method("copyKeys", &job::Terminal::copy_keys);
  add_function(result, "close", [owner](Call) { owner->reset(); });
  return result;
}

Napi::Value environment(Call call) {
  auto result = Napi::Array::New(call.Env());
  for (const std::string& entry : job::environment()) {
    result.Set(result.Length(), Napi::Buffer<char>::Copy(call.Env(), entry.data(), entry.size()));
  }
  return result;
}

Napi::Value array_of(Napi::Env env, const std::vector<int>& numbers) {
  auto result = Napi::Array::New(env);
  for (const int number : numbers) result.Set(result.Length(), number);
  return result;
}

Napi::Value signals_set_since_load(Call call) { return array_of(call.Env(), job::signals_set_since_load()); }

Napi::Value catch_real_time_signals(Call call) {
  const job::CaughtSignals caught = job::catch_real_time_signals();
  auto result = Napi::Object::New(call.Env());
  result.Set("readEnd", caught.read_end);
  result.Set("numbers", array_of(call.Env(), caught.numbers));
  return result;
}

}  // namespace

void add_job_exports(Napi::Object addon) {
  auto exports = Napi::Object::New(addon.Env());
  add_function(exports, "start", start);
  add_function(exports, "reap", reap);
  add_function(exports, "endedChild", ended_child);
  add_function(exports, "openPipe", open_pipe);
  add_function(exports, "openTerminal", open_terminal);
  add_function(exports, "environment", environment);
  add_function(exports, "signalsSetSinceLoad", signals_set_since_load);
  add_function(exports, "catchRealTimeSignals", catch_real_time_signals);
  addon.Set("jobs", exports);
}

}  // namespace gpu_doctor
