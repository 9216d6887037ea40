import { stripVTControlCharacters } from 'node:util';
import { printable } from '../model/printable';

/** The width of all text, unless it goes to a narrower terminal. */
export const WIDTH = 80;
/** Below this, the labels would leave no room for the text beside them. */
const NARROWEST = 40;

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof CODES;

/** What a renderer knows of where its text goes. */
export interface Terminal {
  width: number;
  paint: (colour: Colour, text: string) => string;
  /**
   * Lines that fit the width, the first after `lead` and the rest under its end. A word, or a command in
   * backticks, is never split, so that it can be copied.
   */
  wrap: (text: string, lead?: string) => string[];
}

function wrapTo(width: number, text: string, lead: string): string[] {
  const indent = ' '.repeat(stripVTControlCharacters(lead).length);
  const lines: string[] = [];
  let line = '';
  for (const word of printable(text).match(/(?:`[^`]*`|\S)+/g) ?? []) {
    if (line !== '' && indent.length + line.length + 1 + word.length > width) {
      lines.push(line);
      line = word;
    } else {
      line += line === '' ? word : ` ${word}`;
    }
  }
  return [...lines, line].map((content, index) => (index === 0 ? lead : indent) + content);
}

/** A terminal gets its own width, and colour unless NO_COLOR or TERM=dumb says otherwise. */
export function terminalOf({ isTTY, columns }: { isTTY?: boolean; columns?: number }): Terminal {
  // A terminal whose size was never set has 0 columns.
  const width = isTTY && columns ? Math.max(NARROWEST, Math.min(WIDTH, columns)) : WIDTH;
  const hasColour = isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return {
    width,
    paint: (colour, text) => (hasColour ? `\x1b[${CODES[colour]}m${text}\x1b[0m` : text),
    wrap: (text, lead = '') => wrapTo(width, text, lead),
  };
}

/** For files and pipes. */
export const plain = terminalOf({});
