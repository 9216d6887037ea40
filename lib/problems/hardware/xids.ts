// What each Xid means, and how the driver logs one. xid-policy.ts says how much it matters.
import type { XidLine } from '../../model/facts/kernel-log';
import type { Blame } from '../../model/finding';
import { PROBLEMS, type ProblemCode } from '../catalogue';

/**
 * - `fault`: the GPU, its firmware or its links went wrong.
 * - `contained`: a fault that ends only the program that it hit.
 * - `uncertain`: it may or may not have been a fault.
 * - `recovery`: the driver asks for a reset or a reboot, as a rule after another Xid.
 * - `application`: as a rule a program's own doing; never a reason to fail a machine.
 * - `follower`: only a consequence of another Xid, or of a killed process.
 * - `wear`: the GPU handled it, but it is a sign of failing memory.
 * - `harmless`: a notice of something that the GPU handled.
 * - `unknown`: not in our table, so it never fails a check.
 */
export type XidKind =
  | 'fault'
  | 'contained'
  | 'uncertain'
  | 'recovery'
  | 'application'
  | 'follower'
  | 'wear'
  | 'harmless'
  | 'unknown';

export interface Xid {
  number: number;
  /** As in `Xid 79` or `SXid 20034`. */
  name: string;
  meaning: string;
  kind: XidKind;
  code: ProblemCode;
  blame: Blame;
  /** The immediate action in NVIDIA's Xid catalogue. */
  action: string;
}

const RESTART = 'restart the application';
const RESET = 'reset the GPU';
const NONE = 'none needed';
const SUPPORT = 'contact support';
const UNPUBLISHED = 'none is published';

const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

type Row = [
  numbers: number[],
  meaning: string,
  kind: XidKind,
  code: ProblemCode,
  action: string,
  blame?: Blame,
];

