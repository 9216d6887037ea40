// A vendor library for the real libEGL. It lists the machine's GPUs, and draws with Mesa's software renderer.
#include <GL/gl.h>
#include <dlfcn.h>
#include <glvnd/libeglabi.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda/visibility.h"
#include "machine/faults.h"

#define MESA(name) reinterpret_cast<decltype(&name)>(mesa.getProcAddress(#name))

namespace sim::egl {
namespace {

__EGLapiImports mesa;
thread_local EGLint planted_error;
// Each device's handle is the address of its entry. Null stands for the software renderer.
auto& listed = *new std::vector<const Device*>;
// Mesa has one display for them all, so only one can be open at a time.
const Device* open_gpu;

const Device* gpu_of(EGLDeviceEXT device) { return *static_cast<const Device**>(device); }

bool enter(const char* call, const Device* gpu) {
  planted_error = guarded([&] { enter_call(call, {gpu}); });
  return !planted_error;
}

EGLint eglGetError() { return planted_error ? std::exchange(planted_error, 0) : MESA(eglGetError)(); }

EGLBoolean eglQueryDevicesEXT(EGLint room, EGLDeviceEXT* devices, EGLint* count) {
  if (!enter("eglQueryDevicesEXT", nullptr)) return false;
  *count = devices ? std::min<EGLint>(room, listed.size()) : listed.size();
  for (int i = 0; devices && i < *count; i++) devices[i] = &listed[i];
  return true;
}

const char* eglQueryDeviceStringEXT(EGLDeviceEXT device, EGLint) {
  if (!gpu_of(device)) return "EGL_MESA_device_software";
  return setting("egl")["uuids"].integer(1) ? "EGL_NV_device_cuda EGL_EXT_device_persistent_id"
                                            : "EGL_NV_device_cuda";
}

EGLBoolean eglQueryDeviceAttribEXT(EGLDeviceEXT device, EGLint attribute, EGLAttrib* value) {
  std::vector<const Device*> visible;
  guarded([&] { visible = cuda::visible_devices(); });
  const auto found = std::find(visible.begin(), visible.end(), gpu_of(device));
  if (attribute != EGL_CUDA_DEVICE_NV || found == visible.end()) return false;
  *value = found - visible.begin();
  return true;
}

EGLBoolean eglQueryDeviceBinaryEXT(EGLDeviceEXT device, EGLint name, EGLint room, void* value, EGLint* size) {
  if (!gpu_of(device) || name != EGL_DEVICE_UUID_EXT || room < 16) return false;
  std::memcpy(value, gpu_of(device)->uuid_bytes().data(), *size = 16);
  return true;
}

EGLDisplay get_display(EGLenum platform, void* device, const EGLAttrib*) {
  if (platform != EGL_PLATFORM_DEVICE_EXT) return EGL_NO_DISPLAY;
  open_gpu = gpu_of(device);
  return mesa.getPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
}

EGLBoolean eglInitialize(EGLDisplay display, EGLint* major, EGLint* minor) {
  return enter("eglInitialize", open_gpu) && MESA(eglInitialize)(display, major, minor);
}

const GLubyte* glGetString(GLenum name) {
  if (name != GL_RENDERER || !open_gpu || picture_fault("software-renderer", "egl", open_gpu))
    return MESA(glGetString)(name);
  return reinterpret_cast<const GLubyte*>(open_gpu->name.c_str());
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count) {
  if (!picture_fault("nothing-drawn", "egl", open_gpu)) MESA(glDrawArrays)(mode, first, count);
}

void glReadPixels(GLint x, GLint y, GLsizei width, GLsizei height, GLenum format, GLenum type, void* pixels) {
  enter("glReadPixels", open_gpu);
  MESA(glReadPixels)(x, y, width, height, format, type, pixels);
  if (picture_fault("wrong-pixel", "egl", open_gpu)) static_cast<u8*>(pixels)[0] ^= 1;
}

#define OFFER(function) \
  if (std::strcmp(name, #function) == 0) return reinterpret_cast<void*>(function)

// No other vendor is loaded beside this one, so a device's functions need no dispatch.
void* device_function(const char* name) {
  OFFER(eglQueryDeviceStringEXT);
  OFFER(eglQueryDeviceAttribEXT);
  OFFER(eglQueryDeviceBinaryEXT);
  return nullptr;
}

void* any_function(const char* name) {
  OFFER(eglQueryDevicesEXT);
  OFFER(eglInitialize);
  OFFER(eglGetError);
  OFFER(glGetString);
  OFFER(glDrawArrays);
  OFFER(glReadPixels);
  void* own = device_function(name);
  return own ? own : mesa.getProcAddress(name);
}

}  // namespace
}  // namespace sim::egl

extern "C" __attribute__((visibility("default"))) EGLBoolean __egl_Main(uint32_t version,
                                                                        const __EGLapiExports* exports,
                                                                        __EGLvendorInfo* vendor,
                                                                        __EGLapiImports* imports) {
  using namespace sim;
  void* library = dlopen("libEGL_mesa.so.0", RTLD_LAZY);
  const auto start = library ? reinterpret_cast<__PFNEGLMAINPROC>(dlsym(library, "__egl_Main")) : nullptr;
  if (!start || !start(version, exports, vendor, &egl::mesa)) return false;
  for (const Setting& entry : setting("egl")["order"].items())
    egl::listed.push_back(entry.text() == "software" ? nullptr : &devices()[entry.integer()]);
  *imports = egl::mesa;
  imports->getPlatformDisplay = egl::get_display;
  imports->getProcAddress = egl::any_function;
  imports->getDispatchAddress = egl::device_function;
  return true;
}
