// Each GPU's line in the terminal report.
import type { Finding } from '../model/finding';
import { labelOf } from '../model/machine';
import { printable } from '../model/printable';
import type { Device, DeviceState, Report } from '../model/report';
import { formatBytes, formatShare } from '../model/units';
import { leadOf, type Mark } from './row';
import { plain, type Terminal } from './terminal';

const STATE_MARKS: Record<DeviceState, Mark> = {
  usable: 'pass',
  busy: 'warn',
  faulty: 'fail',
  untested: 'untested',
};

function markOf({ id, state }: Device, findings: readonly Finding[]): Mark {
  const has = (severity: string) =>
    findings.some((found) => found.device === id && found.severity === severity);
  if (state === 'faulty' || has('fail')) return 'fail';
  return has('warn') ? 'warn' : STATE_MARKS[state];
}

function memoryOf({ freeBytes, memoryBytes }: Device): string {
  if (memoryBytes === null) return '';
  return typeof freeBytes === 'number'
    ? `${formatShare(freeBytes, memoryBytes)} free`
    : formatBytes(memoryBytes);
}

function reading(value: number | null | undefined, unit: string): string {
  return typeof value === 'number' ? `${Math.round(value)} ${unit}` : '';
}

/** The last ones are left out where a line has no room for them. */
const READINGS = [
  memoryOf,
  ({ temperatureC }: Device) => reading(temperatureC, 'C'),
  ({ powerW }: Device) => reading(powerW, 'W'),
];

function hasNoLabel({ cudaIndex, id }: Device): boolean {
  return cudaIndex === null && !id.startsWith('MIG-');
}

/** Whoever has to pull a faulty GPU, or one that has no CUDA index, needs its address more than its readings. */
function showsAddress(device: Device): boolean {
  return device.state === 'faulty' || hasNoLabel(device);
}

function identityOf(device: Device): string[] {
  const lines = [
    [device.id, device.pciBusId !== device.id && device.pciBusId],
    [
      device.nvmlIndex !== null && `nvidia-smi index ${device.nvmlIndex}`,
      typeof device.vulkanIndex === 'number' && `Vulkan device ${device.vulkanIndex}`,
      typeof device.eglIndex === 'number' && `EGL device ${device.eglIndex}`,
      device.capability && `compute capability ${device.capability}`,
      device.serial && `serial: ${device.serial}`,
    ],
    showsAddress(device) ? [] : READINGS.map((cell) => cell(device)),
  ];
  return lines.map((parts) => parts.filter(Boolean).join(', ')).filter(Boolean);
}

export function renderDeviceTable(
  { devices, findings }: Report,
  terminal: Terminal,
  verbose: boolean,
): string[] {
  const { paint, wrap, width } = terminal;
  const widest = (cell: (device: Device) => string, among = devices) =>
    Math.max(0, ...among.map((device) => cell(device).length));
  const label = (device: Device) => (hasNoLabel(device) ? 'GPU' : printable(labelOf(device)));
  const name = (device: Device) => printable(device.name);
  const state = (device: Device) => (device.leased ? `${device.state}, leased` : device.state);
  const room = width - widest((device) => leadOf('none', label(device), plain));

  const withReadings = devices.filter((device) => !showsAddress(device));
  const readings = verbose ? [] : READINGS.filter((cell) => widest(cell, withReadings) > 0);
  const columnsOf = (device: Device, shown: typeof readings) =>
    [
      name(device).padEnd(widest(name)),
      state(device).padEnd(widest(state)),
      ...(showsAddress(device)
        ? [printable(device.pciBusId ?? '')]
        : shown.map((cell) => cell(device).padStart(widest(cell, withReadings)))),
    ]
      .join('  ')
      .trimEnd();
  const overflows = () => widest((device) => columnsOf(device, readings), withReadings) > room;
  while (readings.length > 1 && overflows()) readings.pop();

  return devices.flatMap((device) => {
    const lead = leadOf(markOf(device, findings), label(device), terminal);
    const columns = columnsOf(device, readings);
    return [
      ...(columns.length <= room ? [lead + columns] : wrap(columns.replace(/ {2,}/g, ', '), lead)),
      ...(verbose ? identityOf(device) : [])
        .flatMap((line) => wrap(line, leadOf('none', '', plain)))
        .map((line) => paint('dim', line)),
    ];
  });
}
