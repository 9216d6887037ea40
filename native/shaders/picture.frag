#version 450
// Each pixel is one cell of the random pattern in kernels/patterns.h, so the memory test's kernel can check the picture.
layout(push_constant) uniform Picture { uint seed, side; };
layout(location = 0) out uvec4 pixel;

void main() {
  uint first = (uint(gl_FragCoord.y) * side + uint(gl_FragCoord.x)) * 16u + seed;
  first = (first ^ (first >> 16)) * 0x85EBCA6Bu;
  first = (first ^ (first >> 13)) * 0xC2B2AE35u;
  first ^= first >> 16;
  pixel = uvec4(first, first * 0x9E3779B1u + seed, (first << 11 | first >> 21) * 0x85EBCA6Bu,
                (first << 22 | first >> 10) * 0xC2B2AE35u);
}
