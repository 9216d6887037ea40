#include "egl.h"

#include <iterator>

namespace gpu_doctor::egl {
namespace {

const Library& library() {
  static const Library loaded(library_names::kEgl);
  return loaded;
}

template <size_t kCount>
std::string name_of(int code, int first, const char* const (&names)[kCount]) {
  const size_t index = code - first;
  return index < kCount ? names[index] : "an error that has no name";
}

}  // namespace

void* address_of(const char* name) {
  static const auto look_up = reinterpret_cast<void* (*)(const char*)>(library().symbol("eglGetProcAddress"));
  if (void* address = look_up ? look_up(name) : nullptr) return address;
  throw DriverError{"egl", name, std::nullopt, "missing function", "no EGL driver has this function"};
}

void throw_egl_error(const char* call) {
  static constexpr const char* kNames[] = {
      "EGL_SUCCESS",       "EGL_NOT_INITIALIZED", "EGL_BAD_ACCESS",        "EGL_BAD_ALLOC",
      "EGL_BAD_ATTRIBUTE", "EGL_BAD_CONFIG",      "EGL_BAD_CONTEXT",       "EGL_BAD_CURRENT_SURFACE",
      "EGL_BAD_DISPLAY",   "EGL_BAD_MATCH",       "EGL_BAD_NATIVE_PIXMAP", "EGL_BAD_NATIVE_WINDOW",
      "EGL_BAD_PARAMETER", "EGL_BAD_SURFACE",     "EGL_CONTEXT_LOST"};
  constexpr int kSuccess = 0x3000;
  // Not through eglGetProcAddress, which clears the error as every call does.
  const int code = reinterpret_cast<int (*)()>(library().symbol("eglGetError"))();
  if (code == kSuccess) throw DriverError{"egl", call, std::nullopt, "refused", "the driver gave no reason"};
  throw DriverError{"egl", call, code, name_of(code, kSuccess, kNames), ""};
}

void throw_if_gl_error(const char* call) {
  static constexpr const char* kNames[] = {"GL_INVALID_ENUM",
                                           "GL_INVALID_VALUE",
                                           "GL_INVALID_OPERATION",
                                           "GL_STACK_OVERFLOW",
                                           "GL_STACK_UNDERFLOW",
                                           "GL_OUT_OF_MEMORY",
                                           "GL_INVALID_FRAMEBUFFER_OPERATION",
                                           "GL_CONTEXT_LOST"};
  if (const int code = reinterpret_cast<unsigned (*)()>(address_of("glGetError"))())
    throw DriverError{"egl", call, code, name_of(code, 0x500, kNames), ""};
}

const std::vector<Device>& devices() {
  static const auto listed = [] {
    int count = 0;
    eglQueryDevicesEXT(0, nullptr, &count);
    std::vector<Device> all(count);
    if (count > 0) eglQueryDevicesEXT(count, all.data(), &count);
    all.resize(count);
    return all;
  }();
  return listed;
}

}  // namespace gpu_doctor::egl
