// The export table, and the conversions between JavaScript and the probes. lib/probes/addon.ts is its type.
#include <napi.h>

#include <chrono>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <thread>

#include "driver/error.h"
#include "job_exports.h"
#include "probes/probes.h"
#include "process/channel.h"
#include "process/file_lock.h"
#include "process/lifetime.h"
#include "process/system.h"

namespace gpu_doctor {
namespace {

struct ToJavaScript {
  Napi::Env env;

  Napi::Value operator()(const Value& value) const { return std::visit(*this, value.data); }
  Napi::Value operator()(std::nullptr_t) const { return env.Null(); }
  Napi::Value operator()(bool flag) const { return Napi::Boolean::New(env, flag); }
  Napi::Value operator()(double number) const { return Napi::Number::New(env, number); }
  Napi::Value operator()(const std::string& text) const { return Napi::String::New(env, text); }
  Napi::Value operator()(const List& list) const {
    auto array = Napi::Array::New(env, list.size());
    for (uint32_t i = 0; i < list.size(); i++) array.Set(i, (*this)(list[i]));
    return array;
  }
  Napi::Value operator()(const Record& record) const {
    auto object = Napi::Object::New(env);
    for (const Field& field : record) object.Set(field.name, (*this)(field.value));
    return object;
  }
};

class Options {
 public:
  explicit Options(Napi::Object object) : object_(object) {}

  double number(const char* name) const { return object_.Get(name).As<Napi::Number>().DoubleValue(); }
  uint32_t count(const char* name) const { return number(name); }
  uint64_t bytes(const char* name) const { return number(name); }
  std::string text(const char* name) const { return object_.Get(name).As<Napi::String>(); }
  int ordinal() const { return count("ordinal"); }
  probes::Target target() const { return {ordinal(), count("seed")}; }

  template <typename Number>
  std::optional<Number> optional(const char* name) const {
    if (!object_.Get(name).IsNumber()) return std::nullopt;
    return static_cast<Number>(number(name));
  }

  std::optional<std::string> optional_text(const char* name) const {
    return object_.Get(name).IsString() ? std::optional(text(name)) : std::nullopt;
  }

  std::vector<std::string> texts(const char* name) const {
    const auto array = object_.Get(name).As<Napi::Array>();
    std::vector<std::string> all;
    for (uint32_t i = 0; i < array.Length(); i++) all.push_back(array.Get(i).As<Napi::String>());
    return all;
  }

  std::optional<std::vector<int64_t>> integers(const char* name) const {
    if (!object_.Get(name).IsBuffer()) return std::nullopt;
    const auto buffer = object_.Get(name).As<Napi::Buffer<char>>();
    std::vector<int64_t> all(buffer.Length() / sizeof(int64_t));
    std::memcpy(all.data(), buffer.Data(), all.size() * sizeof(int64_t));
    return all;
  }

