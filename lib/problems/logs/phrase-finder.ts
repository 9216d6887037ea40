// Finds hundreds of phrases in one pass over raw bytes, with an Aho-Corasick automaton. It sees
// only letters and digits, in either case, so wrapping, box borders, colour codes, quoting and
// stray bytes cannot hide a phrase, and no line has to be decoded or cleaned to be ruled out.

const LF = 0x0a;
const CR = 0x0d;
const ESC = 0x1b;
const SPACE = 0x20;

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789';
/** Symbol 0 stands for every byte that is passed over. */
const SYMBOLS = ALPHABET.length + 1;
const SYMBOL_OF = new Uint8Array(256);
for (let index = 0; index < ALPHABET.length; index++) {
  SYMBOL_OF[ALPHABET.charCodeAt(index)] = SYMBOL_OF[ALPHABET.toUpperCase().charCodeAt(index)] = index + 1;
}

/** Shorter phrases could arise by chance where two unrelated lines meet. */
const LETTERS_TO_WRAP = 12;
/** A shorter line was ended by its writer, not wrapped. */
const NARROWEST_WRAP = 30;
/** Longer phrases are trusted even when a paste has run them into their neighbours. */
const LETTERS_TO_RUN_ON = 20;
const LONGEST_SPAN = 512;
const LONGEST_ESCAPE = 32;

export interface Phrase<Owner> {
  owner: Owner;
  letters: number;
  /** A name such as `cudaErrorInvalidDevice`, which must not match "CUDA error: invalid device function". */
  oneWord: boolean;
}

/** Where a search stands. It carries on from one buffer to the next. */
export class Cursor {
  at = 0;
  state = 0;
  lineFeeds = 0;
  carriageReturns = 0;
}

const isAlphanumeric = (byte = 0) => SYMBOL_OF[byte] !== 0;
const isEscapeParameter = (byte = 0) => byte >= 0x30 && byte <= 0x3f;

/** The last byte of the terminal escape that starts at `at`. */
function endOfEscape(bytes: Uint8Array, at: number): number {
  if (bytes[at + 1] !== 0x5b) return at;
  let end = at + 2;
  while (end < at + LONGEST_ESCAPE && isEscapeParameter(bytes[end])) end++;
  return SYMBOL_OF[bytes[end] ?? 0] ? end : at;
}

/** The first byte of the terminal escape that ends at `at`, or -1. */
function startOfEscape(bytes: Uint8Array, at: number): number {
  let start = at - 1;
  while (start > at - LONGEST_ESCAPE && isEscapeParameter(bytes[start])) start--;
  return bytes[start] === 0x5b && bytes[start - 1] === ESC && !isEscapeParameter(bytes[at]) ? start - 1 : -1;
}

function startsWord(bytes: Uint8Array, start: number): boolean {
  if (!isAlphanumeric(bytes[start - 1])) return true;
  // What is left of "\n" or of a colour code once the log has been through JSON.
  return /(\\[nrt]|\[[\d;]*[mK])$/.test(
    String.fromCharCode(...bytes.subarray(Math.max(0, start - 12), start)),
  );
}

function looksWrapped(bytes: Uint8Array, lineFeed: number): boolean {
  return lineFeed >= NARROWEST_WRAP && !bytes.subarray(lineFeed - NARROWEST_WRAP, lineFeed).includes(LF);
}

/** Where the phrase that ends before `end` starts, or -1 if its letters came together only by chance. */
export function startOfPhrase(bytes: Uint8Array, end: number, phrase: Phrase<unknown>): number {
  let start = end;
  let spaced = false;
  let wrapped = false;
  for (let left = phrase.letters; left > 0;) {
    start--;
    if (start < 0 || end - start > LONGEST_SPAN) return -1;
    const byte = bytes[start];
    if (isAlphanumeric(byte)) {
      const escape = startOfEscape(bytes, start);
      if (escape === -1) left--;
      else start = escape;
    } else if (byte === LF) {
      if (phrase.letters < LETTERS_TO_WRAP || !looksWrapped(bytes, start)) return -1;
      wrapped = true;
    } else if (byte === SPACE) {
      spaced = true;
    }
  }
  if (phrase.oneWord && spaced && !wrapped) return -1;
  if (!phrase.oneWord && phrase.letters >= LETTERS_TO_RUN_ON) return start;
  return startsWord(bytes, start) && !isAlphanumeric(bytes[end]) ? start : -1;
}

export class PhraseFinder<Owner> {
  /** A state is its row's offset. The entry is negated where the state ends a phrase. */
  readonly #next: Int32Array;
  readonly #endings = new Map<number, Phrase<Owner>[]>();

  constructor(phrases: readonly (readonly [text: string, owner: Owner])[]) {
    const letters = phrases.reduce((sum, [text]) => sum + text.length, 1);
    const next = new Int32Array(letters * SYMBOLS);
    let size = SYMBOLS;
    for (const [text, owner] of phrases) {
      const symbols = Buffer.from(text)
        .map((byte) => SYMBOL_OF[byte] ?? 0)
        .filter(Boolean);
      let state = 0;
      for (const symbol of symbols) state = next[state + symbol] ||= (size += SYMBOLS) - SYMBOLS;
      this.#addEndings(state, [{ owner, letters: symbols.length, oneWord: !text.includes(' ') }]);
    }
    this.#next = next.subarray(0, size);
    this.#completeTransitions();
  }

  #addEndings(state: number, phrases: Phrase<Owner>[] | undefined): void {
    if (phrases) this.#endings.set(state, [...(this.#endings.get(state) ?? []), ...phrases]);
  }

  /** Breadth first, each state takes what it lacks from the state of its longest proper suffix. */
  #completeTransitions(): void {
    const next = this.#next;
    const queue: [state: number, suffix: number][] = [[0, 0]];
    for (const [state, suffix] of queue) {
      next[state] = state;
      for (let symbol = 1; symbol < SYMBOLS; symbol++) {
        const child = next[state + symbol] ?? 0;
        const fallback = state === 0 ? 0 : (next[suffix + symbol] ?? 0);
        if (child === 0) {
          next[state + symbol] = fallback;
          continue;
        }
        this.#addEndings(child, this.#endings.get(Math.abs(fallback)));
        if (this.#endings.has(child)) next[state + symbol] = -child;
        queue.push([child, Math.abs(fallback)]);
      }
    }
  }

  /**
   * Moves the cursor just past the next place before `limit` where phrases end, and gives them.
   * Gives undefined once it has reached `limit`.
   */
  advance(bytes: Uint8Array, limit: number, cursor: Cursor): Phrase<Owner>[] | undefined {
    const next = this.#next;
    const symbolOf = SYMBOL_OF;
    let { at, state } = cursor;
    // Every byte of the log passes here, and a default for each look-up would cost a branch.
    /* eslint-disable @typescript-eslint/no-non-null-assertion */
    for (; at < limit && state >= 0; at++) {
      const byte = bytes[at]!;
      if (byte > ESC) state = next[state + symbolOf[byte]!]!;
      else if (byte === LF) cursor.lineFeeds++;
      else if (byte === CR) cursor.carriageReturns++;
      else if (byte === ESC) at = endOfEscape(bytes, at);
    }
    /* eslint-enable @typescript-eslint/no-non-null-assertion */
    cursor.at = at;
    cursor.state = Math.abs(state);
    return state < 0 ? this.#endings.get(-state) : undefined;
  }
}
