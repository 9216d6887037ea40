// A line at the top of the terminal report: a mark, a label and a few words.
import type { Colour, Terminal } from './terminal';

/** The fonts of the classic Windows console have no check mark or ballot cross. */
const [CHECK, CROSS] = process.platform === 'win32' ? (['√', '×'] as const) : (['✓', '✗'] as const);

const MARKS = {
  pass: [CHECK, 'green'],
  warn: ['!', 'yellow'],
  fail: [CROSS, 'red'],
  unread: ['?', 'yellow'],
  untested: ['-', 'dim'],
  note: ['i', 'cyan'],
  none: [' ', 'dim'],
} satisfies Record<string, [string, Colour]>;
export type Mark = keyof typeof MARKS;

export interface Row {
  mark: Mark;
  label: string;
  /** Each begins on a new line. */
  texts: string[];
}

const LABEL_WIDTH = 'Not tested'.length;

export function leadOf(mark: Mark, label: string, { paint }: Terminal): string {
  const [symbol, colour] = MARKS[mark];
  return `${paint(colour, symbol)} ${label.padEnd(LABEL_WIDTH)}  `;
}

export function renderRow({ mark, label, texts }: Row, terminal: Terminal): string[] {
  return texts.flatMap((text, place) =>
    terminal.wrap(text, place === 0 ? leadOf(mark, label, terminal) : leadOf('none', '', terminal)),
  );
}
