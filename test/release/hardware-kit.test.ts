import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { judge } from '../../lib/judge/report';
import { peakMB } from '../hardware/peak-memory';
import { Skip } from '../hardware/tools';
import { succeed } from '../support/commands';
import { scratchFolder } from '../support/scratch';
import { loadMachine, onMachine } from '../support/simulate';

const folder = scratchFolder();
const archive = join(folder, 'kit.tar.gz');
const kitFolder = join(folder, 'gpu-doctor-hardware-kit');
const [gpu] = loadMachine('tiny').gpus;
const read = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

beforeAll(async () => {
  await succeed(['npm', 'run', '-s', 'hardware-kit', archive]);
  await succeed(['tar', '-xzf', archive, '-C', folder]);
});

/** Runs the kit with only the shell's tools and these programs on the PATH, and so with no Node. */
async function runKit(machine, programs = {}) {
  const bin = scratchFolder({
    dirname: { link: '/usr/bin/dirname' },
    readlink: { link: '/usr/bin/readlink' },
    ...programs,
  });
  const out = join(bin, 'results');
  const kit = join(kitFolder, 'run.sh');
  const { status } = await onMachine(machine, ['env', `PATH=${bin}`, kit, out, '--duration', '1']);
  const results = Object.fromEntries(read(out, 'results.json').results.map((each) => [each.name, each]));
  const failed = Object.keys(results).filter((name) => results[name].status === 'FAIL');
  return { status, out, results, failed, bin };
}

const textCapture = (uuid, serial, command) => `GPU 00000000:3B:00.0
    Product Name                          : Simulated GPU
    Serial Number                         : ${serial}
    GPU UUID                              : ${uuid}
    GPU PDI                               : 0x${serial}
    Chassis Serial Number                 : N/A
    Processes
            Name                          : ${command}`;

const xmlCapture = (uuid, serial, command) => `<gpu id="00000000:3B:00.0">
  <serial>${serial}</serial><uuid>${uuid}</uuid><gpu_fabric_guid>0x${serial}</gpu_fabric_guid>
  <clusterUuid>00000000-0000-0000-0000-000000000000</clusterUuid><process_name>${command}</process_name>
</gpu>`;

/** The stand-in for Python holds no package that could compute, which this case must notice. */
const NEEDS_REAL_TORCH = "the host's packages, tried for real";

/** Stand-ins that answer as nvidia-smi and a Python with torch would. */
function witnesses({ devices: [device], host }, changes = {}) {
  const { name, vbios, capability, memoryBytes, id, pciBusId } = { ...device, ...changes };
  const row = [0, id, name, `0000${pciBusId.toUpperCase()}`, vbios, host.driverVersion].join(', ');
  const devices = JSON.stringify([{ name, capability, memoryBytes, uuid: id.slice(4) }]);
  const copies = JSON.stringify({ memoryGBps: 1e6, hostToDeviceGBps: 1e6, deviceToHostGBps: 1e6 });
  return {
    'nvidia-smi': `#!/bin/sh
      case $* in
        '-q -x') echo '${xmlCapture(id, '1652222014738', '/home/alice/bin/train --key=secret')}' ;;
        -q) echo '${textCapture(id, '1652222014738', '/home/alice/bin/train --key=secret')}' ;;
        *power*) echo 100 ;;
        *) echo '${row}' ;;
      esac\n`,
    python3: `#!/bin/sh
      echo "cache=$CUDA_CACHE_DISABLE path=$LD_LIBRARY_PATH $*" >>"$0.log"
      case $2 in devices) echo '${devices}' ;; copies) echo '${copies}' ;; load) echo {} ;; esac\n`,
  };
}

async function tinyReport() {
  const { stdout } = await onMachine('tiny', ['gpu-doctor', '--json', '--python', 'none']);
  return JSON.parse(stdout);
}

test('the archive is under 50 MB, and holds the Vulkan loader where there is one', () => {
  expect(statSync(archive).size).toBeLessThan(50e6);
  expect(existsSync(join(kitFolder, 'vulkan/libvulkan.so.1'))).toBe(
    existsSync('/usr/lib/x86_64-linux-gnu/libvulkan.so.1'),
  );
});

test('on a healthy host it passes, skips what it cannot ask, and saves reports that are safe to share', async () => {
  const { status, out, results, failed } = await runKit('tiny');
  expect([status, failed]).toEqual([0, []]);
  expect(results['the deep level'].status).toBe('pass');
  expect(results['devices as torch sees them'].status).toBe('skip');
  expect(results['quick is at most 250 ms over a bare C program'].note).toMatch(/^-?\d+ ms over/);

  const names = readdirSync(join(out, 'reports'));
  expect(names).toEqual(expect.arrayContaining(['passive.json', 'quick.json', 'standard.json', 'deep.json']));
  for (const name of names) {
    const report = read(out, 'reports', name);
    expect(JSON.stringify(report)).not.toContain(gpu.uuid);
    expect(report.host.name).not.toBe(hostname());
    const { verdict, checks } = judge(report.options, report.facts, report.durationMs);
    expect({ verdict, checks }).toEqual({ verdict: report.verdict, checks: report.checks });
  }
});

