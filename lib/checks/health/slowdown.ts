import type { NvmlHealth, NvmlSample } from '../../model/facts/nvml';

export interface SlowdownReason {
  /** Its bit in NVML's mask of clock event reasons. */
  bit: number;
  words: string;
  cause: 'heat' | 'power' | 'either';
  /** The hardware has stepped in, which halves the clocks or worse. */
  severe: boolean;
}

/** The four reasons that DCGM counts as faults. Idling, application clocks and the power cap are normal. */
export const SLOWDOWN_REASONS: readonly SlowdownReason[] = [
  { bit: 0x40, words: 'hardware thermal slowdown', cause: 'heat', severe: true },
  { bit: 0x80, words: 'external power brake', cause: 'power', severe: true },
  { bit: 0x8, words: 'hardware slowdown', cause: 'either', severe: true },
  { bit: 0x20, words: 'software thermal slowdown', cause: 'heat', severe: false },
];

export const IDLE_BIT = 0x1;
export const POWER_CAP_BIT = 0x4;

/** NVML's margin is to the nearest limit, the memory's included. */
const COOL_MARGIN_C = 10;
/** The core's temperature needs more room, since the memory can be at its own limit while the core is not. */
const COOL_CORE_MARGIN_C = 25;
/** For a GPU that reports no limit: about the lowest operating limit of those that do. */
const USUAL_LIMIT_C = 85;

type Temperatures = Pick<NvmlSample, 'temperatureC' | 'temperatureMarginC'>;

/** Some drivers answer a request for a limit with a T.Limit offset, such as 0 or an unsigned -2. */
function absolute(celsius: number | null | undefined): number | null {
  return celsius && celsius < 200 ? celsius : null;
}

/** Where the hardware slows the clocks. From Ada on, NVML gives it as an offset on the T.Limit scale. */
export function slowdownTemperatureOf(sample: Temperatures, health: NvmlHealth | null): number | null {
  const { temperatureC, temperatureMarginC: margin } = sample;
  const offset = health?.slowdownMarginC ?? null;
  if (temperatureC !== null && margin !== null && offset !== null) return temperatureC + margin - offset;
  return absolute(health?.slowdownTemperatureC);
}

function isCool({ temperatureC, temperatureMarginC }: Temperatures, health: NvmlHealth | null): boolean {
  if (typeof temperatureMarginC === 'number') return temperatureMarginC >= COOL_MARGIN_C;
  const limit = absolute(health?.maxOperatingTemperatureC) ?? USUAL_LIMIT_C;
  return temperatureC !== null && limit - temperatureC >= COOL_CORE_MARGIN_C;
}

/** Laptops set the software thermal bit to save power, so on a cool GPU it is left out. */
export function slowdownsIn(sample: NvmlSample, health: NvmlHealth | null = null): SlowdownReason[] {
  return SLOWDOWN_REASONS.filter(
    ({ bit, severe }) => ((sample.clockReasons ?? 0) & bit) !== 0 && (severe || !isCool(sample, health)),
  );
}
