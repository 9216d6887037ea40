import { compile } from '../kernels/compile';
import { hashesIn, KNOWN_ANSWERS, KNOWN_ANSWERS_PROGRAM } from '../kernels/known-answers';
import { succeed } from '../support/commands';
import { WINE_VARIABLES } from './wine.cjs';

test("built for Windows, the host's exercises have the known inputs and answers", async () => {
  const program = await compile([...KNOWN_ANSWERS_PROGRAM, '-static'], 'x86_64-w64-mingw32-g++-posix');
  const printed = await succeed(['wine', program], { env: { ...process.env, ...WINE_VARIABLES } });
  expect(hashesIn(printed)).toEqual(KNOWN_ANSWERS);
});