describe('beside nvidia-smi and torch', () => {
  let kit, pythonRuns;
  beforeAll(async () => {
    kit = await runKit('tiny', witnesses(await tinyReport()));
    pythonRuns = readFileSync(join(kit.bin, 'python3.log'), 'utf8').trim().split('\n');
  });

  test('it agrees with them, and reports a missed target without failing', () => {
    expect(kit.failed).toEqual([NEEDS_REAL_TORCH]);
    expect(kit.results).toMatchObject({
      'devices as nvidia-smi sees them': { status: 'pass' },
      'devices as torch sees them': { status: 'pass' },
      "bandwidths are within 5% of torch's": { status: 'missed' },
      "deep's power beside a torch matrix product's": { note: expect.stringContaining('against 100') },
    });
  });

  test("it saves redacted captures, whose GPUs have the reports' UUIDs", () => {
    const [{ id }] = read(kit.out, 'reports/passive.json').devices;
    const saved = (name) => readFileSync(join(kit.out, name), 'utf8').trimEnd();
    expect(id).not.toBe(gpu.uuid);
    expect(saved('nvidia-smi-q.txt')).toBe(textCapture(id, '0000000000000', 'train'));
    expect(saved('nvidia-smi-q.xml')).toBe(xmlCapture(id, '0000000000000', 'train'));
  });

  test('it races with the JIT cache and without, and turns the cache off for nothing else', () => {
    const cachesOf = (word) =>
      pythonRuns.filter((line) => line.includes(word)).map((line) => line.split(' ')[0]);
    expect(cachesOf('torch.tensor')).toEqual([...Array(5).fill('cache='), ...Array(5).fill('cache=1')]);
    expect(cachesOf(' copies ')).toEqual(['cache=']);
  });

  test('it asks torch for copies of our sizes, from the CPUs near the GPU', () => {
    const { facts, devices } = read(kit.out, 'reports/standard.json');
    const { deviceCopy, hostCopy } = facts.cuda.attempts.at(-1).measured[devices[0].id];
    const sizes = `${deviceCopy.value.bytes} ${hostCopy.value.toDevice.bytes}`;
    expect(pythonRuns).toContainEqual(
      expect.stringContaining(` copies ${sizes} /sys/bus/pci/devices/${devices[0].pciBusId}/local_cpulist`),
    );
  });

  test("it leaves the host's Vulkan loader in charge", () => {
    expect(kit.results['a Vulkan loader'].note).toBe("using the host's");
    expect(pythonRuns.join()).not.toContain(join(kitFolder, 'vulkan'));
  });
});

test("torch's buffer has the size given, and is pinned from the CPUs listed", async () => {
  const [lastCpu] = /\d+$/.exec(/^Cpus_allowed_list:.*/m.exec(readFileSync('/proc/self/status', 'utf8'))[0]);
  const modules = scratchFolder({
    local_cpulist: `${lastCpu},4000-4001\n`,
    'torch.py': `import os, sys
uint8 = None
def zeros(size, dtype, device=None, pin_memory=False):
    if pin_memory:
        print(size, *os.sched_getaffinity(0))
        sys.exit()
`,
  });
  const command = ['python3', join(kitFolder, 'torch_reference.py'), 'copies', '8192', '4096'];
  const env = { ...process.env, PYTHONPATH: modules };
  expect(await succeed([...command, join(modules, 'local_cpulist')], { env })).toBe(`4096 ${lastCpu}\n`);
});

test('a peak that the kernel does not report is not 0 MB', () => {
  const [running, exited] = ['VmHWM:\t   50000 kB\n', 'State:\tZ (zombie)\n'];
  expect(peakMB([running, exited])).toBe(51);
  expect(() => peakMB([exited])).toThrow(Skip);
});

describe('on a host with no Vulkan loader', () => {
  const machine = {
    extends: 'tiny',
    host: { files: { '/*/libvulkan.so.1': false, '/*/libvulkan.so': false } },
  };
  const loader = join(kitFolder, 'vulkan/libvulkan.so.1');

  /** Runs the kit until it has printed its first outcome, and gives that line. */
  async function firstOutcome() {
    const script = '"$0" "$SIMULATED_MACHINE_DIR/results" | head -n 1';
    return (await onMachine(machine, ['sh', '-c', script, join(kitFolder, 'run.sh')])).stdout;
  }

  test('it uses its own', async () => {
    expect(await firstOutcome()).toMatch(/^pass +a Vulkan loader: using the kit's/);
  });

  test('it says why when its own does not load, as on an older glibc', async () => {
    const original = readFileSync(loader);
    writeFileSync(loader, original.toString('latin1').replaceAll('GLIBC_2.34', 'GLIBC_9.99'), 'latin1');
    const outcome = await firstOutcome().finally(() => writeFileSync(loader, original));
    expect(outcome).toMatch(/^skip +a Vulkan loader: .*GLIBC_9\.99' not found/);
  });
});

test('it fails on a warning from a check that only the standard and deep levels run', async () => {
  const faults = [{ kind: 'leak', call: 'cuEventCreate', descriptors: 1 }];
  const { status, failed, results, out } = await runKit({ extends: 'tiny', faults });
  expect(read(out, 'reports/standard.json').verdict).toBe('ready');
  expect([status, failed]).toEqual([1, ['the standard level', 'the deep level']]);
  expect(results['the standard level'].note).toMatch(/^warning resource-leak: /);
});

test('it fails when they see another GPU', async () => {
  expect(await runKit('tiny', witnesses(await tinyReport(), { name: 'Another card' }))).toMatchObject({
    status: 1,
    failed: [NEEDS_REAL_TORCH, 'devices as nvidia-smi sees them', 'devices as torch sees them'],
  });
});

test('it fails on a faulty GPU, and keeps the report', async () => {
  const faults = [{ kind: 'copy-flip', gpu: 0, direction: 'DtoH' }];
  const { status, failed, out } = await runKit({ extends: 'tiny', faults });
  expect([status, failed]).toEqual([1, expect.arrayContaining(['the quick level'])]);
  expect(read(out, 'reports/quick.json').findings[0].code).toBe('memory-corruption');
});
