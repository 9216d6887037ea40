import { spawnSync } from 'node:child_process';

const PRINT_PEAK =
  'data:text/javascript,import { writeSync } from "node:fs"; process.on("exit", () => writeSync(2, process.resourceUsage().maxRSS + "\\n"))';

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
