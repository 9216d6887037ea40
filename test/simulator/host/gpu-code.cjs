// Made-up GPU code, which has headers and no instructions.

/** One container. A target is spelt `sm_86`, `sm_90a`, or `compute_75@8.4` for PTX of that version. */
function fatbinOf(targets) {
  const entries = targets.map((target) => {
    const [, kind, capability, suffix, major = 1, minor = 7] =
      /^(sm|compute)_(\d+)([af]?)(?:@(\d+)\.(\d+))?$/.exec(target);
    const entry = Buffer.alloc(64 + 16);
    entry.writeUInt16LE(kind === 'sm' ? 2 : 1, 0);
    entry.writeUInt32LE(64, 4);
    entry.writeUInt32LE(16, 8);
    entry.writeUInt16LE(Number(minor), 24);
    entry.writeUInt16LE(Number(major), 26);
    entry.writeUInt32LE(Number(capability), 28);
    entry.writeUInt32LE({ a: 0x100000, f: 0x200000, '': 0 }[suffix], 40);
    return entry;
  });
  const header = Buffer.alloc(16);
  header.writeUInt32LE(0xba55ed50, 0);
  header.writeUInt16LE(16, 6);
  header.writeUInt32LE(entries.length * 80, 8);
  return Buffer.concat([header, ...entries]);
}

/** A library for this processor that holds nothing but these targets. The offsets are those of the System V ABI. */
function libraryWith(targets) {
  const [header, sections] = [Buffer.alloc(64), Buffer.alloc(2 * 64)];
  const contents = [Buffer.from('.shstrtab\0.nv_fatbin\0'), fatbinOf(targets)];
  header.write('\x7fELF\x02\x01\x01', 'latin1');
  header.writeUInt16LE(3, 16);
  header.writeUInt16LE(process.arch === 'arm64' ? 183 : 62, 18);
  header.writeUInt32LE(header.length, 40);
  header.writeUInt16LE(contents.length, 60);
  let offset = header.length + sections.length;
  for (const [index, { length }] of contents.entries()) {
    sections.writeUInt32LE(index * '.shstrtab\0'.length, index * 64);
    sections.writeUInt32LE(offset, index * 64 + 24);
    sections.writeUInt32LE(length, index * 64 + 32);
    offset += length;
  }
  return Buffer.concat([header, sections, ...contents]);
}

module.exports = { fatbinOf, libraryWith };
