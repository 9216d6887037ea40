import { withoutDetail, type DetailedComparison } from '../compare/detailed-comparison';
import { renderComparison, renderExclusion } from './comparison';
import { renderComparisonMarkdown } from './comparison-markdown';
import { renderJson, type Formats } from './formats';

export const COMPARISON_FORMATS: Formats<DetailedComparison> = {
  text: () => (comparison, terminal, verbose) =>
    renderComparison(comparison, terminal, verbose) + renderExclusion(comparison),
  json: () => (comparison) => renderJson(withoutDetail(comparison)),
  markdown: () => (comparison, _terminal, verbose) => renderComparisonMarkdown(comparison, verbose),
  html: async () => (await import('./html/fleet.js')).renderFleetPage,
};
