export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These folders have commands of their own, since they need more tools and more time.
  testPathIgnorePatterns: ['examples', 'packages', 'release', 'windows'].map(
    (name) => `<rootDir>/test/${name}/`,
  ),
  // A dynamic import names the file that the compiler would write.
  moduleNameMapper: { '^(\\.\\./problems/.*)\\.js$': '$1' },
  transform: { '\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // The one dependency that comes only as an ES module.
  transformIgnorePatterns: ['/node_modules/(?!@exodus/bytes/)', '/dist/'],
  // Most tests wait on child processes, so the usual "one core less" would leave a small machine idle.
  maxWorkers: '100%',
  testTimeout: 120_000,
};
