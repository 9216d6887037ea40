// `npm run test:packages` holds our verdicts on real packages against what happens when they are started.
import base from '../../jest.config.mjs';

export default { ...base, rootDir: '../..', roots: ['<rootDir>/test/packages'], testPathIgnorePatterns: [] };