// Meanings and actions follow NVIDIA's Xid catalogue, and the driver's nverror.h for numbers that the catalogue
// lacks or calls unused. Neither assigns blame: kinds and blames are our reading.
// prettier-ignore
const ROWS: Row[] = [
  [[8], 'a channel timed out', 'application', 'kernel-timeout', RESTART],
  [[11, 25, 32], 'invalid command stream', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[13], 'graphics engine exception', 'application', 'xid-app-fault', RESTART],
  [[31], 'GPU memory page fault', 'application', 'xid-app-fault', RESTART],
  [[37, 38], 'driver firmware error', 'harmless', 'gpu-hardware-fault', NONE, 'driver'],
  [[39, 40, 41, 70, 71, 72, 75, 76, 77, 85, ...range(126, 135)], 'copy engine exception', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[43], 'a channel was stopped after a software fault', 'application', 'xid-app-fault', NONE],
  [[44], 'fault during a context switch', 'harmless', 'gpu-hardware-fault', NONE, 'driver'],
  [[45], 'a channel was torn down after a kill or an earlier error', 'follower', 'xid-app-fault', 'follow the other Xid, if any', 'undetermined'],
  [[46], 'the GPU stopped processing', 'fault', 'gpu-hardware-fault', RESET, 'undetermined'],
  [[47, 65, 73, 142], 'video encoder exception', 'application', 'xid-app-fault', SUPPORT, 'undetermined'],
  [[48], 'double-bit ECC error', 'fault', 'ecc-uncorrectable', RESET],
  [[54], 'auxiliary power is not connected', 'fault', 'gpu-hardware-fault', 'check the power cables'],
  [[56], 'display engine exception', 'harmless', 'gpu-hardware-fault', SUPPORT, 'undetermined'],
  [[58], 'memory interface error', 'uncertain', 'gpu-hardware-fault', SUPPORT, 'undetermined'],
  [[59], 'internal microcontroller error', 'uncertain', 'gpu-hardware-fault', SUPPORT, 'undetermined'],
  [[60], 'video processor exception', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[61], 'internal microcontroller breakpoint', 'uncertain', 'gpu-hardware-fault', SUPPORT, 'undetermined'],
  [[62], 'internal microcontroller halt', 'fault', 'gpu-hardware-fault', RESET],
  [[63], 'a bad memory row or page was marked for retirement', 'wear', 'ecc-uncorrectable', 'none needed; it takes effect at the next reset'],
  [[64], 'a bad memory row or page could not be retired', 'fault', 'ecc-uncorrectable', RESET],
  [[66, 67], 'illegal access by the driver', 'harmless', 'gpu-hardware-fault', NONE, 'driver'],
  [[68, 83, 84, 88, 89, 96, 97, 98], 'video decoder exception', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[69], 'graphics engine class error', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[74], 'NVLink error', 'fault', 'nvlink-error', RESET],
  [[78], 'a vGPU could not be started', 'uncertain', 'driver-call-failed', 'update the software', 'environment'],
  [[79], 'the GPU has fallen off the bus', 'fault', 'gpu-fell-off-bus', 'reboot the node'],
  [[80], 'corrupted commands reached the GPU', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[82, ...range(99, 105)], 'JPEG decoder exception', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[86, 139], 'optical flow engine exception', 'application', 'xid-app-fault', RESTART, 'undetermined'],
  [[92], 'high rate of corrected ECC errors', 'wear', 'errors-growing', NONE],
  [[93], 'InfoROM wear limit reached', 'harmless', 'gpu-hardware-fault', NONE],
  [[94], 'contained uncorrectable memory error', 'contained', 'ecc-uncorrectable', RESTART],
  [[95], 'uncontained uncorrectable memory error', 'fault', 'ecc-uncorrectable', RESET],
  [[106, 107], 'test message of the management bus', 'harmless', 'gpu-hardware-fault', NONE, 'undetermined'],
  // NVIDIA's Kubernetes plugin counts 109 among the applications' Xids, although the action is a reset.
  [[109], 'context switch timed out', 'application', 'kernel-timeout', RESET],
  [[110], 'security fault', 'fault', 'gpu-hardware-fault', RESET],
  [[119], 'the GSP firmware timed out', 'fault', 'gsp-failure', RESET],
  [[120], 'GSP firmware error', 'fault', 'gsp-failure', RESET],
  [[121], 'corrected error on the chip-to-chip link', 'harmless', 'errors-growing', NONE],
  [[136], 'link training failed', 'fault', 'nvlink-error', RESET],
  [[137], 'NVLink privilege error', 'application', 'xid-app-fault', NONE],
  [[140], 'unrecovered ECC error', 'fault', 'ecc-uncorrectable', RESET],
  [[141], 'CUDA fast path error', 'application', 'xid-app-fault', NONE, 'undetermined'],
  [[143], 'the GPU failed to initialise', 'fault', 'gpu-hardware-fault', RESET],
  [range(144, 150), 'NVLink error', 'fault', 'nvlink-error', 'reset the GPU if the error was fatal'],
  [[151], 'an encryption key could not be rotated', 'uncertain', 'gpu-hardware-fault', 'restart the virtual machine', 'undetermined'],
  [[152, 153], 'deep learning accelerator error', 'harmless', 'gpu-hardware-fault', NONE, 'undetermined'],
  [[154], 'the recovery action changed', 'follower', 'reset-required', 'do what the line names'],
  [[155], 'an NVLink was taken down by software', 'fault', 'nvlink-error', RESET, 'undetermined'],
  [[156], 'part of the GPU was retired', 'fault', 'reset-required', RESET],
  [[157, 161], 'part of the GPU could not be retired', 'harmless', 'gpu-hardware-fault', NONE],
  [[158], 'fatal GPU timeout', 'fault', 'gpu-hardware-fault', RESET, 'undetermined'],
  [[159], 'a request on the chip-to-chip link failed', 'application', 'xid-app-fault', 'check the use of unified memory', 'undetermined'],
  [[160], 'a memory channel was marked for retirement', 'harmless', 'gpu-hardware-fault', NONE],
  [range(162, 165), 'notice from the power smoothing circuit', 'harmless', 'gpu-hardware-fault', UNPUBLISHED],
  [[166, 170], 'NVLink encryption error', 'uncertain', 'nvlink-error', UNPUBLISHED, 'undetermined'],
  [[167], 'fatal PCIe timeout', 'fault', 'gpu-hardware-fault', UNPUBLISHED],
  [[168], "errors have reduced the GPU's memory", 'uncertain', 'gpu-hardware-fault', UNPUBLISHED],
  [[169], 'security microcontroller halt', 'fault', 'gpu-hardware-fault', UNPUBLISHED, 'undetermined'],
  [[171], 'uncorrectable error in DRAM', 'fault', 'ecc-uncorrectable', RESET],
  [[172], 'uncorrectable error in SRAM', 'fault', 'ecc-uncorrectable', RESET],
  [[173], 'fatal failure of the chip-to-chip link', 'fault', 'gpu-hardware-fault', UNPUBLISHED],
  [[174], 'a channel was reset when its process was killed', 'follower', 'xid-app-fault', UNPUBLISHED, 'undetermined'],
  [[175], 'memory subsystem error', 'fault', 'gpu-hardware-fault', UNPUBLISHED],
  [[176], 'corrected PCIe errors', 'harmless', 'errors-growing', UNPUBLISHED],
];