 private:
  Napi::Object object_;
};

// A probe with its options copied out of JavaScript, so that it can run on another thread.
using Job = std::function<Value(const Emit&)>;

template <typename Probe, typename... Arguments>
Job job(Probe probe, Arguments... arguments) {
  return [=](const Emit& emit) {
    if constexpr (std::is_invocable_v<Probe, Arguments..., Emit>) {
      return probe(arguments..., emit);
    } else {
      return probe(arguments...);
    }
  };
}

Job job_named(const std::string& name, const Options& in) {
  using namespace probes;
  const std::map<std::string, std::function<Job()>> jobs{
      {"cudaLibrary", [&] { return job(cuda_library, in.optional_text("name")); }},
      {"cudaInit", [&] { return job(cuda_init); }},

      {"cudaAlsoNamed", [&] { return job(cuda_also_named, in.text("name")); }},
      {"context", [&] { return job(context, in.ordinal()); }},
      {"allocation", [&] { return job(allocation, in.target()); }},
      {"reserve", [&] { return job(reserve, in.ordinal(), in.bytes("bytes")); }},
      {"reduction", [&] { return job(reduction, in.target()); }},
      {"gather",
       [&] { return job(gather, in.target(), GatherOptions{in.count("size"), in.integers("indices")}); }},
      {"events", [&] { return job(events, in.ordinal(), in.count("count")); }},
      {"eventCycles", [&] { return job(event_cycles, in.ordinal(), in.count("cycles")); }},
      {"memory",
       [&] {
         return job(memory, in.target(),
                    MemoryOptions{in.bytes("bytes"), in.bytes("offsetBytes"), in.number("durationMs"),
                                  in.optional<double>("bytesPerSecond")});
       }},
      {"compute",
       [&] { return job(compute, in.target(), ComputeOptions{in.texts("work"), in.number("durationMs")}); }},
      {"deviceCopy", [&] { return job(device_copy, in.target()); }},
      {"hostCopy", [&] { return job(host_copy, in.target()); }},
      {"peerRoute", [&] { return job(peer_route, in.ordinal(), in.count("peerOrdinal")); }},
      {"peerCopy", [&] { return job(peer_copy, in.target(), in.count("peerOrdinal")); }},
      {"nvmlInit", [&] { return job(nvml_init); }},
      {"nvmlDevice", [&] { return job(nvml_device, in.count("index")); }},
      {"nvmlHealth", [&] { return job(nvml_health, in.count("index")); }},
      {"nvmlSample", [&] { return job(nvml_sample, in.count("index")); }},
      {"nvmlWatchXids", [&] { return job(nvml_watch_xids); }},
      {"nvmlTakeXids", [&] { return job(nvml_take_xids); }},
      {"networkInterfaces", [&] { return job(network_interfaces); }},
      {"libraryPath", [&] { return job(library_path, in.text("name")); }},
      {"ncclIdentity", [&] { return job(nccl_identity, in.text("name")); }},
      {"nvencVersion", [&] { return job(nvenc_version); }},
      {"vulkanInit", [&] { return job(vulkan_init); }},
      {"fences",
       [&] {
         return job(fences, FenceOptions{in.count("index"), in.count("count"),
                                         in.optional<uint64_t>("descriptorLimit")});
       }},
      {"fenceCycles", [&] { return job(fence_cycles, in.count("index"), in.count("cycles")); }},
      {"vulkanDraw", [&] { return job(vulkan_draw, in.count("index"), in.count("seed")); }},
      {"interop", [&] { return job(interop, in.target(), in.count("index")); }},
      {"eglInit", [&] { return job(egl_init); }},
      {"eglDraw", [&] { return job(egl_draw, in.count("index"), in.count("seed")); }},
  };
  const auto found = jobs.find(name);
  if (found == jobs.end()) throw std::invalid_argument("this addon has no probe named " + name);
  return found->second();
}

// An Outcome of lib/model/outcome.ts.
Record outcome_of(const Job& job, const Emit& emit) {
  const lifetime::RunningProbe running;
  ReleaseErrors release_errors;
  try {
    const Value facts = job(emit);
    release_errors.throw_if_any();
    return {{"ok", true}, {"value", facts}};
  } catch (const DriverError& error) {
    return {{"ok", false}, {"failure", error.facts()}};
  } catch (const std::exception& error) {
    return {{"ok", false}, {"failure", Record{{"kind", "unavailable"}, {"reason", error.what()}}}};
  }
}

// WSL and NVIDIA's open kernel modules up to 570 list a process under the id of the thread that opened the
// GPU. That id can be traced to this process only while the thread lives, so the first to run each of these
// stays.
bool keeps_its_thread(const std::string& name) {
  static std::set<std::string> not_yet_run{"cudaLibrary", "cudaInit", "context",     "nvmlInit",
                                           "vulkanInit",  "fences",   "fenceCycles", "eglInit"};
  return not_yet_run.erase(name) > 0;
}

// Each probe gets a thread of its own: libuv's pool has four, and a driver call may never return.
Napi::Value run(const Napi::CallbackInfo& info) {
  const int id = info[0].As<Napi::Number>();
  const Job job = job_named(info[1].As<Napi::String>(), Options(info[2].As<Napi::Object>()));
  const bool stays = keeps_its_thread(info[1].As<Napi::String>());
  const auto done = Napi::Promise::Deferred::New(info.Env());
  const auto to_javascript =
      Napi::ThreadSafeFunction::New(info.Env(), info[3].As<Napi::Function>(), "probe", 0, 1);
  std::thread([=] {
    channel::begin_request(id);
    const Value outcome = outcome_of(job, [&](Value facts) {
      to_javascript.BlockingCall(
          [facts](Napi::Env env, Napi::Function on_partial) { on_partial({ToJavaScript{env}(facts)}); });
    });
    to_javascript.BlockingCall(
        [=](Napi::Env env, Napi::Function) { done.Resolve(ToJavaScript{env}(outcome)); });
    to_javascript.Release();
    while (stays) std::this_thread::sleep_for(std::chrono::hours(24));
  }).detach();
  return done.Promise();
}

void attach(const Napi::CallbackInfo& info) {
  system::die_with_parent(info[1].As<Napi::Number>());
  channel::open(info[0].As<Napi::Number>());
}

void send(const Napi::CallbackInfo& info) { channel::send(info[0].As<Napi::String>().Utf8Value()); }

void leave(const Napi::CallbackInfo&) { lifetime::leave(); }

Napi::Value try_lock(const Napi::CallbackInfo& info) {
  const bool locked = file_lock::try_lock(info[0].As<Napi::Number>(), info[1].As<Napi::Number>());
  return Napi::Boolean::New(info.Env(), locked);
}

void unlock(const Napi::CallbackInfo& info) {
  file_lock::unlock(info[0].As<Napi::Number>(), info[1].As<Napi::Number>());
}

Napi::Value is_locked(const Napi::CallbackInfo& info) {
  const auto number = [&](size_t index) { return info[index].As<Napi::Number>(); };
  return Napi::Boolean::New(info.Env(), file_lock::is_locked(number(0), number(1), number(2)));
}

Napi::Object exports_of(Napi::Env env, Napi::Object exports) {
  exports.Set("attach", Napi::Function::New(env, attach));
  exports.Set("send", Napi::Function::New(env, send));
  exports.Set("run", Napi::Function::New(env, run));
  exports.Set("exit", Napi::Function::New(env, leave));
  exports.Set("tryLock", Napi::Function::New(env, try_lock));
  exports.Set("unlock", Napi::Function::New(env, unlock));
  exports.Set("isLocked", Napi::Function::New(env, is_locked));
  add_job_exports(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu_doctor, exports_of)

}  // namespace gpu_doctor
