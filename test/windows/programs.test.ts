// node-llama-cpp's real package for Windows, which needs cuBLAS and the Visual C++ runtime from elsewhere.
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nodeLlamaCppPath, samplePath } from '../support/binaries';
import { wordsOf } from '../support/report';
import { CLI, DRIVE, reportOn, runNode, SYSTEM32 } from './wine.cjs';

const PROJECT = join(DRIVE, 'Users/Ada Lovelace/chat app');
const TOOLKIT = join(DRIVE, 'Program Files/NVIDIA GPU Computing Toolkit');
const TOOLKIT_FOLDER = 'C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v13.0\\bin\\x64';
const RTX_4090 = { extends: 'tiny', driver: { version: '595.45' }, everyGpu: { capability: '8.9' } };

const check = async (flags = [], env = {}) =>
  (await reportOn(RTX_4090, ['--program', '.', ...flags], { cwd: PROJECT, env })).report;

beforeAll(() => {
  const add = (name, from) => cpSync(from, join(PROJECT, 'node_modules', name), { recursive: true });
  add('node-llama-cpp', nodeLlamaCppPath('node-llama-cpp'));
  add('@node-llama-cpp/win-x64-cuda', samplePath('npm', '@node-llama-cpp/win-x64-cuda'));
  writeFileSync(join(PROJECT, 'package.json'), JSON.stringify({ dependencies: { 'node-llama-cpp': '3' } }));
});
afterEach(() => rmSync(TOOLKIT, { recursive: true, force: true }));
afterAll(() => rmSync(join(PROJECT, '..'), { recursive: true }));

/** Only a library's name and imports are read, so any DLL can stand in for cuBLAS. */
function installToolkit() {
  mkdirSync(join(TOOLKIT, 'CUDA/v13.0/bin/x64'), { recursive: true });
  cpSync(join(SYSTEM32, 'nvml.dll'), join(TOOLKIT, 'CUDA/v13.0/bin/x64/cublas64_13.dll'));
}

test('the missing DLL is named', async () => {
  const { verdict, findings } = await check();
  expect(verdict).toBe('not-ready');
  expect(wordsOf(findings[0])).toMatch(/cublas64_13\.dll[^]*Install the CUDA 13 libraries/);
  expect(wordsOf(findings[0])).not.toMatch(/sudo|LD_LIBRARY_PATH/);
});

test('a DLL that is installed but not on PATH is found, and the fix is PowerShell', async () => {
  installToolkit();
  expect(wordsOf((await check()).findings[0])).toContain(`$env:PATH += ';${TOOLKIT_FOLDER}'`);
});

test('with that folder on PATH nothing is missing', async () => {
  installToolkit();
  const report = await check([], { WINEPATH: TOOLKIT_FOLDER });
  expect([report.verdict, report.findings.filter(({ severity }) => severity !== 'info')]).toEqual([
    'ready',
    [],
  ]);
});

test("a redacted report does not name the user's folder", async () => {
  expect(JSON.stringify((await check()).findings)).toContain('Lovelace');
  const { stdout } = await runNode(RTX_4090, [CLI, '--program', '.', '--format', 'markdown'], {
    cwd: PROJECT,
  });
  expect(stdout).toContain('cublas64');
  expect(stdout).not.toMatch(/Ada|Lovelace/);
});