export const XIDS: readonly Xid[] = ROWS.flatMap(([numbers, meaning, kind, code, action, blame]) =>
  numbers.map((number) => ({
    number,
    name: `Xid ${number}`,
    meaning,
    kind,
    code,
    action,
    blame: blame ?? PROBLEMS[code].blame,
  })),
);

const BY_NUMBER = new Map(XIDS.map((xid) => [xid.number, xid]));

/** These say in their line whether they were fatal. */
const NVLINK_ERRORS = [74, ...range(144, 150)];
const RECOVERY_ACTION_CHANGED = 154;
/** The Fabric Manager guide's "Always Fatal NVSwitch SXid Errors". */
const FATAL_TO_THE_FABRIC = [12020, 22003, 22011, ...range(23001, 23017)];
const NOT_FATAL = /\bnon-?fatal\b/i;

/** What an Xid means. `text` is the rest of its line, which an NVML event does not have. */
export function describeXid(number: number, text = ''): Xid {
  const xid = BY_NUMBER.get(number);
  if (!xid) {
    return {
      number,
      name: `Xid ${number}`,
      meaning: 'an Xid that gpu-doctor does not know',
      kind: 'unknown',
      code: 'gpu-hardware-fault',
      blame: 'undetermined',
      action: "see NVIDIA's Xid catalogue",
    };
  }
  if (xid.code === 'nvlink-error' && NOT_FATAL.test(text))
    return { ...xid, meaning: 'NVLink error that was not fatal', kind: 'harmless', action: NONE };
  if (NVLINK_ERRORS.includes(number) && text === '')
    return {
      ...xid,
      meaning: 'NVLink error that may not have been fatal',
      kind: 'uncertain',
      blame: 'undetermined',
    };
  // The new action is 0 when the driver withdraws its request.
  if (number === RECOVERY_ACTION_CHANGED && /to 0x[1-9]/.test(text)) return { ...xid, kind: 'recovery' };
  return xid;
}

export function isFatalToFabric(sxid: number): boolean {
  return FATAL_TO_THE_FABRIC.includes(sxid);
}

/** What an NVSwitch's SXid means. The actions are those of NVIDIA's Fabric Manager guide. */
export function describeSxid(number: number, text: string): Xid {
  const sxid = (kind: XidKind, meaning: string, action: string): Xid => ({
    number,
    name: `SXid ${number}`,
    meaning,
    kind,
    code: 'nvlink-error',
    blame: kind === 'unknown' ? 'undetermined' : 'hardware',
    action,
  });
  if (isFatalToFabric(number))
    return sxid('fault', 'an NVSwitch had an error that is fatal to the whole fabric', 'reboot the node');
  if (NOT_FATAL.test(text)) return sxid('harmless', 'an NVSwitch had an error that was not fatal', NONE);
  if (/^fatal\b/i.test(text))
    return sxid(
      'fault',
      'an NVSwitch had a fatal error',
      'reset all GPUs and NVSwitches, or reboot the node',
    );
  return sxid('unknown', 'a notice from an NVSwitch', "see NVIDIA's Fabric Manager guide");
}

const XID_LINE =
  /\b(S?)Xid \((?:PCI:)?([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2})[^)]{0,40}\): (\d{1,5})\b,? ?(.*)/i;
const PROCESS = /^pid='?(\d+|<unknown>)'?,? ?(?:name=([^,]*),? ?)?/;
/** An SXid's own line is followed by these, which repeat its number and dump registers. */
const SXID_DETAILS = /^(Severity \d|Data \{)/;

/** Reads a kernel log line such as `NVRM: Xid (PCI:0000:3b:00): 43, pid=1045, name=python3, Ch 00000008`. */
export function parseXidLine(line: string): XidLine | null {
  const [, ofSwitch, address, number, rest = ''] = XID_LINE.exec(line) ?? [];
  if (address === undefined || (ofSwitch && SXID_DETAILS.test(rest))) return null;
  const [process = '', pid, name] = PROCESS.exec(rest) ?? [];
  return {
    pciAddress: address.toLowerCase(),
    number: Number(number),
    ...(ofSwitch ? { nvswitch: true } : {}),
    pid: pid === undefined || pid === '<unknown>' ? null : Number(pid),
    processName: name === undefined || name === '<unknown>' ? null : name,
    text: rest.slice(process.length).trim(),
  };
}
