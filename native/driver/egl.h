// EGL's device platform, and the part of OpenGL 3.3 that draws the picture. Declared by hand, so that a build
// needs no headers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "library.h"

namespace gpu_doctor::egl {

using Boolean = unsigned;
using Device = void*;
using Display = void*;
using Config = void*;
using Context = void*;

// clang-format off
#define GPU_DOCTOR_EGL_CONSTANTS(X) \
  X(kNone, 0x3038, EGL_NONE) \
  X(kExtensions, 0x3055, EGL_EXTENSIONS) \
  X(kCudaDevice, 0x323A, EGL_CUDA_DEVICE_NV) \
  X(kDeviceUuid, 0x335C, EGL_DEVICE_UUID_EXT) \
  X(kPlatformDevice, 0x313F, EGL_PLATFORM_DEVICE_EXT) \
  X(kSurfaceType, 0x3033, EGL_SURFACE_TYPE) \
  X(kPbufferBit, 1, EGL_PBUFFER_BIT) \
  X(kRenderableType, 0x3040, EGL_RENDERABLE_TYPE) \
  X(kOpenGlBit, 8, EGL_OPENGL_BIT) \
  X(kOpenGlApi, 0x30A2, EGL_OPENGL_API) \
  X(kMajorVersion, 0x3098, EGL_CONTEXT_MAJOR_VERSION) \
  X(kMinorVersion, 0x30FB, EGL_CONTEXT_MINOR_VERSION) \
  X(kRenderer, 0x1F01, GL_RENDERER) \
  X(kFramebuffer, 0x8D40, GL_FRAMEBUFFER) \
  X(kRenderbuffer, 0x8D41, GL_RENDERBUFFER) \
  X(kColorAttachment, 0x8CE0, GL_COLOR_ATTACHMENT0) \
  X(kColor, 0x1800, GL_COLOR) \
  X(kRgba32Unsigned, 0x8D70, GL_RGBA32UI) \
  X(kRgbaInteger, 0x8D99, GL_RGBA_INTEGER) \
  X(kUnsignedInt, 0x1405, GL_UNSIGNED_INT) \
  X(kVertexShader, 0x8B31, GL_VERTEX_SHADER) \
  X(kFragmentShader, 0x8B30, GL_FRAGMENT_SHADER) \
  X(kLinkStatus, 0x8B82, GL_LINK_STATUS) \
  X(kTriangles, 4, GL_TRIANGLES)

// Each of these fails by returning zero.
#define GPU_DOCTOR_EGL_FUNCTIONS(X) \
  X(eglQueryDevicesEXT, Boolean(int, Device*, int*)) \
  X(eglQueryDeviceStringEXT, const char*(Device, int)) \
  X(eglQueryDeviceAttribEXT, Boolean(Device, int, intptr_t*)) \
  X(eglQueryDeviceBinaryEXT, Boolean(Device, int, int, void*, int*)) \
  X(eglGetPlatformDisplayEXT, Display(unsigned, void*, const int*)) \
  X(eglInitialize, Boolean(Display, int*, int*)) \
  X(eglTerminate, Boolean(Display)) \
  X(eglBindAPI, Boolean(unsigned)) \
  X(eglChooseConfig, Boolean(Display, const int*, Config*, int, int*)) \
  X(eglCreateContext, Context(Display, Config, Context, const int*)) \
  X(eglDestroyContext, Boolean(Display, Context)) \
  X(eglMakeCurrent, Boolean(Display, void*, void*, Context))

// Each of these fails by leaving an error for glGetError.
#define GPU_DOCTOR_GL_FUNCTIONS(X) \
  X(glGetString, const unsigned char*(unsigned)) \
  X(glGenFramebuffers, void(int, unsigned*)) \
  X(glBindFramebuffer, void(unsigned, unsigned)) \
  X(glGenRenderbuffers, void(int, unsigned*)) \
  X(glBindRenderbuffer, void(unsigned, unsigned)) \
  X(glRenderbufferStorage, void(unsigned, unsigned, int, int)) \
  X(glFramebufferRenderbuffer, void(unsigned, unsigned, unsigned, unsigned)) \
  X(glGenVertexArrays, void(int, unsigned*)) \
  X(glBindVertexArray, void(unsigned)) \
  X(glCreateShader, unsigned(unsigned)) \
  X(glShaderSource, void(unsigned, int, const char* const*, const int*)) \
  X(glCompileShader, void(unsigned)) \
  X(glCreateProgram, unsigned()) \
  X(glAttachShader, void(unsigned, unsigned)) \
  X(glLinkProgram, void(unsigned)) \
  X(glGetProgramiv, void(unsigned, unsigned, int*)) \
  X(glGetProgramInfoLog, void(unsigned, int, int*, char*)) \
  X(glUseProgram, void(unsigned)) \
  X(glGetUniformLocation, int(unsigned, const char*)) \
  X(glUniform1ui, void(int, unsigned)) \
  X(glViewport, void(int, int, int, int)) \
  X(glClearBufferuiv, void(unsigned, int, const unsigned*)) \
  X(glDrawArrays, void(unsigned, int, int)) \
  X(glReadPixels, void(int, int, int, int, unsigned, unsigned, void*))
// clang-format on

#define GPU_DOCTOR_EGL_CONSTANT(name, value, theirs) constexpr int name = value;
GPU_DOCTOR_EGL_CONSTANTS(GPU_DOCTOR_EGL_CONSTANT)

// Throws if the library has no such function.
void* address_of(const char* name);
[[noreturn]] void throw_egl_error(const char* call);
void throw_if_gl_error(const char* call);

enum class Family { kEgl, kGl };

template <Family kFamily, typename Signature>
struct Call;

template <Family kFamily, typename Result, typename... Arguments>
struct Call<kFamily, Result(Arguments...)> {
  const char* name;

  // For a caller that expects a refusal, or may not throw one.
  Result attempt(Arguments... arguments) const {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(address_of(name));
    channel::announce(name);
    return function(arguments...);
  }

  Result operator()(Arguments... arguments) const {
    if constexpr (std::is_void_v<Result>) {
      attempt(arguments...);
      throw_if_gl_error(name);
    } else {
      const Result result = attempt(arguments...);
      if (kFamily == Family::kGl) throw_if_gl_error(name);
      if (kFamily == Family::kEgl && !result) throw_egl_error(name);
      return result;
    }
  }
};

#define GPU_DOCTOR_EGL_CALL(name, ...) constexpr Call<Family::kEgl, __VA_ARGS__> name{#name};
#define GPU_DOCTOR_GL_CALL(name, ...) constexpr Call<Family::kGl, __VA_ARGS__> name{#name};
GPU_DOCTOR_EGL_FUNCTIONS(GPU_DOCTOR_EGL_CALL)
GPU_DOCTOR_GL_FUNCTIONS(GPU_DOCTOR_GL_CALL)

// In EGL's order, which is the one that MUJOCO_EGL_DEVICE_ID counts in.
const std::vector<Device>& devices();

}  // namespace gpu_doctor::egl
