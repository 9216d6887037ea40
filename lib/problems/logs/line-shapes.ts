// Hashes that the repeats of a line share, whatever their time stamps, process ids and addresses. The scanner keeps
// what it has concluded about each shape, so that a log of a million like lines is decoded once.
import { LINE_REACH } from './passage';

const FNV_PRIME = 0x01000193;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const COMMA = 0x2c;
const ZERO = 0x30;
const EXACT_REACH = 120;
const CONTEXT_REACH = LINE_REACH + 200;

const DIGIT = 1;
const HEX_LETTER = 2;
const CAPITAL_F = 0x46;
const KIND_OF = new Uint8Array(256).map((_, byte) => {
  const character = String.fromCharCode(byte);
  return /\d/.test(character) ? DIGIT : /[a-f]/i.test(character) ? HEX_LETTER : 0;
});

/** Leaves out what varies between repeats: numbers, hexadecimal ones too, and the spaces that pad them. */
function shapeOf(bytes: Uint8Array, from: number, to: number): number {
  // Indentation tells a traceback's source lines from its message.
  let hash = bytes[from] === SPACE ? 1 : 2;
  // The letters a to f count until a digit shows them to be part of a number.
  let beforeLetters = hash;
  let isInNumber = false;
  for (let index = from; index < to; index++) {
    const byte = bytes[index] ?? 0;
    const kind = KIND_OF[byte];
    if (kind === DIGIT) {
      hash = beforeLetters;
      isInNumber = true;
      // A count of none means something else than any other count.
      if (byte === ZERO && bytes[index - 1] === SPACE && bytes[index + 1] === SPACE)
        beforeLetters = hash = Math.imul(hash ^ byte, FNV_PRIME);
    } else if (kind !== HEX_LETTER) {
      if (byte !== SPACE) hash = Math.imul(hash ^ byte, FNV_PRIME);
      beforeLetters = hash;
      isInNumber = false;
    } else if (!isInNumber) {
      const isFirst = hash === beforeLetters;
      hash = Math.imul(hash ^ byte, FNV_PRIME);
      // A capital before digits may be a level, as in glog's E0302.
      if (isFirst && byte <= CAPITAL_F) beforeLetters = hash;
    }
  }
  return hash;
}

export class LineShapes {
  /** Where the line of the latest phrase starts, within reach. */
  lineStart = 0;
  #lineEnd = -1;
  #lineShape = 0;
  #contextShape: number | undefined;
  #phrasesInLine = 0;

  /** Call it whenever the bytes have moved. */
  forget(): void {
    this.#lineEnd = -1;
  }

  /** The shape of the line in which a phrase ends at `at`. Up to the next comma, where an error's number stands, every byte counts. */
  ofLine(bytes: Uint8Array, at: number): number {
    if (at > this.#lineEnd) this.#enterLine(bytes, at);
    let hash = this.#lineShape + this.#phrasesInLine++;
    const limit = Math.min(bytes.length, at + EXACT_REACH);
    for (let index = at, byte; index < limit && (byte = bytes[index] ?? LF) !== COMMA && byte !== LF; index++)
      hash = Math.imul(hash ^ byte, FNV_PRIME);
    // Small enough to be a map's key without an allocation.
    return hash >> 1;
  }

  /** For a rule that has looked at the neighbouring lines. */
  ofContext(bytes: Uint8Array, at: number, lineShape: number): number {
    this.#contextShape ??= shapeOf(
      bytes,
      Math.max(0, at - CONTEXT_REACH),
      Math.min(bytes.length, this.#lineEnd + LINE_REACH),
    );
    return (this.#contextShape ^ lineShape) >> 1;
  }

  #enterLine(bytes: Uint8Array, at: number): void {
    const [first, last] = [Math.max(0, at - CONTEXT_REACH), Math.min(bytes.length, at + CONTEXT_REACH)];
    let from = at;
    let to = at;
    while (from > first && bytes[from - 1] !== LF && bytes[from - 1] !== CR) from--;
    while (to < last && bytes[to] !== LF && bytes[to] !== CR) to++;
    this.lineStart = from;
    // In a line that is longer than the reach, the shape holds only for the phrases close by.
    this.#lineEnd = to < last ? to : at + CONTEXT_REACH - LINE_REACH;
    this.#lineShape = shapeOf(bytes, from, to);
    this.#contextShape = undefined;
    this.#phrasesInLine = 0;
  }
}
