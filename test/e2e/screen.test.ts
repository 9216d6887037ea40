// The whole text that a person sees.
import { describeOnMadeUpHosts } from '../support/made-up-hosts';
import { doctor } from '../support/simulate';

async function screenOf(machine, ...args) {
  const { stdout } = await doctor(machine, ...args);
  return stdout.replace(/^gpu-doctor \S+/, 'gpu-doctor VERSION').replace(/ level, .*/, ' level, TIME');
}

test.each([['passive'], ['quick'], ['standard'], ['deep', '--duration', '1']])(
  'a healthy GPU takes at most 14 lines of 80 columns at the %s level, with no id of a check',
  async (...level) => {
    const screen = await screenOf('tiny', '--level', ...level);
    const lines = screen.trimEnd().split('\n');
    expect(lines.length).toBeLessThanOrEqual(14);
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
    expect(lines.at(-1)).toMatch(/^READY {2}/);
    expect(screen).not.toMatch(/\b(init|lost-gpus|occupancy|ecc|xids|gather|sms|host-link)\b/);
  },
);

describeOnMadeUpHosts('the screen of', () => {
  test('a healthy GPU with many packages keeps to 14 lines', async () => {
    const names =
      'torchaudio xformers flash-attn vllm tensorflow ctranslate2 jaxlib jax-cuda12-plugin cupy-cuda12x';
    const packages = {
      ...Object.fromEntries(names.split(' ').map((name) => [name, '2.5.1'])),
      torchvision: '0.20.1',
    };
    const python = { torch: { version: '2.5.1+cu121', cuda: '12.1' }, packages };
    const screen = await screenOf({ extends: 'tiny', host: { python } }, '--try-programs');
    expect(screen.trimEnd().split('\n').length).toBeLessThanOrEqual(14);
    expect(screen).toMatch(/✓ Programs +torch \(tried\)\n/);
  });

  test('a desktop', async () => {
    expect(await screenOf('desktop-geforce')).toBe(`gpu-doctor VERSION on gpu-node-07: quick level, TIME
✓ Driver      version 535.183.01, for CUDA up to 12.2
✓ cuda:0      Simulated GeForce RTX 4090  usable  23.2/23.6 GiB free  41 C  22 W
✓ Health      no fault in what was read
- Programs    none that uses a GPU was found; --program names one
? Not read    the kernel log

READY  1 GPU passed the quick level
`);
  });

  test('eight GPUs, of which one is left alone', async () => {
    expect(
      await screenOf({ extends: 'server-8gpu', host: {} }, '--device', '0,1,2,3,4,5,6', '--min-cuda', '12.4'),
    ).toBe(`gpu-doctor VERSION on gpu-node-07: quick level, TIME
✓ Driver      version 570.133.20, for CUDA up to 12.8
✓ cuda:0      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:1      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:2      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:3      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:4      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:5      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
✓ cuda:6      Simulated H100 80GB HBM3  usable    79.2/79.2 GiB free  33 C  71 W
- cuda:7      Simulated H100 80GB HBM3  untested  79.2/79.2 GiB free  33 C  71 W
✓ Health      no reading shows a fault
- Programs    none that uses a GPU was found; --program names one
✓ Needs       met: --min-cuda

READY  7 GPUs passed the quick level
`);
  });

  test('a MIG instance', async () => {
    expect(await screenOf('mig-slice', '--python', 'none', '--program', 'none'))
      .toBe(`gpu-doctor VERSION on pool-a-3: quick level, TIME
✓ Driver      version 570.133.20, for CUDA up to 12.8
✓ cuda:0      Simulated H100 80GB HBM3 MIG  usable  9.8/9.8 GiB free  33 C  71 W
✓ Health      no fault in what was read
- Programs    not tested
? Not read    the kernel log

READY  1 GPU passed the quick level
`);
  });

  test('a machine with no GPU', async () => {
    expect(await screenOf('no-gpu')).toBe(`gpu-doctor VERSION on gpu-node-07: quick level, TIME
✗ Driver      This machine has no NVIDIA GPU
? Health      too little was read to tell
- Programs    not tested
? Not read    whether every GPU answers

FAIL  This machine has no NVIDIA GPU
      Blame  the environment [no-gpu-hardware]
      Seen   cuInit returned CUDA_ERROR_NO_DEVICE (100)
             no NVIDIA GPU is listed in /sys/bus/pci/devices
      Fix    1. See which NVIDIA devices are on the PCI bus, and which driver
                holds each: \`lspci -k -d 10de:\`
             2. Use a machine or an instance type that has an NVIDIA GPU.
             3. If a card is installed, check its seating, its power cables and
                the BIOS settings.

NOT READY  This machine has no NVIDIA GPU
`);
  });

  test('a long verdict', async () => {
    expect((await screenOf('upgraded-no-reboot')).split('\n\n').at(-1))
      .toBe(`NOT READY  The driver's libraries are 535.230.02, but its kernel module is
           535.183.01
`);
  });
});
