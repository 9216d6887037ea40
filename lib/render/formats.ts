import type { Report } from '../model/report';
import { renderLine } from './line';
import type { Terminal } from './terminal';
import { renderText } from './text';

export type Renderer<Subject> = (subject: Subject, terminal: Terminal, verbose: boolean) => string;

/** Each format's name, and a function that loads it. A command starts sooner for loading only what it prints. */
export type Formats<Subject> = Record<string, () => Renderer<Subject> | Promise<Renderer<Subject>>>;

export function renderJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export const REPORT_FORMATS = {
  text: () => renderText,
  json: () => renderJson,
  markdown: async () => (await import('./markdown.js')).renderMarkdown,
  html: async () => (await import('./html/node.js')).renderNodePage,
  line: () => renderLine,
  prometheus: async () => (await import('./prometheus.js')).renderPrometheus,
} satisfies Formats<Report>;
