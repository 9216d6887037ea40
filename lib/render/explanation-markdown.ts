import type { Explanation } from '../explain/explain';
import { renderExplanation } from './explanation';
import { escaped, fenced } from './markdown-syntax';
import { redactExplanation } from './redact-log';
import { plain } from './terminal';

/** A block to paste into a bug report. */
export function renderExplanationMarkdown(original: Explanation, hadText: boolean): string {
  const explanation = redactExplanation(original);
  const [primary] = explanation.findings;
  return [
    `### gpu-doctor explain: ${primary ? escaped(primary.summary) : 'no known GPU problem'}`,
    '',
    ...fenced(renderExplanation(explanation, plain, hadText).trimEnd().split('\n')),
  ].join('\n');
}
