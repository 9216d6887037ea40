import { succeed } from '../support/commands';
import { compile } from './compile';
import { hashesIn, KNOWN_ANSWERS, KNOWN_ANSWERS_PROGRAM } from './known-answers';

test("the host's exercises have the known inputs and answers", async () => {
  expect(hashesIn(await succeed([await compile(KNOWN_ANSWERS_PROGRAM)]))).toEqual(KNOWN_ANSWERS);
});
