/** Neighbouring samples, of which only the extremes are kept. */
export interface Stretch {
  fromMs: number;
  toMs: number;
  low: number;
  high: number;
}

const STRETCHES_KEPT = 400;

/** One quantity over any length of time, in bounded memory. The older a part is, the coarser it is kept. */
export class History {
  readonly stretches: Stretch[] = [];

  add(atMs: number, value: number): void {
    this.stretches.push({ fromMs: atMs, toMs: atMs, low: value, high: value });
    if (this.stretches.length > STRETCHES_KEPT) this.#mergeTwo(atMs);
  }

  /** Takes the neighbours that together are shortest for their age. */
  #mergeTwo(nowMs: number): void {
    let best = { index: 0, share: Infinity };
    this.stretches.forEach(({ fromMs }, index) => {
      const share = ((this.stretches[index + 1]?.toMs ?? Infinity) - fromMs) / (nowMs - fromMs);
      if (share < best.share) best = { index, share };
    });
    const [second] = this.stretches.splice(best.index + 1, 1);
    const first = this.stretches[best.index];
    if (first && second) Object.assign(first, joined([first, second]));
  }
}

export function joined(stretches: readonly Stretch[]): Stretch {
  const all = { fromMs: Infinity, toMs: -Infinity, low: Infinity, high: -Infinity };
  for (const { fromMs, toMs, low, high } of stretches) {
    if (fromMs < all.fromMs) all.fromMs = fromMs;
    if (toMs > all.toMs) all.toMs = toMs;
    if (low < all.low) all.low = low;
    if (high > all.high) all.high = high;
  }
  return all;
}
