import { closeSync, openSync } from 'node:fs';
import type { Addon } from './addon';

export type LockAddon = Pick<Addon, 'tryLock' | 'unlock' | 'isLocked'>;

/**
 * One holder of locks. It locks the same bytes in each of the driver's libraries, since two containers may share
 * one of them and not the other. Its methods throw where files cannot be locked.
 */
export class LockFiles {
  readonly #addon: LockAddon;
  readonly #descriptors: number[] = [];
  readonly #held = new Set<number>();

  constructor(files: readonly string[], addon: LockAddon) {
    this.#addon = addon;
    try {
      for (const file of files) this.#descriptors.push(openSync(file, 'r'));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Takes all these bytes or none, so that two holders cannot wait for each other. */
  take(offsets: readonly number[]): boolean {
    const wanted = [...new Set(offsets)].filter((offset) => !this.#held.has(offset));
    const bytes = this.#descriptors.flatMap((descriptor) => wanted.map((offset) => ({ descriptor, offset })));
    const refused = bytes.findIndex(({ descriptor, offset }) => !this.#addon.tryLock(descriptor, offset));
    if (refused === -1) for (const offset of wanted) this.#held.add(offset);
    else for (const { descriptor, offset } of bytes.slice(0, refused)) this.#addon.unlock(descriptor, offset);
    return refused === -1;
  }

  free(offsets: Iterable<number>): void {
    for (const offset of offsets) {
      if (!this.#held.delete(offset)) continue;
      for (const descriptor of this.#descriptors) this.#addon.unlock(descriptor, offset);
    }
  }

  /** Whether another holder has any of these bytes. */
  isTaken(offset: number, length = 1): boolean {
    return this.#descriptors.some((descriptor) => this.#addon.isLocked(descriptor, offset, length));
  }

  /** Frees every lock. Closing alone would not, while a child that is being started still shares the descriptor. */
  close(): void {
    try {
      this.free(this.#held);
    } finally {
      for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
    }
  }
}
