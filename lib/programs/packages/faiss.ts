import type { KnownPackage } from '../known-packages';

export default {
  name: 'faiss',
  kind: 'python',
  matches: /^faiss-(cpu|gpu[\w-]*)$/,
  overwritesItself: 'always',
} satisfies KnownPackage;
