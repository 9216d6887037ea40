import { spawnSync } from 'node:child_process';

<<<<<<< HEAD
export const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
=======
const PRINT_PEAK =
  'data:text/javascript,import { writeSync } from "node:fs"; process.on("exit", () => writeSync(2, process.resourceUsage().maxRSS + "\\n"))';
>>>>>>> adc3dfd (Read small logs through one buffer, and time many jobs)

/** Runs Node for a benchmark, and gives its time and peak memory. Anything else on its stderr is an error. */
export function timeNode(args, cwd) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', PRINT_PEAK, ...args], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
  });
  const ms = performance.now() - started;
  if (!/^\d+\n$/.test(stderr)) throw new Error(`Unexpected output:\n${stdout}${stderr}`);
  return { ms, peakMB: (Number(stderr) * 1024) / 1e6, status, stdout };
}
