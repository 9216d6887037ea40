import { join } from 'node:path';
import { EXERCISES } from './compile';

/**
 * For each kind of work, hashes of the inputs and of the answers of the first exercise from each of the seeds 0 to 19.
 * An H100 gave the same answers.
 * When an exercise changes, confirm its answers on a real GPU before you change its line: copied from the host alone,
 * the new hashes would prove only that the host agrees with itself.
 */
export const KNOWN_ANSWERS = {
  integer: { inputs: '9fd7067747df4968', answers: '994f6acfdbdd309b' },
  fp32: { inputs: 'ac4c6584cd1950f4', answers: 'bd241da74ca9d465' },
  fp64: { inputs: '4181e1e1c4d67c13', answers: '1ab62ab078518fb8' },
  conversion: { inputs: '863a880c98f4a3e4', answers: 'bd0b9f4f907fecef' },
  division: { inputs: '863a880c98f4a3e4', answers: 'ef1409d5f9f4e811' },
  shared: { inputs: '863a880c98f4a3e4', answers: '89b93ab882c87824' },
  shuffle: { inputs: '863a880c98f4a3e4', answers: '48da081fb72cf16c' },
  shared_atomics: { inputs: 'd0e9365f153d93cb', answers: '26534a40995adfb9' },
  global_atomics: { inputs: 'd0e9365f153d93cb', answers: '26534a40995adfb9' },
  bf16_conversion: { inputs: '863a880c98f4a3e4', answers: '2b8d882fda778e3c' },
  tensor_fp16: { inputs: 'd810c5b2fb3748d0', answers: '4491345483da2cea' },
  tensor_small_int8: { inputs: '96a61ca7b7eb6bd5', answers: 'eafdef08845a75ea' },
  tensor_bf16: { inputs: '83ab07267b4c298b', answers: 'f46fdd35d0c3c44a' },
  tensor_tf32: { inputs: 'f28874f1abd04983', answers: 'f809deb02d38e830' },
  tensor_int8: { inputs: 'd5e0035310219590', answers: '8792c8494aafe8ac' },
  tensor_fp64: { inputs: 'c920b449a986a5c9', answers: '97f2a136af73525f' },
  matrix_product: { inputs: '6f79dc10609a8ab7', answers: '7acc9aec89577949' },
};

export const KNOWN_ANSWERS_PROGRAM = [join(__dirname, 'known_answers.cc'), ...EXERCISES];

export function hashesIn(printed: string) {
  const lines = [...printed.matchAll(/(\w+) (\w+) (\w+)/g)];
  return Object.fromEntries(lines.map(([, name, inputs, answers]) => [name, { inputs, answers }] as const));
}
