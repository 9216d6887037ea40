// Finds the node that spoils an all-reduce, by trying the nodes two at a time.

export interface PairResult<Node> {
  pair: [Node, Node];
  isGood: boolean;
}

function clearedBy<Node>(results: PairResult<Node>[]): Set<Node> {
  return new Set(results.flatMap(({ pair, isGood }) => (isGood ? pair : [])));
}

/** The nodes that were in no good pair, although one of their partners was. */
export function culprits<Node>(results: PairResult<Node>[]): Node[] {
  const cleared = clearedBy(results);
  const blamed = results.flatMap(({ pair }) =>
    pair.some((node) => cleared.has(node)) ? pair.filter((node) => !cleared.has(node)) : [],
  );
  return [...new Set(blamed)];
}

/** Gives each node that is still in doubt a new partner, and a cleared one where possible. */
export function nextPairs<Node>(nodes: Node[], results: PairResult<Node>[]): [Node, Node][] {
  const cleared = clearedBy(results);
  const blamed = new Set(culprits(results));
  const inDoubt = nodes.filter((node) => !cleared.has(node) && !blamed.has(node));
  const free = new Set([...cleared, ...inDoubt]);
  return inDoubt.flatMap((node): [Node, Node][] => {
    if (!free.delete(node)) return [];
    const tried = results.flatMap(({ pair }) => (pair.includes(node) ? pair : []));
    const partner = [...free].find((other) => !tried.includes(other));
    return partner !== undefined && free.delete(partner) ? [[node, partner]] : [];
  });
}
