// Reads a Python pickle that holds only plain data. It knows no instruction that imports, calls or builds an object.

const STOP = 0x2e;

class PickleReader {
  readonly #bytes: Buffer;
  #at = 0;
  readonly #stack: unknown[] = [];
  readonly #marks: number[] = [];
  readonly #memo = new Map<number, unknown>();

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  #take(length: number): Buffer {
    if (this.#at + length > this.#bytes.length) throw new Error('its pickle is cut off');
    return this.#bytes.subarray(this.#at, (this.#at += length));
  }

  #unsigned(length: number): number {
    return this.#take(length).readUIntLE(0, length);
  }

  /** In two's complement. Only time stamps are too large to come out exactly. */
  #signed(length: number): number {
    const bytes = this.#take(length);
    return bytes.reduceRight(
      (sum, byte, place) => sum * 256 + (place === length - 1 ? bytes.readInt8(place) : byte),
      0,
    );
  }

  #pop(count: number): unknown[] {
    if (count < 0 || count > this.#stack.length) throw new Error('its pickle is damaged');
    return this.#stack.splice(this.#stack.length - count);
  }

  #sinceMark(): unknown[] {
    return this.#pop(this.#stack.length - (this.#marks.pop() ?? Infinity));
  }

  #append(items: unknown[]): void {
    const list = this.#stack.at(-1);
    if (!Array.isArray(list)) throw new Error('its pickle is damaged');
    for (const item of items) list.push(item);
  }

  #setItems(items: unknown[]): void {
    const dictionary = this.#stack.at(-1);
    if (!(dictionary instanceof Map)) throw new Error('its pickle is damaged');
    for (let place = 0; place < items.length; place += 2) dictionary.set(items[place], items[place + 1]);
  }

  /** The instructions that give a value, by their names in Python's `pickletools`. */
  readonly #values: Partial<Record<number, () => unknown>> = {
    0x4e /* NONE */: () => null,
    0x88 /* NEWTRUE */: () => true,
    0x89 /* NEWFALSE */: () => false,
    0x4b /* BININT1 */: () => this.#unsigned(1),
    0x4d /* BININT2 */: () => this.#unsigned(2),
    0x4a /* BININT */: () => this.#signed(4),
    0x8a /* LONG1 */: () => this.#signed(this.#unsigned(1)),
    0x47 /* BINFLOAT */: () => this.#take(8).readDoubleBE(),
    0x8c /* SHORT_BINUNICODE */: () => this.#take(this.#unsigned(1)).toString(),
    0x58 /* BINUNICODE */: () => this.#take(this.#unsigned(4)).toString(),
    0x7d /* EMPTY_DICT */: () => new Map(),
    0x5d /* EMPTY_LIST */: () => [],
    0x29 /* EMPTY_TUPLE */: () => [],
    0x85 /* TUPLE1 */: () => this.#pop(1),
    0x86 /* TUPLE2 */: () => this.#pop(2),
    0x87 /* TUPLE3 */: () => this.#pop(3),
    0x74 /* TUPLE */: () => this.#sinceMark(),
    0x68 /* BINGET */: () => this.#memo.get(this.#unsigned(1)),
    0x6a /* LONG_BINGET */: () => this.#memo.get(this.#unsigned(4)),
  };

  readonly #actions: Partial<Record<number, () => unknown>> = {
    0x80 /* PROTO */: () => this.#take(1),
    0x95 /* FRAME */: () => this.#take(8),
    0x28 /* MARK */: () => this.#marks.push(this.#stack.length),
    0x71 /* BINPUT */: () => this.#memo.set(this.#unsigned(1), this.#stack.at(-1)),
    0x72 /* LONG_BINPUT */: () => this.#memo.set(this.#unsigned(4), this.#stack.at(-1)),
    0x94 /* MEMOIZE */: () => this.#memo.set(this.#memo.size, this.#stack.at(-1)),
    0x61 /* APPEND */: () => {
      this.#append(this.#pop(1));
    },
    0x65 /* APPENDS */: () => {
      this.#append(this.#sinceMark());
    },
    0x73 /* SETITEM */: () => {
      this.#setItems(this.#pop(2));
    },
    0x75 /* SETITEMS */: () => {
      this.#setItems(this.#sinceMark());
    },
  };

  read(): unknown {
    for (let code; (code = this.#unsigned(1)) !== STOP;) {
      const [value, action] = [this.#values[code], this.#actions[code]];
      if (value) this.#stack.push(value());
      else if (action) action();
      else throw new Error('its pickle holds more than plain data, and gpu-doctor never runs one');
    }
    return this.#pop(1)[0];
  }
}

/** Dictionaries come as maps, and tuples as arrays. A value may be shared, or hold itself. */
export function readPickle(bytes: Buffer): unknown {
  return new PickleReader(bytes).read();
}
