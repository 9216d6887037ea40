import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { INSTALL_EGL, hasEgl } from '../simulator/egl.cjs';
import { describeWithNvidiaLibraries, nvidiaPath } from '../support/nvidia-libraries';
import { describeIf } from '../support/requires';
import { INSTALL_VULKAN, hasVulkan } from '../support/simulate';

const ROOT = path.join(__dirname, '../..');
const SIMULATOR = path.join(ROOT, 'test/simulator');

function compile(api, ...flags) {
  const includes = [ROOT, SIMULATOR, nvidiaPath('nvml-13'), nvidiaPath('include')].map(
    (folder) => `-I${folder}`,
  );
  const args = ['-std=c++17', '-fsyntax-only', '-w', ...includes, ...flags, `${__dirname}/${api}.cc`];
  const { status, stderr } = spawnSync('c++', args, { encoding: 'utf8' });
  return { status, stderr };
}

function simulatedCalls(api) {
  const sources = fs.readdirSync(`${SIMULATOR}/${api}`).filter((file) => file.endsWith('_calls.cc'));
  const text = sources.map((file) => fs.readFileSync(`${SIMULATOR}/${api}/${file}`, 'utf8')).join('');
  return [...text.matchAll(/^EXPORT.*?\b((?:cu|nvml)\w+)/gm)].map(([, name]) => name);
}

describeWithNvidiaLibraries("the addon's and the simulator's declarations", () => {
  test.each(['cuda', 'nvml'])('agree with %s.h', (api) => {
    const calls = simulatedCalls(api).map((name) => `X(${name})`);
    expect(calls.length).toBeGreaterThan(40);
    expect(compile(api, `-DSIMULATED_CALLS(X)=${calls.join(' ')}`)).toEqual({ status: 0, stderr: '' });
  });
});

describeIf(hasVulkan(), INSTALL_VULKAN)("the addon's declarations", () => {
  test.each(['vulkan', 'vulkan_drawing'])('in %s agree with vulkan_core.h', (file) => {
    expect(compile(file)).toEqual({ status: 0, stderr: '' });
  });
});

describeIf(hasEgl(), INSTALL_EGL)("the addon's declarations", () => {
  test("agree with Khronos's headers for EGL and OpenGL", () => {
    expect(compile('egl')).toEqual({ status: 0, stderr: '' });
  });
});
