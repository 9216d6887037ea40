import { withoutDetail, type DetailedComparison } from '../compare/detailed-comparison';
import { renderComparison } from './comparison';
import { renderComparisonMarkdown } from './comparison-markdown';
import { renderJson, type Formats } from './formats';

export const COMPARISON_FORMATS: Formats<DetailedComparison> = {
  text: () => renderComparison,
  json: () => (comparison) => renderJson(withoutDetail(comparison)),
  markdown: () => (comparison, _terminal, verbose) => renderComparisonMarkdown(comparison, verbose),
  html: async () => (await import('./html/fleet.js')).renderFleetPage,
};
