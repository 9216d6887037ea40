const { createHash } = require('node:crypto');

/** Gives a function that returns whole numbers below its argument, the same ones for the same seed. */
exports.randomFrom = (seed) => {
  let drawn = 0;
  return (below) => createHash('sha256').update(`${seed}/${drawn++}`).digest().readUInt32LE() % below;
};
