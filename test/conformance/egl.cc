// Compiles only if the addon agrees with Khronos's headers for EGL and OpenGL.
#define EGL_EGLEXT_PROTOTYPES
#define GL_GLEXT_PROTOTYPES
#include "native/driver/egl.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include "same_abi.h"

#define SAME_CONSTANT(name, value, theirs) SAME_VALUE(value, theirs);

namespace gpu_doctor::egl {
GPU_DOCTOR_EGL_CONSTANTS(SAME_CONSTANT)
GPU_DOCTOR_EGL_FUNCTIONS(SAME_PROTOTYPE)
GPU_DOCTOR_GL_FUNCTIONS(SAME_PROTOTYPE)
}  // namespace gpu_doctor::egl
