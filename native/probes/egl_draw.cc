#include "../driver/egl.h"
#include "../driver/identity.h"
#include "picture.h"
#include "probes.h"

namespace gpu_doctor::probes {
namespace {

using namespace egl;

// native/shaders holds the same two for Vulkan.
constexpr const char* kVertexSource = R"(#version 330 core
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); })";

constexpr const char* kFragmentSource = R"(#version 330 core
uniform uint seed, side;
layout(location = 0) out uvec4 pixel;
void main() {
  uint first = (uint(gl_FragCoord.y) * side + uint(gl_FragCoord.x)) * 16u + seed;
  first = (first ^ (first >> 16)) * 0x85EBCA6Bu;
  first = (first ^ (first >> 13)) * 0xC2B2AE35u;
  first ^= first >> 16;
  pixel = uvec4(first, first * 0x9E3779B1u + seed, (first << 11 | first >> 21) * 0x85EBCA6Bu,
                (first << 22 | first >> 10) * 0xC2B2AE35u);
})";

Record describe(size_t index, Device device) {
  const char* listed = eglQueryDeviceStringEXT.attempt(device, kExtensions);
  const std::string extensions = ' ' + std::string(listed ? listed : "") + ' ';
  const auto has = [&](const std::string& name) {
    return extensions.find(' ' + name + ' ') != std::string::npos;
  };
  const bool is_nvidia = has("EGL_NV_device_cuda");
  // A refusal need not leave an error, so only the return value tells. A GPU that CUDA cannot see is refused.
  intptr_t ordinal = -1;
  const bool has_ordinal =
      is_nvidia && eglQueryDeviceAttribEXT.attempt(device, kCudaDevice, &ordinal) && ordinal >= 0;
  uint8_t uuid[16] = {};
  int size = 0;
  const bool has_uuid = is_nvidia && has("EGL_EXT_device_persistent_id") &&
                        eglQueryDeviceBinaryEXT.attempt(device, kDeviceUuid, sizeof uuid, uuid, &size) &&
                        size == sizeof uuid;
  return {{"index", index},
          {"isNvidia", is_nvidia},
          {"isSoftware", has("EGL_MESA_device_software")},
          {"cudaOrdinal", has_ordinal ? Value(ordinal) : Value()},
          {"uuid", has_uuid ? format_uuid("GPU", uuid) : Value()}};
}

Owned<Display> open_display(Device device) {
  const Display display = eglGetPlatformDisplayEXT(kPlatformDevice, device, nullptr);
  int major = 0, minor = 0;
  eglInitialize(display, &major, &minor);
  return {display, [](Display owned) { eglTerminate.attempt(owned); }};
}

// Current on this thread, with no surface. Every OpenGL object goes with it.
Owned<Context> enter_context(Display display) {
  const int needs[] = {kSurfaceType, kPbufferBit, kRenderableType, kOpenGlBit, kNone};
  Config config = nullptr;
  int count = 0;
  eglChooseConfig(display, needs, &config, 1, &count);
  if (count == 0)
    throw DriverError{"egl", "eglChooseConfig", std::nullopt, "refused", "no configuration has OpenGL"};
  eglBindAPI(kOpenGlApi);
  const int version[] = {kMajorVersion, 3, kMinorVersion, 3, kNone};
  Owned<Context> context(eglCreateContext(display, config, nullptr, version), [display](Context owned) {
    eglMakeCurrent.attempt(display, nullptr, nullptr, nullptr);
    eglDestroyContext.attempt(display, owned);
  });
  eglMakeCurrent(display, nullptr, nullptr, context.get());
  return context;
}

unsigned link_program() {
  const unsigned program = glCreateProgram();
  for (const auto& [stage, source] :
       {std::pair{kVertexShader, kVertexSource}, {kFragmentShader, kFragmentSource}}) {
    const unsigned shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  int linked = 0;
  glGetProgramiv(program, kLinkStatus, &linked);
  if (linked) return program;
  char log[1024] = "";
  glGetProgramInfoLog(program, sizeof log, nullptr, log);
  throw DriverError{"egl", "glLinkProgram", std::nullopt, "cannot link", log};
}

void bind_new_target() {
  unsigned framebuffer = 0, renderbuffer = 0;
  glGenRenderbuffers(1, &renderbuffer);
  glBindRenderbuffer(kRenderbuffer, renderbuffer);
  glRenderbufferStorage(kRenderbuffer, kRgba32Unsigned, kPictureSide, kPictureSide);
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(kFramebuffer, framebuffer);
  glFramebufferRenderbuffer(kFramebuffer, kColorAttachment, kRenderbuffer, renderbuffer);
  glViewport(0, 0, kPictureSide, kPictureSide);
  glClearBufferuiv(kColor, 0, kBackground.words);
}

}  // namespace

Value egl_init() {
  List described;
  for (const Device device : devices()) described.push_back(describe(described.size(), device));
  return Record{{"devices", described}};
}

Value egl_draw(uint32_t index, uint32_t seed) {
  const Owned<Display> display = open_display(devices().at(index));
  const Owned<Context> context = enter_context(display.get());
  const auto* renderer = reinterpret_cast<const char*>(glGetString(kRenderer));
  bind_new_target();
  const unsigned program = link_program();
  glUseProgram(program);
  glUniform1ui(glGetUniformLocation(program, "seed"), seed);
  glUniform1ui(glGetUniformLocation(program, "side"), kPictureSide);
  unsigned vertices = 0;
  glGenVertexArrays(1, &vertices);
  glBindVertexArray(vertices);
  glDrawArrays(kTriangles, 0, 3);

  std::vector<Cell> pixels(kPicturePixels, kBackground);
  glReadPixels(0, 0, kPictureSide, kPictureSide, kRgbaInteger, kUnsignedInt, pixels.data());
  Record facts = compare_picture(pixels, seed);
  facts.push_back({"renderer", renderer ? renderer : ""});
  return facts;
}

}  // namespace gpu_doctor::probes
