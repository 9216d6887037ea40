// Runs a few lines of PTX in the interpreter.
import { contextOn } from './client';

export const threads = [...Array(256).keys()];

/** A kernel whose `body` turns %r0, the thread's number, into %r1. %rd0 is the thread's output word. */
export const kernel = (body, header = '.version 7.0\n.target sm_80') => `${header}
.address_size 64
.visible .entry test(.param .u64 output) {
  .reg .pred %p<4>; .reg .b32 %r<16>; .reg .b64 %rd<4>; .reg .f32 %f<4>; .reg .f64 %fd<4>; .reg .b16 %rs<2>;
  .shared .align 16 .b8 words[1024];
  mov.u32 %r0, %tid.x;
  ld.param.u64 %rd0, [output];
  mad.wide.u32 %rd0, %r0, 4, %rd0;
  ${body}
  st.global.u32 [%rd0], %r1;
  ret;
}`;

/** Each thread's %r1. The output words begin as `input`. Blocks write over each other. */
export async function results(body, input = new Uint32Array(256), faults = [], blocks = 1) {
  const client = await contextOn({ extends: 'tiny', faults });
  const output = await client.upload(input);
  expect(await client.run(kernel(body), 'test', blocks, output)).toBe(0);
  return [...(await client.download(output, new Uint32Array(256)))];
}
