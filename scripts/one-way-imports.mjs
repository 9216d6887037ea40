// An ESLint rule that keeps the folders of lib/ in layers. docs/contributing/architecture.md says what each folder does.
import { dirname, relative, resolve, sep } from 'node:path';

/** From the top down. A folder imports only from the rows below its own, types included. */
const LAYERS = [
  ['cli'],
  ['render'],
  ['network', 'supervise'],
  ['lease'],
  ['diagnose', 'explain', 'compare'],
  ['collect'],
  ['judge'],
  ['checks'],
  ['inventory'],
  ['probes'],
  ['programs'],
  ['host', 'options'],
  ['problems', 'isolation'],
  ['advice'],
  ['model', 'input'],
];

const LIB = resolve(import.meta.dirname, '../lib');

/** The files directly in lib/ are entry points, which stand above every folder. */
function layerOf(path) {
  const [folder, ...rest] = relative(LIB, path).split(sep);
  if (rest.length === 0) return { folder: 'the entry points', depth: -1 };
  const depth = LAYERS.findIndex((row) => row.includes(folder));
  return { folder, depth: depth === -1 ? null : depth };
}

export const oneWayImports = {
  meta: {
    type: 'problem',
    messages: {
      notBelow: '{{from}} may not import from {{to}}, which is not in a lower layer.',
      noLayer: '{{folder}} has no layer. Add it to scripts/one-way-imports.mjs.',
    },
  },
  create(context) {
    const from = layerOf(context.filename);
    function checkImport(node) {
      const specifier = node.source?.value;
      if (typeof specifier !== 'string' || !specifier.startsWith('.')) return;
      const to = layerOf(resolve(dirname(context.filename), specifier));
      const unlisted = [from, to].find(({ depth }) => depth === null);
      if (unlisted) context.report({ node, messageId: 'noLayer', data: unlisted });
      else if (to.folder !== from.folder && to.depth <= from.depth)
        context.report({ node, messageId: 'notBelow', data: { from: from.folder, to: to.folder } });
    }
    return {
      'ImportDeclaration, ImportExpression, TSImportType, ExportNamedDeclaration, ExportAllDeclaration':
        checkImport,
    };
  },
};
